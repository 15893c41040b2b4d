package cli

import (
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"hamr/internal/access"
	"hamr/internal/memory"
	"hamr/internal/settings"
)

func keysCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "keys", Short: "Create, list and revoke the keys that let clients in", Args: cobra.NoArgs,
		Example: "  hamr keys create alice\n  hamr keys list\n  hamr keys revoke 3f9a61c07b2e",
		RunE:    func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	c.AddCommand(createKeyCommand(), listKeysCommand(), withKeys(&cobra.Command{
		Use: "revoke ID", Short: "Revoke a key, at once and for every running hamr", Args: needs("one key, or its id"),
		Example: "  hamr keys revoke 3f9a61c07b2e",
	}, existing, func(v visit) error {
		id := v.args[0]
		if own := access.KeyID(id); own != "" {
			id = own
		}
		if err := v.Keys().RevokeKey(v.ctx, id); errors.Is(err, memory.ErrNotFound) {
			return fmt.Errorf("no key has the id %.17q; \"hamr keys list\" shows them", id)
		} else if err != nil {
			return err
		}
		v.say("Revoked the key %s.", id)
		return nil
	}))
	return c
}

// withKeys is visiting for a command that belongs to no scope.
func withKeys(c *cobra.Command, n need, do func(visit) error) *cobra.Command {
	return visitingWith(c, settings.Store, n, do)
}

func createKeyCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "create USER", Short: "Make a key, and print it this once",
		Example: "  hamr keys create alice\n  hamr keys create alice --read-only --label dashboard\n  hamr keys create --admin\n  hamr keys create --front-end --label open-webui",
	}
	var key memory.Key
	admin := c.Flags().Bool("admin", false, "An administrator's, in place of a user's: it may do everything")
	frontEnd := c.Flags().Bool("front-end", false, "A front end's, in place of a user's: it acts for any user whom it names")
	c.Flags().BoolVar(&key.ReadOnly, "read-only", false, "It recalls and reads, and stores nothing")
	c.Flags().StringVar(&key.Label, "label", "", "What it is for, as the list shows it")
	c.Args = func(c *cobra.Command, args []string) error {
		switch {
		case *admin && *frontEnd:
			return errors.New("give --admin or --front-end, not both")
		case (*admin || *frontEnd) && len(args) > 0:
			return errors.New("such a key belongs to no one user; to give it a name, use --label")
		case *admin:
			key.Kind = memory.AdminKey
		case *frontEnd:
			key.Kind = memory.FrontEndKey
		case len(args) != 1:
			return lacking(c, "one user, or --admin, or --front-end")
		default:
			key.Kind, key.User = memory.UserKey, args[0]
			_, err := memory.NewScope(key.User, memory.DefaultSpace)
			return err
		}
		return nil
	}
	return withKeys(c, creating, func(v visit) error {
		secret := access.NewKey(&key)
		key.Created, key.Label = time.Now(), printable(key.Label)
		if err := v.Keys().AddKey(v.ctx, key); err != nil {
			return err
		}
		if _, err := fmt.Fprintln(v.out, secret); err != nil {
			return errors.Join(err, v.Keys().RevokeKey(v.ctx, key.ID))
		}
		return nil
	})
}

func listKeysCommand() *cobra.Command {
	c := &cobra.Command{Use: "list", Short: "List the keys by their ids", Args: cobra.NoArgs}
	c.Flags().Bool("json", false, "Print JSON")
	return withKeys(c, existing, func(v visit) error {
		keys, err := v.Keys().ListKeys(v.ctx)
		return v.show(map[string][]memory.Key{"keys": append([]memory.Key{}, keys...)}, err, func() {
			if len(keys) == 0 {
				v.say("There are no keys. \"hamr keys create USER\" makes one.")
				return
			}
			table := tabwriter.NewWriter(v.out, 0, 0, 2, ' ', 0)
			defer table.Flush()
			fmt.Fprintln(table, "ID\tKIND\tUSER\tMAY\tCREATED\tLABEL")
			for _, k := range keys {
				may := "write"
				if k.ReadOnly {
					may = "read"
				}
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", k.ID, k.Kind, printable(k.User), may, k.Created.Local().Format(time.DateOnly), k.Label)
			}
		})
	})
}

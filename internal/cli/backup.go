package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"hamr/internal/backup"
	"hamr/internal/engine"
	"hamr/internal/settings"
	"hamr/internal/sqlite"
)

var errPostgresBackup = errors.New("hamr backs up and restores only SQLite; for PostgreSQL use its own tools: pg_dump and pg_restore, or pg_basebackup with archived logs (see docs/backup.md)")

func backupCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "backup TARGET", Short: "Copy every user's memory to a folder or S3", Args: cobra.MaximumNArgs(1),
		Long: "Copy the whole store, as it is at one moment, to a new file in a folder or at s3://BUCKET/PREFIX.\n" +
			"It works whether or not a server is running. Without a TARGET, it takes --backup-to.",
		Example: "  hamr backup ~/backups/hamr --backup-keep 7\n  hamr backup s3://family/hamr --s3-endpoint https://s3.example.org --backup-identity key.txt",
	}
	flags := settings.Bind(c.Flags(), settings.Store|settings.Backups|settings.Keeping)
	wholeStore(c)
	acceptYes(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		s, err := backupSettings(c, flags, args)
		if err != nil {
			return err
		}
		if sqlite.Absent(s.DataDir) {
			return fmt.Errorf("no memory in %s; %s", s.DataDir, noMemoryFix)
		}
		store, err := sqlite.Open(c.Context(), s.DataDir)
		if err != nil {
			return err
		}
		defer store.Close()
		maker, err := backup.NewMaker(store, s.Backup)
		if err != nil {
			return err
		}
		made, err := maker.Make(c.Context())
		if made.Name == "" {
			return err
		}
		encrypted := "not encrypted"
		if made.Encrypted {
			encrypted = "encrypted"
		}
		fmt.Fprintf(c.OutOrStdout(), "Backed up to %s (%s, %s).\n", made.Address, humanize.Bytes(uint64(made.Size)), encrypted)
		for _, old := range made.Removed {
			fmt.Fprintf(c.OutOrStdout(), "Removed %s.\n", old.Name)
		}
		for _, warning := range made.Warnings() {
			fmt.Fprintf(c.ErrOrStderr(), "Note: %s.\n", warning)
		}
		return err
	}
	return c
}

// wholeStore lets a script give every command that touches memory the same flags.
func wholeStore(c *cobra.Command) {
	for _, flag := range []string{"embedder", "user", "space"} {
		c.Flags().String(flag, "", "")
		c.Flags().Lookup(flag).Hidden = true
	}
	c.PreRun = func(c *cobra.Command, _ []string) {
		if c.Flags().Changed("user") || c.Flags().Changed("space") {
			fmt.Fprintln(c.ErrOrStderr(), "Note: this covers every user and space. For just one, use \"hamr export\" and \"hamr import\".")
		}
	}
}

// backupSettings loads the settings, with the argument as their target.
func backupSettings(c *cobra.Command, flags settings.Flags, args []string) (*settings.Settings, error) {
	if len(args) > 0 {
		if err := c.Flags().Set("backup-to", args[0]); err != nil {
			return nil, err
		}
	}
	s, err := flags.Load(c.ErrOrStderr())
	if err == nil && s.Database != "" {
		err = errPostgresBackup
	}
	return s, err
}

// backupSchedule returns the work that makes a server's backups until its context ends.
func backupSchedule(store database, s *settings.Settings, e *engine.Engine) (func(context.Context), error) {
	file, ok := store.(*sqlite.Store)
	if !ok || s.Backup.Target == "" {
		return func(context.Context) {}, nil
	}
	maker, err := backup.NewMaker(file, s.Backup)
	report := e.WatchBackups()
	return func(ctx context.Context) { maker.Run(ctx, e.Log, report) }, err
}

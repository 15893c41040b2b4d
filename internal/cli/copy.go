package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"hamr/internal/memory"
	"hamr/internal/postgres"
	"hamr/internal/sqlite"
	"hamr/internal/store"
)

func copyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "copy SOURCE TARGET", Short: "Copy everyone's memory from SQLite to PostgreSQL, or back",
		Long: "Copy a whole store from a data directory to a PostgreSQL database, or the other way, and verify it.\n" +
			"The target must have no data, and gets all or nothing. The source stays as it is.",
		Example:           "  hamr copy ~/.local/share/hamr postgres://hamr@localhost/hamr\n  hamr copy postgres://hamr@localhost/hamr ./memory",
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) != 2 || postgres.IsURL(args[0]) == postgres.IsURL(args[1]) {
				return errors.New("copy needs a data directory and a postgres:// URL, the source first")
			}
			return copyStore(c.Context(), args[0], args[1], c.OutOrStdout(), c.ErrOrStderr())
		},
	}
}

// side is either end of a copy.
type side interface {
	database
	store.Target
}

func copyStore(ctx context.Context, source, target string, out, notes io.Writer) error {
	dir, url := source, target
	if postgres.IsURL(source) {
		dir, url = target, source
	} else if _, err := os.Stat(filepath.Join(dir, sqlite.FileName)); err != nil {
		return fmt.Errorf("no memory here: %w; give the folder that \"hamr serve\" prints", err)
	}
	pg, err := postgres.Open(ctx, url)
	if err != nil {
		return err
	}
	defer pg.Close()
	file, err := sqlite.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer file.Close()
	tables, err := file.Tables(ctx)
	if err = errors.Join(err, pg.Match(tables)); err != nil {
		return err
	}
	from, to := side(file), side(pg)
	if url == source {
		from, to = to, from
	}
	// It would go on with the hash key that the copy replaces.
	if served, err := to.Served(ctx); served || err != nil {
		return cmp.Or(err, errors.New("a server is using the target; stop it first"))
	}
	if served, _ := from.Served(ctx); served {
		fmt.Fprintln(notes, "A server is using the source. What it stores or forgets from now on will not be in the copy.")
	}
	var rows int
	err = store.Copy(ctx, from, to, tables, func(t store.Table, tally store.Tally) {
		rows += int(tally.Rows)
		fmt.Fprintf(out, "%-14s %10d  %016x\n", t.Name, tally.Rows, tally.Checksum)
	})
	switch {
	case errors.Is(err, store.ErrOccupied):
		return fmt.Errorf("%w; copy into an empty one, or join memories with \"hamr export\" and \"hamr import\"", err)
	case err != nil:
		return fmt.Errorf("the copy did not finish, and can be run again: %w", err)
	}
	fmt.Fprintf(out, "Copied %s in %s. Their counts and checksums match.\n", memory.Count(rows, "row"), memory.Count(len(tables), "table"))
	return nil
}

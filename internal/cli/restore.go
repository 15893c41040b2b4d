package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/spf13/cobra"

	"hamr/internal/backup"
	"hamr/internal/memory"
	"hamr/internal/settings"
	"hamr/internal/sqlite"
)

func restoreCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "restore SOURCE", Short: "Replace every user's memory with a backup", Args: cobra.MaximumNArgs(1),
		Long: "Replace the whole store with a backup: one file, or the newest in a folder or at s3://BUCKET/PREFIX.\n" +
			"It verifies the backup, asks, and keeps what it replaces. Stop the server first. Without a SOURCE, it takes --backup-to.",
		Example: "  hamr restore ~/backups/hamr\n  hamr restore s3://family/hamr --s3-endpoint https://s3.example.org --backup-identity key.txt",
	}
	flags := settings.Bind(c.Flags(), settings.Store|settings.Backups)
	wholeStore(c)
	yes := c.Flags().BoolP("yes", "y", false, "Do not ask")
	c.RunE = func(c *cobra.Command, args []string) error {
		s, err := backupSettings(c, flags, args)
		if err != nil {
			return err
		}
		source, err := backup.Find(c.Context(), s.Backup)
		if err != nil {
			return err
		}
		if source.Other.Name != "" {
			fmt.Fprintf(c.ErrOrStderr(), "Note: backups of another store are there too. If hamr has started afresh since your memory was lost, you want their newest: %s\n", source.Other.Address)
		}
		var has string
		kept, err := source.Restore(c.Context(), s.DataDir, func(messages int) error {
			has = memory.Count(messages, "message")
			question := fmt.Sprintf("Replace every user's memory in %s with it? What was forgotten since comes back, and so do keys that were revoked.", s.DataDir)
			if sqlite.Absent(s.DataDir) {
				question = fmt.Sprintf("Restore it to %s?", s.DataDir)
			}
			if *yes || confirm(c, source.Address+" is sound, and has "+has+".\n"+question) {
				return nil
			}
			return errors.New("nothing was restored; answer y, or give --yes")
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(c.OutOrStdout(), "Restored %s to %s.\nIt has %s.\n", source.Address, s.DataDir, has)
		if kept != "" {
			fmt.Fprintf(c.OutOrStdout(), "What it replaced is kept as %s, until something is forgotten.\nTo keep it longer, move it out of that folder, with any -wal file of its name.\n", kept)
		}
		return nil
	}
	return c
}

// restoreOnStart checks a server's settings for backups, and fills an empty data directory if they
// say so. Only a target that answers, and has no backup, lets the server start empty.
func restoreOnStart(ctx context.Context, s *settings.Settings, log *slog.Logger) error {
	switch {
	case s.Database != "" && (s.Backup.Target != "" || s.Backup.RestoreOnStart):
		return fmt.Errorf("unset --backup-to and --restore-on-start: %w", errPostgresBackup)
	case s.Backup.RestoreOnStart && s.Backup.Target == "":
		return errors.New("--restore-on-start needs --backup-to")
	case !s.Backup.RestoreOnStart || !sqlite.Absent(s.DataDir):
		return nil
	}
	source, err := backup.Newest(ctx, s.Backup)
	switch {
	case errors.Is(err, backup.ErrNone):
		log.Info("starting with an empty memory, as there is no backup yet", "target", source.Address)
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w; mount that folder, or create it if this is the first start", err)
	case err == nil:
		log.Info("restoring the newest backup", "file", source.Address)
		_, err = source.Restore(ctx, s.DataDir, func(int) error {
			if !sqlite.Absent(s.DataDir) {
				return errors.New("another process has created a store meanwhile")
			}
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("not starting with an empty memory: %w", err)
	}
	return nil
}

package cli

import "github.com/spf13/cobra"

func notesCommand() *cobra.Command { return &cobra.Command{Use: "notes", Hidden: true} }

package cli

import "github.com/spf13/cobra"

func importCommands() []*cobra.Command { return nil }

package cli

import "github.com/spf13/cobra"

func exportCommands() []*cobra.Command { return nil }

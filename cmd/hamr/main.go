// Command hamr is long-term memory for language models.
package main

import (
	"os"

	"hamr/internal/cli"
)

func main() { os.Exit(cli.Main()) }

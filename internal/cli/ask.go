package cli

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// needs refuses all but one argument, and gives an example.
func needs(what string) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) == 1 {
			return nil
		}
		return lacking(c, what)
	}
}

// lacking asks for the arguments that a command was not given.
func lacking(c *cobra.Command, what string) error {
	example, _, _ := strings.Cut(strings.TrimSpace(c.Example), "\n")
	return fmt.Errorf("%s needs %s, as in: %s", c.Name(), what, example)
}

// acceptYes lets a script give --yes to a command that asks nothing.
func acceptYes(c *cobra.Command) {
	c.Flags().BoolP("yes", "y", false, "Accepted as by forget; nothing is asked")
}

// confirm asks a question, and takes anything but a yes, also Ctrl-C, for a no.
func confirm(c *cobra.Command, question string) bool {
	fmt.Fprint(c.ErrOrStderr(), question, " [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.InOrStdin()).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line == "y" || line == "yes"
	case <-c.Context().Done():
		return false
	}
}

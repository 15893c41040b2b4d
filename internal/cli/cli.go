// Package cli holds hamr's commands, and wires the other packages together.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"hamr/internal/simd"
)

// Main runs the command that os.Args names, and returns its exit code.
func Main() int {
	// Bulk embedding then fills every core and still leaves a thread for requests.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills

	if err := rootCommand().ExecuteContext(ctx); err != nil {
		if !errors.Is(err, errLogged) {
			fmt.Fprintln(os.Stderr, "hamr:", legible(err.Error()))
		}
		return 1
	}
	return 0
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "hamr", Short: "Long-term memory for language models", Version: version(),
		Long:          "hamr is long-term memory for language models.\nRun \"hamr serve\", and point your chat client at port 11435 instead of the model server.",
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return fmt.Errorf("%w; see \"%s --help\"", err, c.CommandPath())
	})
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, c := range commands {
			c.GroupID = title
			root.AddCommand(c)
		}
	}
	cobra.EnableCommandSorting = false
	group("Run", serveCommand(), serviceCommand(), mcpCommand(), statusCommand(), doctorCommand(), healthCommand(), keysCommand())
	group("See", searchCommand(), factsCommand(), timelineCommand(), documentsCommand(), graphCommand(), showCommand(), receiptsCommand())
	group("Change", rememberCommand(), editCommand(), forgetCommand(), notesCommand(), rulesCommand(), spaceCommand(), usersCommand(), sharedCommand())
	group("Bring and take", importCommand(), exportCommand(), moveCommand(), copyCommand(), backupCommand(), restoreCommand())
	group("Measure", evalCommand(), benchCommand(), fitCommand())
	root.AddCommand(&cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(c *cobra.Command, _ []string) {
			fmt.Fprintf(c.OutOrStdout(), "hamr %s (%s, %s/%s, %s kernels)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, simd.Name())
		},
	})
	complete(root)
	return root
}

// version is the one that the Go toolchain took from version control.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "v0.0.0-dev"
}

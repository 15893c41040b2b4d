package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/service"
	"hamr/internal/settings"
)

func serviceCommand() *cobra.Command {
	if len(os.Args) > 1 && os.Args[1] == "service" {
		cobra.MousetrapHelpText = "" // or cobra would take Explorer's start at login for a double click, and exit
	}
	c := &cobra.Command{
		Use: "service", Short: "Start hamr at login, and keep it running", Args: cobra.NoArgs,
		Example: "  hamr service install\n  hamr service status\n  hamr service uninstall",
		RunE:    func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	c.AddCommand(serviceInstallCommand(), &cobra.Command{
		Use: "status", Short: "Say how the service is doing, and fail unless it answers", Args: cobra.NoArgs,
		RunE: withService(serviceStatus),
	}, &cobra.Command{
		Use: "restart", Short: "Start the service again with its settings, as after an upgrade or an edit of hamr.env", Args: cobra.NoArgs,
		RunE: withService(serviceRestart),
	}, &cobra.Command{
		Use: "uninstall", Short: "Stop the service and remove it; memory stays", Args: cobra.NoArgs,
		RunE: withService(serviceUninstall),
	}, &cobra.Command{
		Use: "run FOLDER", Short: "Supervise the server; the system starts this at login", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			return service.Service{Dir: args[0]}.Supervise(c.Context(), slices.DeleteFunc(os.Environ(), settings.Matters))
		},
	}, &cobra.Command{
		Use: "serve FOLDER", Short: "Serve with the saved settings; the supervisor starts this", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error { return serviceServe(c, service.Service{Dir: args[0]}) },
	})
	return c
}

func withService(do func(*cobra.Command, service.Service) error) func(*cobra.Command, []string) error {
	return func(c *cobra.Command, _ []string) error {
		mine, err := service.Mine()
		if err != nil {
			return fmt.Errorf("find the service's folder: %w", err)
		}
		return do(c, mine)
	}
}

func serviceInstallCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "install", Short: "Run \"hamr serve\" with these settings, now and at each login", Args: cobra.NoArgs,
		Long: "Run \"hamr serve\" in the background, now and at each login, as it would run in this shell: with these flags,\n" +
			"this environment and this .env. hamr.env is read at each start. Installing again replaces the settings, and restarts.",
		Example: "  hamr service install\n  hamr service install --upstream http://127.0.0.1:8080    # llama.cpp",
	}
	flags := settings.Bind(c.Flags(), settings.Serving)
	c.RunE = withService(func(c *cobra.Command, mine service.Service) error {
		s, given, err := flags.Record(c.ErrOrStderr())
		if err != nil {
			return err
		}
		job := service.Job{Dir: mine.Dir, Flags: given.Flags, Variables: given.Variables, Server: described(s)}
		job.Program, err = service.Program()
		if err == nil && given.Relative {
			job.Dir, err = os.Getwd()
		}
		if err := cmp.Or(err, mine.Check()); err != nil {
			return err
		}
		earlier, _ := mine.Status(c.Context())
		if err := checkPort(s.Listen, earlier); err != nil {
			return err
		}
		if err := mine.Install(c.Context(), job); err != nil {
			return err
		}
		err = serviceStatus(c, mine)
		if err == nil && runtime.GOOS == "linux" {
			fmt.Fprintln(c.OutOrStdout(), "It stops when you log out. To have it run from boot on instead: loginctl enable-linger")
		}
		return err
	})
	return c
}

// checkPort fails unless the port is free, or will be once the earlier service has stopped.
func checkPort(address string, earlier service.Status) error {
	_, port, _ := net.SplitHostPort(address)
	if n, _ := strconv.Atoi(port); n == 0 {
		return errors.New("with port 0, clients would lose the service at each start; name a port with --listen")
	}
	if u, err := url.Parse(earlier.Server.URL); err == nil && u.Port() == port && earlier.Active && earlier.Failure == "" {
		return nil
	}
	listener, err := listen(address)
	if err != nil {
		return err
	}
	return listener.Close()
}

func described(s *settings.Settings) service.Server {
	return service.Server{URL: api.Local(s.Scheme(), s.Listen).URL, Data: s.Place(), Stopping: s.Shutdown.Delay + s.Shutdown.Patience, JSONLog: s.JSONLog}
}

func serviceStatus(c *cobra.Command, mine service.Service) error {
	st, err := mine.Status(c.Context())
	if err != nil {
		return err
	}
	state := fmt.Sprint("running, as process ", st.PID)
	switch {
	case !st.Active:
		state, err = "stopped", errors.New("the service is stopped; \"hamr service restart\" starts it")
	case st.Failure != "":
		state, err = "failing", errors.New("the server has ended, and will be started again: "+st.Failure)
	case !st.Answers:
		state, err = "starting", errors.New("the server does not answer yet; see the log")
	}
	login := "starts"
	if !mine.AtLogin() {
		login = "does not start; \"hamr service restart\" puts that right"
	}
	fmt.Fprintf(c.OutOrStdout(), `The service is installed and %s.
  address   %s
  data      %s
  log       %s
  settings  %s
  program   %s
  at login  %s
`, state, st.Server.URL, st.Server.Data, mine.Log(), mine.Settings(), st.Job.Program, login)
	return err
}

func serviceRestart(c *cobra.Command, mine service.Service) error {
	if err := mine.Check(); err != nil {
		return err
	}
	if err := mine.Restart(c.Context()); err != nil {
		return err
	}
	return serviceStatus(c, mine)
}

func serviceUninstall(c *cobra.Command, mine service.Service) error {
	st, missing := mine.Status(c.Context())
	if err := mine.Uninstall(c.Context()); err != nil {
		return err
	}
	if errors.Is(missing, service.ErrNotInstalled) {
		fmt.Fprintln(c.OutOrStdout(), "The service is not installed.")
	} else {
		fmt.Fprintf(c.OutOrStdout(), "The service is stopped and removed. Memory stays in %s.\n", cmp.Or(st.Server.Data, "its place"))
	}
	return nil
}

func serviceServe(c *cobra.Command, mine service.Service) error {
	job, err := mine.Job()
	if err != nil {
		return err
	}
	load := func(notes io.Writer) (*settings.Settings, error) { return settings.Resume(job.Flags, notes) }
	return logging(c, load, func(s *settings.Settings, out io.Writer) error {
		if err := checkPort(s.Listen, service.Status{}); err != nil { // or another hamr's answer could pass for this one's
			return err
		}
		mine.Starting(described(s))
		return serve(service.Supervised(c.Context(), c.InOrStdin()), s, out)
	})
}

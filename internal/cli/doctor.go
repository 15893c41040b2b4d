package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hamr/internal/access"
	"hamr/internal/doctor"
	"hamr/internal/hub"
	"hamr/internal/memory"
	"hamr/internal/server"
	"hamr/internal/settings"
)

func doctorCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "doctor", Short: "Find what keeps hamr from working, and say how to fix it", Args: cobra.NoArgs,
		Long: "Check the settings, the port, the upstream, the models, the disk, the database and the clients that have come through.\n" +
			"It takes the settings of \"hamr serve\", changes nothing, and fails only if it finds a problem. If a hamr answers on the\n" +
			"port, what that server uses is checked; if it needs a key, put an administrator's in HAMR_KEY.",
		Example: "  hamr doctor\n  hamr doctor --upstream http://127.0.0.1:8080 --json",
	}
	settings.Bind(c.Flags(), settings.Serving)
	asJSON := c.Flags().Bool("json", false, "Print JSON")
	timeout := c.Flags().Duration("timeout", 15*time.Second, "How long each check may take")
	c.RunE = func(c *cobra.Command, _ []string) error {
		if *timeout <= 0 {
			return errors.New("--timeout: want a duration above 0, such as 2m")
		}
		config, findings := doctorsConfig(c.Flags())
		config.Timeout = *timeout
		findings = append(findings, doctor.Run(c.Context(), config)...)
		if c.Context().Err() != nil {
			return c.Context().Err()
		}
		problems := 0
		for i := range findings {
			f := &findings[i]
			f.Text, f.Fix = withoutSecrets(f.Text, config), withoutSecrets(f.Fix, config)
			if f.Level == doctor.Problem {
				problems++
			}
		}
		if !*asJSON {
			printFindings(c.OutOrStdout(), findings, problems)
		} else if err := printJSON(c.OutOrStdout(), map[string]any{"findings": findings, "problems": problems}); err != nil {
			return err
		}
		if problems > 0 {
			return errLogged
		}
		return nil
	}
	return c
}

// doctorsConfig reads the settings as "hamr serve" would. A bad one is a finding, and costs only the checks that need its group.
func doctorsConfig(flags *pflag.FlagSet) (doctor.Config, []doctor.Finding) {
	var findings []doctor.Finding
	add := func(level doctor.Level, text, fix string) {
		if f := (doctor.Finding{Check: "settings", Level: level, Text: inAddress.ReplaceAllString(text, "(hidden)"), Fix: fix}); !slices.Contains(findings, f) {
			findings = append(findings, f)
		}
	}
	bad := func(err error) {
		text, fix := doctor.Split(strings.Replace(err.Error(), ": want ", "; want ", 1))
		add(doctor.Problem, "hamr would not start with "+text, cmp.Or(fix, "correct that setting, or leave it out"))
	}
	var notes strings.Builder
	all, failed := settings.Bound(flags, settings.Serving).Load(&notes)
	for note := range strings.Lines(notes.String()) {
		note = strings.TrimSpace(note)
		if strings.HasPrefix(note, "using ") {
			add(doctor.OK, note, "")
		} else {
			add(doctor.Note, note, `if it is meant for hamr, correct it; "hamr serve --help" lists the settings`)
		}
	}
	if failed != nil {
		bad(failed)
	}
	withDotenv := settings.Server // with it, .env and the aliases count
	group := func(g settings.Group) *settings.Settings {
		if failed == nil {
			return all
		}
		s, err := settings.Bound(flags, g|withDotenv).Load(io.Discard)
		if err != nil {
			bad(err)
			withDotenv &^= g
			return new(settings.Settings)
		}
		return s
	}
	listening, up, store, models, recall := group(settings.Server), group(settings.Upstream), group(settings.Store), group(settings.Models), group(settings.Recall)
	config := doctor.Config{
		Version: version(), Scheme: listening.Scheme(), Listen: listening.Listen, Context: listening.Chats.Context, Key: callersKey(),
		Upstream: up.Upstream, UpstreamKey: up.UpstreamKey, Database: store.Database, Place: store.Place(),
		Embedder: models.Embedder, Reranker: models.Reranker, Budget: recall.Recall.Budget, Zone: cmp.Or(recall.Zone, time.Local),
		OllamaHost: os.Getenv("OLLAMA_HOST"), GoDebug: os.Getenv("GODEBUG"),
	}
	if store.Database == "" {
		config.DataDir = store.DataDir
	}
	var err error
	if config.Hub, err = hub.New(os.Getenv); err != nil {
		bad(err)
	}
	if listening.TLSCert+listening.TLSKey != "" {
		if _, err := server.LoadCertificate(listening.TLSCert, listening.TLSKey, slog.New(slog.DiscardHandler)); err != nil {
			bad(err)
		}
	}
	return config, findings
}

// inAddress matches the password and the query of an address that could not be parsed.
var inAddress = regexp.MustCompile(`[^\s:/"=]+:[^\s"/][^\s"]*@|\?[^\s"]+=[^\s"]+`)

// withoutSecrets makes a text fit to be pasted into a report, whatever a server has echoed.
func withoutSecrets(text string, config doctor.Config) string {
	if len(config.UpstreamKey) >= 8 { // a shorter one may be any word
		text = strings.ReplaceAll(text, config.UpstreamKey, "(hidden)")
	}
	return access.WithoutKeys(text)
}

func printFindings(out io.Writer, findings []doctor.Finding, problems int) {
	oneLine := func(text string) string { return strings.NewReplacer("\n", " ", "\t", " ").Replace(legible(text)) }
	for _, f := range findings {
		fmt.Fprintf(out, "%-8s %-11s %s\n", f.Level, f.Check, oneLine(f.Text))
		if f.Fix != "" {
			fmt.Fprintf(out, "%20s %s\n", "fix:", oneLine(f.Fix))
		}
	}
	if problems == 0 {
		fmt.Fprintln(out, "No problem found.")
	} else {
		fmt.Fprintf(out, "%s found.\n", memory.Count(problems, "problem"))
	}
}

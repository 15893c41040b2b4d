// Package doctor finds what keeps hamr from working on this machine, and says
// how to fix it. It changes nothing, and its findings hold no chat text.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"hamr/internal/hub"
)

// Level says how much a finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Note    Level = "note"    // hamr works, but could do better, or something could not be checked
	Problem Level = "problem" // something does not work, or is about to fail
)

// Finding is one result of a check. All but those that are OK have a fix.
type Finding struct {
	Check string `json:"check"`
	Level Level  `json:"level"`
	Text  string `json:"text"`
	Fix   string `json:"fix,omitempty"`
}

// Config is what "hamr serve" would run with. A check whose settings are empty, as bad ones are, is left out.
type Config struct {
	Version            string
	Scheme, Listen     string
	Key                string // for a running hamr that wants one
	Upstream           *url.URL
	UpstreamKey        string
	DataDir            string
	Database           string // PostgreSQL's URL, with its password
	Place              string // either of those, as it may be printed
	Embedder, Reranker string
	Hub                *hub.Client
	Budget, Context    int
	Zone               *time.Location

	OllamaHost, GoDebug string        // the variables
	Timeout             time.Duration // for each check
}

// doctor holds what the checks share. None of them changes it.
type doctor struct {
	Config
	*running          // never nil
	dirs     []string // the data directories
}

// Run makes every check. Where a hamr answers on the port, they are of what that server uses.
func Run(ctx context.Context, c Config) []Finding {
	d := &doctor{Config: c, running: new(running)}
	var port report
	if c.Listen != "" {
		asking, cancel := context.WithTimeout(ctx, c.Timeout)
		d.running = d.port(asking, &port)
		cancel()
	}
	d.dirs = d.dataDirs()
	checks := []struct {
		name string
		run  func(context.Context, *report)
	}{
		{"server", d.server}, {"upstream", d.upstream}, {"OLLAMA_HOST", d.ollamaHost}, {"embedder", d.embedder}, {"reranker", d.reranker},
		{"kernels", d.kernels}, {"disk", d.disk}, {"database", d.database},
	}
	found := make([][]Finding, len(checks))
	var all sync.WaitGroup
	for i, check := range checks {
		all.Go(func() { found[i] = d.within(ctx, check.name, check.run) })
	}
	all.Wait()
	return append(port.findings, slices.Concat(found...)...)
}

// within gives up on a check at the timeout. A stalled disk heeds no context, so it does not wait for the check's end.
func (d *doctor) within(ctx context.Context, name string, check func(context.Context, *report)) []Finding {
	ctx, cancel := context.WithTimeout(ctx, d.Timeout)
	defer cancel()
	done := make(chan []Finding, 1)
	go func() {
		r := report{check: name}
		check(ctx, &r)
		done <- r.findings
	}()
	select {
	case findings := <-done:
		if ctx.Err() == nil {
			return findings
		}
	case <-ctx.Done():
	}
	return []Finding{{name, Note, fmt.Sprintf("the check did not finish within %s", d.Timeout), d.longer()}}
}

func (d *doctor) longer() string { return "hamr doctor --timeout " + (10 * d.Timeout).String() }

// report collects the findings of a check.
type report struct {
	check    string
	findings []Finding
}

func (r *report) add(level Level, text, fix string) {
	r.findings = append(r.findings, Finding{r.check, level, text, fix})
}

func (r *report) ok(text string)           { r.add(OK, text, "") }
func (r *report) note(text, fix string)    { r.add(Note, text, fix) }
func (r *report) problem(text, fix string) { r.add(Problem, text, fix) }

// told adds one of hamr's messages. Otherwise is the fix for one that has none.
func (r *report) told(level Level, message, otherwise string) {
	text, fix := Split(message)
	r.add(level, text, cmp.Or(fix, otherwise))
}

var causeAndFix = regexp.MustCompile(`(?s)^((?:\([^)]*\)|"[^"]*"|[^;("])*); (.*)`)

// Split parts one of hamr's messages from its fix, which follows the first semicolon outside brackets and quotes.
func Split(message string) (text, fix string) {
	if parts := causeAndFix.FindStringSubmatch(message); parts != nil {
		return parts[1], parts[2]
	}
	return message, ""
}

var plainWord = regexp.MustCompile(`^[\w@+=:,./-]+$`)

// word returns a value as a shell must be given it.
func word(value string) string {
	switch {
	case plainWord.MatchString(value):
		return value
	case runtime.GOOS == "windows":
		return `"` + value + `"`
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}

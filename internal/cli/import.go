package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/disk"
	"hamr/internal/embed"
	"hamr/internal/importer"
	"hamr/internal/memory"
	"hamr/internal/settings"
)

func importCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "import FILE...", Short: "Bring in chats, saved memories and documents",
		Long: `Import exports of ChatGPT, Claude, Open WebUI, llama.cpp's web UI, SillyTavern, mem0, the MCP memory
server, the Ollama Memory Proxy and hamr itself, and text, Markdown, HTML and PDF documents.
Give files, folders or zips, or - for standard input; the format is found from the content.

A second run adds only what is new, so it also resumes one that was interrupted. What you have forgotten
stays forgotten. A damaged conversation is skipped and named; the exit code is 1 only if a FILE gave nothing.
It works whether or not a server is running.`,
		Example: `  hamr import ~/Downloads/chatgpt-export.zip
  hamr import --wait conversations.json memories.json
  hamr import --space work ~/notes
  hamr export --user alice | hamr import --user bob -`,
	}
	wait := c.Flags().Bool("wait", false, "Embed, and make episodes and facts, now; else \"hamr serve\" does")
	as := c.Flags().String("name", "", "What to call a document that comes on standard input")
	c.Flags().Bool("json", false, "Print the report as JSON")
	acceptYes(c)
	c.Args = func(_ *cobra.Command, names []string) error {
		if len(names) == 0 {
			return errors.New("import needs a file, a folder or a zip, as in: hamr import chatgpt-export.zip; - reads standard input")
		}
		return nil
	}
	return visiting(c, creating, func(v visit) error {
		report, err := v.importFiles(c, *as)
		if !v.json {
			printImported(v.out, v.stderr, report, v.Scope)
		}
		if *wait && v.ctx.Err() == nil && len(report.Scopes) > 0 {
			if failed := v.catchUp(report.Scopes); failed != nil && v.ctx.Err() != nil {
				err = errors.Join(err, errors.New("interrupted; all is stored, and \"hamr serve\" will do the rest"))
			} else if failed != nil {
				err = errors.Join(err, fmt.Errorf("all is stored, and \"hamr serve\" will do the rest, but --wait could not: %w", failed))
			}
		} else if len(report.Stored) > 0 && !v.json {
			v.say("%s", whatFollows(v.Settings))
		}
		if v.json {
			err = errors.Join(err, printJSON(v.out, api.ShowImported(report, err)))
		}
		return printableError(err)
	})
}

// importFiles stores those that the arguments name, and shows its progress.
func (v visit) importFiles(c *cobra.Command, as string) (*importer.Report, error) {
	var inputs []importer.Input
	for _, name := range expanded(v.args) {
		input := importer.Input{Name: name, As: as}
		if name == "-" {
			input.Name, input.Stream, input.Live = "standard input", c.InOrStdin(), true
		}
		inputs = append(inputs, input)
	}
	// A soft limit: without it, a very long conversation's garbage doubles the heap.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(200 << 20))
	show := patientProgress(v.stderr, "importing")
	report, err := importer.Run(v.ctx, v.Engine, inputs, importer.Options{
		Scope:      v.Scope,
		UserNamed:  c.Flags().Changed("user") || v.User != memory.DefaultUser,
		SpaceNamed: c.Flags().Changed("space") || v.Scope.Space != memory.DefaultSpace,
		Progress:   func(r *importer.Report) { show(min(r.Done, r.Total-1), r.Total) },
	})
	if v.ctx.Err() != nil {
		return report, errors.New("interrupted; the same command goes on from here")
	}
	show(report.Total, report.Total)
	return report, err
}

// expanded does for ~ and * what a shell would, since Windows' do not. A name that leads nowhere stays, to be refused.
func expanded(names []string) (paths []string) {
	for _, name := range names {
		matches, _ := filepath.Glob(settings.ExpandHome(name))
		if _, err := os.Lstat(name); err == nil || name == "-" || len(matches) == 0 {
			matches = []string{name}
		}
		paths = append(paths, matches...)
	}
	return paths
}

func printImported(out, warnings io.Writer, r *importer.Report, scope memory.Scope) {
	for _, p := range r.Problems {
		fmt.Fprintf(warnings, "skipped %s: %s\n", printable(p.Name), printable(p.Cause))
	}
	if len(r.Scopes)+r.Conversations+len(r.Notes) == 0 {
		return
	}
	from := strings.Join(r.Formats, ", ")
	if r.Conversations > 0 {
		from += "; " + memory.Count(r.Conversations, "conversation") + " read"
	}
	if r.Documents > 0 {
		from += "; " + memory.Count(r.Documents, "document") + " read"
	}
	stored := "nothing new"
	if len(r.Stored) > 0 {
		stored = memory.InWords(r.Stored)
	}
	fmt.Fprintf(out, "Imported %s (%s).\n", stored, from)
	if r.Skipped > 0 {
		fmt.Fprintf(out, "Memories passed over, because hamr has them or you have forgotten them: %d.\n", r.Skipped)
	}
	if r.Damaged > 0 {
		fmt.Fprintf(out, "Damaged and skipped: %d.\n", r.Damaged)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(out, printable(note))
	}
	for _, other := range r.Scopes {
		switch {
		case other == scope || len(r.Stored) == 0:
		case other.Shared():
			fmt.Fprintf(out, "Written to %s.\n", other.Describe())
		default:
			fmt.Fprintf(out, "Written to user %q, space %q.\n", other.User, other.Space)
		}
	}
}

func whatFollows(s *settings.Settings) string {
	work := "embeds it and makes episodes and facts of it"
	if s.Embedder == embed.None {
		work = "makes episodes of it"
	}
	return "Keywords find it now. \"hamr serve\" " + work + " in the background; --wait does so at once."
}

// printableError cleans an error that may quote the names of files, a line for each of its causes.
func printableError(err error) error {
	joined, is := err.(interface{ Unwrap() []error })
	switch refusal, refused := errors.AsType[*importer.Refusal](err); {
	case is:
		var lines []error
		for _, cause := range joined.Unwrap() {
			lines = append(lines, printableError(cause))
		}
		return errors.Join(lines...)
	case refused:
		return errors.New(printable(refusal.Name) + ": " + printable(disk.Explain(refusal.Cause).Error()))
	case disk.IsFault(err):
		return fmt.Errorf("%w; the same command then goes on from here", err)
	}
	return err
}

// catchUp does the work on these scopes that a server would do in the background.
func (v visit) catchUp(scopes []memory.Scope) error {
	v.Reranker = embed.None
	missing, err := openModels(v.ctx, v.Settings, v.Engine, v.Use, v.stderr)
	if len(missing) > 0 {
		err = missing[0].fetch(v.ctx)
	}
	if err != nil {
		return err
	}
	background := newWorkers(v.ctx)
	defer background.stop()
	background.run(v.Run)
	for _, scope := range scopes {
		done := make(chan error, 1)
		background.run(func(ctx context.Context) { done <- v.Consolidate(ctx, scope) })
		if err := v.showJobs(scope, done); err != nil {
			return err
		}
	}
	return nil
}

// showJobs shows how a scope's jobs dwindle, until they are done.
func (v visit) showJobs(scope memory.Scope, done <-chan error) error {
	show, most := patientProgress(v.stderr, "embedding and consolidating"), int64(0)
	for {
		if status, err := v.Status(v.ctx, scope); err == nil {
			jobs := int64(status.Jobs[memory.Embedding] + status.Jobs[memory.Consolidating])
			most = max(most, jobs)
			show(most-jobs, most)
		}
		select {
		case err := <-done:
			if err == nil {
				show(most, most)
			}
			return err
		case <-time.After(time.Second):
		}
	}
}

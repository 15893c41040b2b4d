package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/disk"
	"hamr/internal/embed"
	"hamr/internal/engine"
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
	flags := settings.Bind(c.Flags(), touching)
	wait := c.Flags().Bool("wait", false, "Embed, and make episodes and facts, now; else \"hamr serve\" does")
	as := c.Flags().String("name", "", "What to call a document that comes on standard input")
	asJSON := c.Flags().Bool("json", false, "Print the report as JSON")
	c.Flags().BoolP("yes", "y", false, "Accepted as by forget; nothing is asked")
	c.RunE = func(c *cobra.Command, names []string) error {
		if len(names) == 0 {
			return errors.New("import needs a file, a folder or a zip, as in: hamr import chatgpt-export.zip; - reads standard input")
		}
		var inputs []importer.Input
		for _, name := range names {
			input := importer.Input{Name: name, As: *as}
			if name == "-" {
				input.Name, input.Stream, input.Live = "standard input", c.InOrStdin(), true
			}
			inputs = append(inputs, input)
		}
		return withMemory(c, flags, adding, func(e *engine.Engine, s *settings.Settings) error {
			show := patientProgress(c.ErrOrStderr(), "importing")
			limit := debug.SetMemoryLimit(200 << 20) // a soft one: without it, a very long conversation's garbage doubles the heap
			report, err := importer.Run(c.Context(), e, inputs, importer.Options{
				Scope:     s.Scope,
				UserNamed: c.Flags().Changed("user") || s.User != memory.DefaultUser, SpaceNamed: c.Flags().Changed("space") || s.Scope.Space != memory.DefaultSpace,
				Progress: func(r *importer.Report) { show(min(r.Done, r.Total-1), r.Total) },
			})
			if debug.SetMemoryLimit(limit); c.Context().Err() != nil {
				err = errors.New("interrupted; the same command goes on from here")
			} else {
				show(report.Total, report.Total)
			}
			if !*asJSON {
				printImported(c.OutOrStdout(), c.ErrOrStderr(), report, s.Scope)
			}
			if *wait && c.Context().Err() == nil && len(report.Scopes) > 0 {
				err = errors.Join(err, digestNow(c, e, s, report.Scopes))
			} else if len(report.Stored) > 0 && !*asJSON {
				fmt.Fprintln(c.OutOrStdout(), whatFollows(s))
			}
			if *asJSON {
				err = errors.Join(err, printJSON(c.OutOrStdout(), api.ShowImported(report, err)))
			}
			return printableError(err)
		})
	}
	return c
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

// digestNow does the work on these scopes that a server would do in the background.
func digestNow(c *cobra.Command, e *engine.Engine, s *settings.Settings, scopes []memory.Scope) error {
	ctx, stop := context.WithCancel(c.Context())
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	s.Reranker = embed.None
	missing, err := openModels(ctx, s, e, e.Use, c.ErrOrStderr())
	if len(missing) > 0 {
		err = missing[0].fetch(ctx)
	}
	if err == nil {
		background.Go(func() { e.Run(ctx) })
	}
	for i := 0; i < len(scopes) && err == nil; i++ {
		done := make(chan error, 1)
		background.Go(func() { done <- e.Consolidate(ctx, scopes[i]) })
		show, most := patientProgress(c.ErrOrStderr(), "embedding and consolidating"), 0
		for waiting := true; waiting; {
			if status, err := e.Status(ctx, scopes[i]); err == nil {
				jobs := status.Jobs[memory.Embedding] + status.Jobs[memory.Consolidating]
				most = max(most, jobs)
				show(int64(most-jobs), int64(most))
			}
			select {
			case err = <-done:
				waiting = false
			case <-time.After(time.Second):
			}
		}
		if err == nil {
			show(int64(most), int64(most))
		}
	}
	if err != nil {
		return fmt.Errorf("all is stored, and \"hamr serve\" will do the rest, but --wait could not: %w", err)
	}
	return nil
}

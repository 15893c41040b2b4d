package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/engine"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/recall"
	"hamr/internal/settings"
)

func searchCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "search QUERY", Short: "Show what hamr remembers about something",
		Long:    "Show the memories that best match a query. A star marks those that a new chat would be given.\nIt works whether or not a server is running.",
		Example: "  hamr search where do I work\n  hamr search --user alice --json \"my dog\"",
	}
	flags := settings.Bind(c.Flags(), touching)
	limit := c.Flags().Int("limit", 10, "How many results to show")
	asJSON := c.Flags().Bool("json", false, "Print the reply of POST /hamr/v1/recall")
	c.RunE = func(c *cobra.Command, words []string) error {
		query := engine.Query{Text: strings.Join(words, " "), Limit: *limit, Derived: true}
		if strings.TrimSpace(query.Text) == "" {
			return errors.New("search needs a query, as in: hamr search where do I work")
		}
		if *limit < 1 {
			return errors.New("--limit: want a whole number, 1 or more")
		}
		return withMemory(c, flags, reading, func(e *engine.Engine, s *settings.Settings) error {
			result, err := e.Recall(c.Context(), s.Scope, query)
			switch {
			case err != nil:
				return err
			case *asJSON:
				return printJSON(c.OutOrStdout(), api.Present(result))
			case len(result.Candidates) == 0:
				fmt.Fprintf(c.ErrOrStderr(), "Nothing found for user %q in space %q of %s.\n", s.Scope.User, s.Scope.Space, s.DataDir)
			}
			printRanking(c.OutOrStdout(), result.Candidates[:min(*limit, len(result.Candidates))], s.Zone)
			return nil
		})
	}
	return c
}

func printJSON(out io.Writer, v any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

func printRanking(out io.Writer, ranking []recall.Candidate, zone *time.Location) {
	for _, c := range ranking {
		mark := ' '
		if c.Verdict == memory.Injected {
			mark = '*'
		}
		fmt.Fprintf(out, "%c %.2f  %s  %s  %s\n", mark, c.Score, c.ID, c.Time.In(zone).Format(time.DateOnly), printable(label(&c.Memory)+": "+c.Excerpt()))
	}
}

// label says who said a message, or what else a memory is.
func label(m *memory.Memory) string {
	name := string(m.Kind)
	if m.Kind == memory.Message {
		name = m.Speaker()
	}
	if m.Status != memory.Current {
		name += " (" + string(m.Status) + ")"
	}
	return name
}

// printable keeps stored text on one line, and from acting on the terminal.
func printable(text string) string {
	const maxBytes = 400
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
	if len(text) > maxBytes {
		return lang.Clip(text, maxBytes) + "…"
	}
	return text
}

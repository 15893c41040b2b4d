package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// acts reports whether a terminal may do something with a character besides showing it.
func acts(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// printable keeps stored text on one line, and from acting on the terminal.
func printable(text string) string {
	const maxBytes = 400
	text = lang.OneLine(legible(text))
	if len(text) > maxBytes {
		return lang.Clip(text, maxBytes) + "…"
	}
	return text
}

// legible is printable for a text that keeps its length and its lines.
func legible(text string) string {
	return strings.Map(func(r rune) rune {
		if acts(r) && r != '\n' && r != '\t' {
			return ' '
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// indented returns a text whose lines cannot pass for hamr's own.
func indented(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(legible(text), "\n"), "\n", "\n    ")
}

func printJSON(out io.Writer, v any) error {
	var plain, safe bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	for _, r := range plain.String() {
		if acts(r) && r != '\n' { // the encoder escapes only those below the space
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := safe.WriteTo(out)
	return err
}

// label says who said a message, or what else a memory is.
func label(m *memory.Memory) string {
	name := string(m.Kind)
	switch m.Kind {
	case memory.Message:
		name = m.Speaker()
	case memory.Fact:
		if m.Author != "" {
			name += " of " + m.Name
		}
		if m.Claim.Subject != "" {
			name += " about " + m.Claim.Subject
		}
	case memory.Document:
		name += " " + m.Title
	}
	if m.Agent {
		name += " (by an agent)"
	}
	if m.Status != memory.Current {
		name += " (" + string(m.Status) + ")"
	}
	if m.Pinned {
		name += " (pinned)"
	}
	return name
}

// line shows a memory by some of its text.
func line(m *memory.Memory, text string, zone *time.Location) string {
	return fmt.Sprintf("%s  %s  %s", m.ID, m.Time.In(zone).Format(time.DateOnly), printable(label(m)+": "+text))
}

func minute(t time.Time, zone *time.Location) string { return t.In(zone).Format("2006-01-02 15:04") }

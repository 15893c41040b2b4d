package cli

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"hamr/internal/settings"
)

// errLogged ends a command that has reported its failure itself.
var errLogged = errors.New("see the log")

// logging runs a server with its settings, and with an output in the format that they ask for.
func logging(c *cobra.Command, load func(notes io.Writer) (*settings.Settings, error), run func(*settings.Settings, io.Writer) error) error {
	var notes bytes.Buffer // held back until their format is known
	out := c.ErrOrStderr()
	s, err := load(&notes)
	if err == nil && s.JSONLog {
		out = jsonLog{slog.New(slog.NewJSONHandler(out, nil))}
	}
	_, _ = notes.WriteTo(out)
	if err != nil {
		return err
	}
	err = run(s, out)
	if err != nil && s.JSONLog {
		loggerOn(out).Error("hamr has stopped", "err", err)
		return errLogged
	}
	return err
}

// jsonLog turns what is printed for people into records. A line is a message, and
// the indented rows of a table that are written with it are its attributes.
type jsonLog struct{ *slog.Logger }

func (l jsonLog) Write(p []byte) (int, error) {
	for record := range strings.Lines(strings.ReplaceAll(string(p), "\n  ", "\x00")) {
		rows := strings.Split(strings.TrimSpace(record), "\x00")
		var attributes []any
		for _, row := range rows[1:] {
			name, value, _ := strings.Cut(row, "  ")
			attributes = append(attributes, strings.ToLower(strings.ReplaceAll(name, " ", "_")), strings.TrimSpace(value))
		}
		l.Info(rows[0], attributes...)
	}
	return len(p), nil
}

// loggerOn returns a logger in the format of the output.
func loggerOn(out io.Writer) *slog.Logger {
	if l, ok := out.(jsonLog); ok {
		return l.Logger
	}
	return slog.New(slog.NewTextHandler(out, nil))
}

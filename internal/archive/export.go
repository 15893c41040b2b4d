package archive

import (
	"bufio"
	"context"
	"io"

	"hamr/internal/engine"
	"hamr/internal/memory"
)

// Format is one that Export writes.
type Format string

// The formats.
const (
	JSONL    Format = "jsonl"
	Markdown Format = "markdown"
)

// Selection says whose memory to export. An empty name stands for all.
type Selection memory.Scope

// Has reports whether a scope is selected.
func (s Selection) Has(scope memory.Scope) bool {
	return (s.User == "" || s.User == scope.User) && (s.Space == "" || s.Space == scope.Space)
}

// writer is a format.
type writer interface {
	user(u *engine.User) error
	space(ctx context.Context, scope memory.Usage) error
	end() error
}

// Export writes memories, each scope's as they stood at one moment.
func Export(ctx context.Context, e *engine.Engine, s Selection, format Format, w io.Writer) error {
	var only []string
	if s.User != "" {
		only = append(only, s.User)
	}
	users, err := e.Users(ctx, only...)
	if err != nil {
		return err
	}
	scopes, err := e.Scopes(ctx, only...)
	if err != nil {
		return err
	}
	if memory.IsShared(s.Space) { // its lines name their authors, whose profiles are their own
		users = nil
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	var out writer = &markdown{e: e, w: buffered}
	if format == JSONL {
		out = newLines(e, buffered, s.User == "" && len(users) > 1)
	}
	for _, u := range users {
		if s.User != "" && s.User != u.Name {
			continue
		}
		if err := out.user(u); err != nil {
			return err
		}
	}
	for _, scope := range scopes {
		if !s.Has(scope.Scope) {
			continue
		}
		if err := out.space(ctx, scope); err != nil {
			return err
		}
	}
	if err := out.end(); err != nil {
		return err
	}
	return buffered.Flush()
}

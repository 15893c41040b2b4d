package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"hamr/internal/engine"
	"hamr/internal/memory"
)

// lines writes JSON Lines.
type lines struct {
	e       *engine.Engine
	w       *bufio.Writer
	encoded bytes.Buffer
	count   int
}

func newLines(e *engine.Engine, w *bufio.Writer, several bool) *lines {
	l := &lines{e: e, w: w}
	_ = l.write(line{Kind: header, Version: formatVersion, Several: several}) // w keeps its error
	return l
}

func (l *lines) user(u *engine.User) error {
	if u.DisplayName == "" && len(u.Identities) == 0 {
		return nil
	}
	return l.write(line{Kind: user, User: u.Name, DisplayName: u.DisplayName, Identities: u.Identities})
}

func (l *lines) space(ctx context.Context, scope memory.Usage) (err error) {
	begun := false
	begin := func() error {
		if begun {
			return nil
		}
		begun = true
		opening := line{Kind: space, User: scope.User, Space: scope.Space, Story: scope.Story, Members: map[string]memory.Right{}}
		if scope.Shared() && engine.ActorOf(ctx).Operator {
			members, err := l.e.Members(ctx, scope.Space)
			if err != nil {
				return err
			}
			for _, m := range members {
				opening.Members[m.User] = m.Right
			}
		}
		return l.write(opening)
	}
	err = l.e.Walk(ctx, scope.Scope, memory.ToRestore, func(r memory.Record) error {
		if r.Status == memory.Forgotten && (r.Kind == memory.Episode || r.Kind == memory.Topic) {
			return nil // its messages tell enough
		}
		if err := begin(); err != nil {
			return err
		}
		return l.write(lineOf(scope.Scope, &r))
	})
	if err == nil {
		err = l.e.EachNote(ctx, scope.Scope, everyNote, func(n memory.Note) error {
			return cmp.Or(begin(), l.write(noteLine(scope.Scope, &n)))
		})
	}
	var rules []memory.Rule
	if err == nil {
		rules, err = l.e.Rules(ctx, scope.Scope, everyRule)
	}
	for i := 0; i < len(rules) && err == nil; i++ {
		err = cmp.Or(begin(), l.write(ruleLine(scope.Scope, &rules[i])))
	}
	if err == nil && scope.Story {
		err = begin()
	}
	return err
}

func (l *lines) end() error { return l.write(line{Kind: trailer, Lines: l.count + 1}) }

// write also escapes what JSON allows and a terminal would act on.
func (l *lines) write(v line) error {
	l.encoded.Reset()
	encoder := json.NewEncoder(&l.encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	l.count++
	rest := l.encoded.Bytes()
	for i := bytes.IndexFunc(rest, acts); i >= 0; i = bytes.IndexFunc(rest, acts) {
		r := bytes.Runes(rest[i:min(i+3, len(rest))])[0]
		fmt.Fprintf(l.w, `%s\u%04x`, rest[:i], r)
		rest = rest[i+len(string(r)):]
	}
	_, err := l.w.Write(rest)
	return err
}

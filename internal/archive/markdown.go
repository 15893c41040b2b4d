package archive

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"hamr/internal/engine"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// markdown writes memories to be read. Its writer keeps the first error.
type markdown struct {
	e       *engine.Engine
	w       *bufio.Writer
	shown   map[string]string // display names
	written bool

	part, group string // the headings that it is under
	last        memory.Record
}

func (m *markdown) user(u *engine.User) error {
	if m.shown == nil {
		m.shown = map[string]string{}
	}
	m.shown[u.Name] = u.DisplayName
	return nil
}

func (m *markdown) space(ctx context.Context, scope memory.Usage) error {
	if scope.Empty {
		return nil
	}
	title := "Memory of " + inline(cmp.Or(m.shown[scope.User], scope.User))
	if scope.Shared() {
		title = "Shared space " + inline(scope.Space)
	} else if scope.Space != memory.DefaultSpace {
		title += ": " + inline(scope.Space)
	}
	if scope.Story {
		title += " (a story)"
	}
	m.block("# " + title)
	m.part, m.group, m.last = "", "", memory.Record{}
	if err := m.rules(ctx, scope.Scope); err != nil {
		return err
	}
	if err := m.e.EachNote(ctx, scope.Scope, everyNote, m.note); err != nil {
		return err
	}
	return m.e.Walk(ctx, scope.Scope, memory.ToRead, func(r memory.Record) error {
		switch {
		case r.Kind == memory.Message:
			m.message(&r)
		case !r.Recallable():
			return nil
		case r.Kind == memory.Fact:
			m.fact(&r)
		case r.Kind == memory.Episode:
			if m.conversation(&r) {
				m.block("*Summary*")
			} else {
				m.block("*Summary: " + cmp.Or(inline(r.Title), "untitled") + "*")
			}
			m.block(quoted(r.Text))
		default:
			m.section(&r)
		}
		m.last = r
		_, err := m.w.Write(nil) // returns any earlier error, which ends the walk
		return err
	})
}

func (m *markdown) end() error {
	if !m.written {
		m.block("Nothing is remembered.")
	}
	return nil
}

// block writes a paragraph, or the like.
func (m *markdown) block(text string) {
	if m.written {
		_ = m.w.WriteByte('\n')
	}
	m.written = true
	fmt.Fprintln(m.w, text)
}

// under writes the headings of a group, unless it has begun, and reports whether it did.
func (m *markdown) under(part, group, heading string) bool {
	if m.part == part && m.group == group {
		return false
	}
	if m.part != part {
		m.block("## " + part)
	}
	m.part, m.group = part, group
	m.block("### " + heading)
	return true
}

func (m *markdown) format(t time.Time, layout string) string {
	return t.In(m.e.Now().Location()).Format(layout)
}

func (m *markdown) fact(r *memory.Record) {
	attribute := strings.ReplaceAll(cmp.Or(r.Claim.Attribute, "without an attribute"), "_", " ")
	if m.under("Facts", attribute, inline(strings.ToUpper(lang.Clip(attribute, 1))+attribute[len(lang.Clip(attribute, 1)):])) {
		_ = m.w.WriteByte('\n')
	}
	notes := []string{m.format(r.Time, time.DateOnly)}
	if r.Status == memory.Outdated {
		notes = append(notes, "no longer true")
	}
	if r.Agent {
		notes = append(notes, "by an agent")
	} else if r.Own {
		notes = append(notes, "explicit")
	}
	fmt.Fprintf(m.w, "- %s *(%s)*\n", inline(strings.TrimPrefix(r.Name+": ", ": ")+r.Text), strings.Join(append(notes, m.marks(r)...), ", "))
}

func (m *markdown) marks(r *memory.Record) (notes []string) {
	if r.Pinned {
		notes = append(notes, "pinned")
	}
	if !r.Expires.IsZero() {
		notes = append(notes, "expires "+m.format(r.Expires, time.DateOnly))
	}
	return notes
}

// conversation begins one, under the title of its first episode or else its first words, and reports whether it did.
func (m *markdown) conversation(r *memory.Record) (begun bool) {
	title := cmp.Or(r.Title, lang.Clip(r.Text, 60))
	begun = m.under("Conversations", r.Conversation.ID.String(), strings.TrimSpace(m.format(r.Time, time.DateOnly)+" "+inline(title)))
	if begun {
		m.block("Conversation " + inline(r.AsSource().Names.Conversation))
	}
	return begun
}

func (m *markdown) message(r *memory.Record) {
	m.conversation(r)
	layout := "2006-01-02 15:04"
	if m.last.Kind == memory.Message && m.last.Conversation == r.Conversation && m.format(m.last.Time, time.DateOnly) == m.format(r.Time, time.DateOnly) {
		layout = "15:04"
	}
	notes := []string{m.format(r.Time, layout)}
	if r.Role == memory.Assistant && r.Model != "" {
		notes = append(notes, inline(r.Model))
	}
	if r.Partial {
		notes = append(notes, "cut off")
	}
	if r.Status == memory.Abandoned {
		notes = append(notes, "replaced by an edit or another reply")
	}
	speaker := map[memory.Role]string{memory.User: "User", memory.Assistant: "Assistant"}[r.Role]
	if r.Author != "" {
		r.Name = r.Speaker()
	}
	m.block("**" + cmp.Or(inline(r.Name), speaker) + "** · " + strings.Join(append(notes, m.marks(r)...), " · "))
	m.block(quoted(r.Text))
}

func (m *markdown) section(r *memory.Record) {
	if m.under("Documents", r.Conversation.Key, inline(r.Title)) {
		m.block("From " + inline(strings.TrimPrefix(r.Conversation.Key, memory.DocumentPrefix)) + ", " + m.format(r.Time, time.DateOnly))
		m.last.Name = ""
	}
	if headings := inline(r.Headings()); headings != "" && r.Name != m.last.Name {
		m.block("#### " + headings)
	}
	m.block(quoted(r.Text))
}

package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Conversation sums up the messages of one, or the sections of a document.
type Conversation struct {
	ID         string // as sources name it
	Title      string
	Start, End time.Time
	Size       int
	Models     []string
	Episodes   []memory.Memory

	first, opening memory.ID // its first memory, and the user's first
	selected       bool
}

// Conversations returns those with a message in the period, last continued first, and
// all the models of the scope. Given the kind Document, it returns the documents.
func (e *Engine) Conversations(ctx context.Context, scope memory.Scope, kind memory.Kind, period Period, paging Paging) (_ Page[*Conversation], models []string, err error) {
	ix, err := e.index(ctx, scope)
	if err != nil {
		return Page[*Conversation]{}, nil, err
	}
	all, episodes, used := map[memory.ID]*Conversation{}, map[memory.ID][]memory.ID{}, map[string]bool{}
	e.scan(ix, func(m *index.Entry) {
		if id := m.Conversation.ID; m.Kind == memory.Episode && m.Recallable() {
			episodes[id] = append(episodes[id], m.ID)
		} else if m.Kind == kind {
			if all[id] == nil {
				all[id] = &Conversation{Start: m.Time, End: m.Time, first: m.ID}
			}
			all[id].add(&m.Memory, period)
		}
	})
	var places []place
	for id, c := range all {
		for _, model := range c.Models {
			used[model] = true
		}
		if c.selected {
			places = append(places, place{c.End.UnixMicro(), id})
		}
	}
	page, err := paginate(places, paging, func(id memory.ID) *Conversation {
		c, first := all[id], ix.Get(all[id].first)
		slices.Sort(c.Models)
		slices.Sort(episodes[id])
		for _, episode := range episodes[id] {
			c.Episodes = append(c.Episodes, ix.Get(episode).Memory)
		}
		c.ID, c.Title = first.AsSource().Names.Conversation, cmp.Or(first.Title, headline(ix.Get(cmp.Or(c.opening, c.first)).Text))
		if len(c.Episodes) > 0 && first.Title == "" && strings.Count(c.Title, " ") < 3 { // it opens with a greeting
			c.Title = cmp.Or(c.Episodes[0].Title, c.Title)
		}
		return c
	})
	return page, slices.Sorted(maps.Keys(used)), err
}

func (c *Conversation) add(m *memory.Memory, period Period) {
	c.first = min(c.first, m.ID)
	if m.Role == memory.User {
		c.opening = min(cmp.Or(c.opening, m.ID), m.ID)
	}
	if m.Time.Before(c.Start) {
		c.Start = m.Time
	}
	if m.Time.After(c.End) {
		c.End = m.Time
	}
	if m.Model != "" && !slices.Contains(c.Models, m.Model) {
		c.Models = append(c.Models, m.Model)
	}
	c.Size, c.selected = c.Size+1, c.selected || period.holds(m.Time) && (period.Model == "" || period.Model == m.Model)
}

func headline(text string) string {
	const size = 80
	text = lang.OneLine(lang.Clip(text, 4*size))
	if len(text) > size {
		return lang.Clip(text, size) + "…"
	}
	return text
}

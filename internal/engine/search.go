package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// Search selects memories for their owner to look at. What is zero selects all.
type Search struct {
	Text         string
	Kinds        []memory.Kind
	Statuses     []memory.Status
	IDs          []memory.ID
	Conversation string // as sources name it
	Attribute    string // of facts; "none" for those without one
	Topic        memory.ID
	Pinned       bool
	Period
	Paging
}

// Period selects by when something was said, and to which model.
type Period struct {
	From, Until time.Time // Until is not part of it
	Model       string
}

func (p Period) holds(t time.Time) bool {
	return !t.Before(p.From) && (p.Until.IsZero() || t.Before(p.Until))
}

// Paging asks for the page after a cursor.
type Paging struct {
	Cursor string
	Limit  int
}

// Page is a part of a list.
type Page[T any] struct {
	Items []T
	Next  string // empty on the last
	Total int
}

// place orders a list, greatest first. As a cursor it holds while the list changes.
type place struct {
	rank int64
	id   memory.ID
}

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(other.rank, p.rank), cmp.Compare(other.id, p.id))
}

// paginate sorts places, and returns a page of what show makes of them.
func paginate[T any](places []place, p Paging, show func(memory.ID) T) (page Page[T], err error) {
	page.Total = len(places)
	if p.Cursor != "" {
		var after place
		if _, err := fmt.Sscanf(p.Cursor, "%d.%d", &after.rank, &after.id); err != nil {
			return page, fmt.Errorf("%w: the cursor is not the next of an earlier page", ErrRefused)
		}
		places = slices.DeleteFunc(places, func(p place) bool { return p.compare(after) <= 0 })
	}
	slices.SortFunc(places, place.compare)
	if len(places) > p.Limit {
		places = places[:p.Limit]
		page.Next = fmt.Sprintf("%d.%d", places[p.Limit-1].rank, places[p.Limit-1].id)
	}
	for _, p := range places {
		page.Items = append(page.Items, show(max(p.id, -p.id)))
	}
	return page, nil
}

// Found is a memory that a search selected.
type Found struct {
	memory.Memory
	Excerpt string // around its best passage, if that is not all of it
}

func (e *Engine) index(ctx context.Context, scope memory.Scope) (*index.Index, error) {
	return e.indexes.Get(ctx, scope, e.embedder.Load().format(), storePatience)
}

// scan visits all that the owner can see, in no order. Visit must not keep the entry, or use the index.
func (e *Engine) scan(ix *index.Index, visit func(*index.Entry)) {
	now := e.Now()
	ix.Each(func(m *index.Entry) {
		if m.Status != memory.Forgotten && !m.Expired(now) {
			visit(m)
		}
	})
}

// Search returns the best matches first if it has a text, else a conversation from its start, else the newest first.
func (e *Engine) Search(ctx context.Context, scope memory.Scope, s Search) (Page[Found], error) {
	ix, err := e.index(ctx, scope)
	if err != nil {
		return Page[Found]{}, err
	}
	var hits map[memory.ID]recall.Hit
	if s.Text != "" {
		r, state := recall.Request{Query: recall.Literal(s.Text)}, e.embedder.Load()
		if state.reads(r.Query) {
			r.Vector, _ = state.embedder.Query(ctx, e.redact(s.Text)) // without it, words still find much
			r.Scale = state.scale
		}
		hits = recall.Lookup(ix, r)
	}
	var said map[memory.ID]bool // the messages of that model and conversation
	if s.Model != "" || s.Conversation != "" {
		said = map[memory.ID]bool{}
		ours, _ := memory.ParseID(s.Conversation)
		e.scan(ix, func(m *index.Entry) {
			if (m.Kind == memory.Message || m.Kind == memory.Document) && (s.Model == "" || m.Model == s.Model) &&
				(s.Conversation == "" || m.Conversation.Key == s.Conversation || m.Conversation.Key == "" && m.Conversation.ID == ours) {
				said[m.ID] = true
			}
		})
	}
	var places []place
	e.scan(ix, func(m *index.Entry) {
		switch hit, matches := hits[m.ID]; {
		case hits != nil && !matches || !s.selects(&m.Memory):
		case said != nil && !said[m.ID] && !slices.ContainsFunc(m.Sources, func(s memory.Source) bool { return said[s.Message] }):
		case matches:
			places = append(places, place{int64(math.Round(float64(hit.Score) * 1000)), m.ID})
		case s.Conversation != "":
			places = append(places, place{-m.Time.UnixMicro(), -m.ID})
		case s.Attribute != "" && m.Claim.Subject == "": // the user's own come before other people's
			places = append(places, place{1<<60 + m.Time.UnixMicro(), m.ID})
		default:
			places = append(places, place{m.Time.UnixMicro(), m.ID})
		}
	})
	return paginate(places, s.Paging, func(id memory.ID) Found {
		m := ix.Get(id)
		return Found{m.Memory, excerpt(m.Text, hits[id].Best)}
	})
}

func (s *Search) selects(m *memory.Memory) bool {
	return among(s.Kinds, m.Kind) && among(s.Statuses, m.Status) && among(s.IDs, m.ID) && s.holds(m.Time) && (m.Pinned || !s.Pinned) &&
		(s.Topic == 0 || m.Topic == s.Topic) && (s.Attribute == "" || m.Kind == memory.Fact && cmp.Or(m.Claim.Attribute, "none") == s.Attribute)
}

func among[T comparable](wanted []T, v T) bool { return len(wanted) == 0 || slices.Contains(wanted, v) }

// excerpt returns a long text from its best passage on.
func excerpt(text string, best lang.Span) string {
	const size = 300
	if len(text) <= size || best.End == 0 {
		return ""
	}
	part := lang.Clip(text[best.Start:], max(size, int(best.End-best.Start)))
	if int(best.Start)+len(part) < len(text) {
		part += "…"
	}
	if best.Start > 0 {
		part = "…" + part
	}
	return part
}

// Quote is some words of a message that a memory was made from.
type Quote struct {
	Message memory.Memory
	Text    string
}

// Quotes returns the words that a fact or an episode was made from.
func (e *Engine) Quotes(ctx context.Context, scope memory.Scope, m *memory.Memory) (quotes []Quote, err error) {
	const most = 50 // a fact may be repeated daily
	for _, source := range m.Sources[max(0, len(m.Sources)-most):] {
		if len(source.Spans) == 0 {
			continue
		}
		found, err := e.Memories(ctx, scope, source.Message)
		if err != nil {
			return nil, err
		}
		for _, message := range found {
			for _, span := range source.Spans {
				if int(span.End) <= len(message.Text) { // else it was partly forgotten a moment ago
					quotes = append(quotes, Quote{message, span.In(message.Text)})
				}
			}
		}
	}
	return quotes, nil
}

// Attribute counts the facts that have one.
type Attribute struct {
	Name     string `json:"name" doc:"Empty for the facts that have none"`
	Current  int    `json:"current" doc:"Facts that hold"`
	Outdated int    `json:"outdated" doc:"Facts that no longer hold"`
}

// Attributes returns those that a scope has facts of, in the ontology's order.
func (e *Engine) Attributes(ctx context.Context, scope memory.Scope) ([]Attribute, error) {
	ix, err := e.index(ctx, scope)
	if err != nil {
		return nil, err
	}
	all := []Attribute{}
	for _, a := range e.Ontology.Attributes() {
		all = append(all, Attribute{Name: a.Name})
	}
	for _, fact := range ix.Find(index.OfKind(memory.Fact), index.All) {
		i := slices.IndexFunc(all, func(a Attribute) bool { return a.Name == fact.Claim.Attribute })
		if i < 0 {
			i, all = len(all), append(all, Attribute{Name: fact.Claim.Attribute})
		}
		switch fact.Status {
		case memory.Current:
			all[i].Current++
		case memory.Outdated:
			all[i].Outdated++
		}
	}
	return slices.DeleteFunc(all, func(a Attribute) bool { return a.Current+a.Outdated == 0 }), nil
}

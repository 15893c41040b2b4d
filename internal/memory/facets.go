package memory

import (
	"cmp"
	"math"
	"slices"
	"time"

	"hamr/internal/lang"
)

// Facets are the parts of a memory that few have, and that no query of a store
// selects by. Their JSON is a stored format. Slices are shared between copies of
// a memory: replace them, and never write into them.
type Facets struct {
	// Sources are the messages that an episode spans or that state a fact, and the
	// first ones of a topic's latest episodes.
	Sources []Source `json:"sources,omitempty"`

	// Author is the member of a shared space who wrote it, or whose chat or agent did. Name then has theirs, in a message or a fact.
	Author string `json:"author,omitempty"`

	Claim     Claim `json:"claim,omitzero"`
	Successor ID    `json:"successor,omitempty"` // the fact that made this one outdated

	Title    string   `json:"title,omitempty"`
	Keywords []string `json:"keywords,omitempty"` // an episode's most telling words, best first
	Topic    ID       `json:"topic,omitempty"`    // an episode's
	Setback  Setback  `json:"setback,omitzero"`
	Refined  bool     `json:"refined,omitempty"` // the memory model has rewritten or confirmed it

	Playing bool `json:"playing,omitempty"` // a message is part of a role-play
	Moved   bool `json:"moved,omitempty"`   // a Forgotten message's words are in another scope, and may come back
	Agent   bool `json:"agent,omitempty"`   // an Own fact's text is an agent's, and not the owner's

	// The owner's marks. Consolidation keeps them.
	Own      bool      `json:"own,omitempty"` // a fact's text is the owner's, and not a quotation
	Pinned   bool      `json:"pinned,omitempty"`
	Retired  bool      `json:"retired,omitempty"` // the fact no longer holds
	Rating   *float64  `json:"rating,omitempty"`  // stands for the importance
	Votes    int       `json:"votes,omitempty"`   // helpful, less wrong
	Restored time.Time `json:"restored,omitzero"` // only what is said later can retire the fact

	History []Event `json:"history,omitempty"` // the latest, oldest first
}

// Setback records the memory model's failures on a memory.
type Setback struct {
	Tries int    `json:"tries"`
	Cause string `json:"cause"` // of the last; never words of the memory or of the model
}

// MaxTries is the number of failures at which the memory model gives a memory up.
const MaxTries = 3

// Source is a message that a memory was made from.
type Source struct {
	Message ID          `json:"id"`
	Spans   []lang.Span `json:"spans,omitempty"` // that the memory quotes
	Names   Names       `json:"names"`
}

// Names are those of a message and its conversation: the caller's own ids, if it gave any.
type Names struct {
	Conversation string `json:"conversation" doc:"The caller's id for it, or else hamr's"`
	Message      string `json:"message" doc:"The same, for the message"`
}

// AsSource returns a message as the source of something that quotes these spans of it.
func (m *Memory) AsSource(spans ...lang.Span) Source {
	return Source{m.ID, spans, Names{cmp.Or(m.Conversation.Key, m.Conversation.ID.String()), cmp.Or(m.Key, m.ID.String())}}
}

// Source returns the source that is this message, if there is one.
func (f *Facets) Source(message ID) (Source, bool) {
	if i := slices.IndexFunc(f.Sources, func(s Source) bool { return s.Message == message }); i >= 0 {
		return f.Sources[i], true
	}
	return Source{}, false
}

// Quotes reports whether the memory has words of this span of a message.
func (f *Facets) Quotes(message ID, span lang.Span) bool {
	s, _ := f.Source(message)
	return slices.ContainsFunc(s.Spans, span.Overlaps)
}

// Byline is who said or wrote the memory: its speaker, or "agent".
func (m *Memory) Byline() string {
	switch {
	case m.Agent && m.Name != "":
		return "agent, for " + m.Name
	case m.Agent:
		return "agent"
	case m.Author != "" && m.Kind != Message && m.Kind != Fact && m.Kind != Document:
		return string(m.Kind) + ", of " + cmp.Or(m.Name, m.Author)
	}
	return m.Speaker()
}

// Marked reports whether the owner has had a say in the memory.
func (m *Memory) Marked() bool {
	return m.Own || m.Pinned || m.Rating != nil || m.Votes != 0 || m.Retired || !m.Restored.IsZero() || !m.Expires.IsZero()
}

// Origins returns the memory's id, and those of its sources.
func (m *Memory) Origins() []ID {
	ids := []ID{m.ID}
	for _, s := range m.Sources {
		ids = append(ids, s.Message)
	}
	return ids
}

// Event is one thing that happened to a memory.
type Event struct {
	Time time.Time `json:"time"`
	What string    `json:"what"`
	By   ID        `json:"by,omitempty"`  // the memory that caused it
	Was  string    `json:"was,omitempty"` // the text before an edit
}

// The events that other packages know by their words. They are stored, so they never change.
const (
	Imported        = "imported"
	CurrentAgain    = "current again"
	PartlyForgotten = "partly forgotten"
	RejectedByModel = "rejected by the memory model"
)

// Record adds an event to the history.
func (f *Facets) Record(e Event) {
	const kept = 50
	e.Time = e.Time.UTC()
	f.History = append(slices.Clone(f.History[max(0, len(f.History)-kept+1):]), e)
}

// Forget leaves of a message only its node.
func (m *Memory) Forget(now time.Time) {
	*m = Memory{
		ID: m.ID, Kind: m.Kind, Time: m.Time, Status: Forgotten, Erased: now,
		Conversation: m.Conversation, Parent: m.Parent, Key: m.Key, Role: m.Role, Digest: m.Digest,
		Facets: Facets{Playing: m.Playing}, // the messages after it still are
	}
}

// Expired reports whether the memory's time is up, though it may not be erased yet.
func (m *Memory) Expired(now time.Time) bool { return !m.Expires.IsZero() && !m.Expires.After(now) }

// Recallable reports whether the memory is neither abandoned nor forgotten.
func (m *Memory) Recallable() bool { return m.Status == Current || m.Status == Outdated }

const (
	voteStep     = 0.1
	fadeHalfLife = 365 * 24 * time.Hour
)

// Vote marks the memory as helpful or wrong. One that would change nothing is not
// counted, or it would swallow the next one the other way.
func (m *Memory) Vote(helpful bool, now time.Time) {
	const most = 1 / voteStep
	if weight := m.Weight(now); helpful && weight < 1 {
		m.Votes = min(m.Votes+1, most)
	} else if !helpful && weight > 0 {
		m.Votes = max(m.Votes-1, -most)
	}
}

// Weight is how important the memory is now, from 0 to 1: what the owner set or
// else what was learned, moved by votes. What was learned above neutral halves
// every year, unless the memory is a fact or pinned.
func (m *Memory) Weight(now time.Time) float64 {
	weight := m.Importance
	if m.Rating != nil {
		weight = *m.Rating
	} else if m.Kind != Fact && !m.Pinned && weight > DefaultImportance {
		weight = DefaultImportance + (weight-DefaultImportance)*math.Exp2(-float64(max(0, now.Sub(m.Time)))/float64(fadeHalfLife))
	}
	return min(1, max(0, weight+voteStep*float64(m.Votes)))
}

package consolidate

import (
	"slices"
	"strings"
	"unicode"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// Erasure is what forgetting takes.
type Erasure struct {
	d     *Draft
	whole map[memory.ID]bool        // memories of any kind
	parts map[memory.ID][]lang.Span // of messages
	// What a later reply could give away, of the user's words and of a model's.
	told, answered []string
}

// Erase begins to forget memories. One that was made from messages takes the
// words that it was made from, or they would make it again.
func (d *Draft) Erase(ids []memory.ID, parts []recall.Part) *Erasure {
	x := &Erasure{d: d, whole: map[memory.ID]bool{}, parts: map[memory.ID][]lang.Span{}}
	for _, id := range ids {
		x.take(d.Get(id))
	}
	for _, p := range parts {
		x.parts[p.Message], x.told = append(x.parts[p.Message], p.Span), append(x.told, p.In(d.Get(p.Message).Text))
	}
	return x
}

func (x *Erasure) take(e *index.Entry) {
	if e == nil || e.Status == memory.Forgotten || x.whole[e.ID] && !e.Own {
		return
	}
	x.whole[e.ID] = true
	switch e.Kind {
	case memory.Message:
		if e.Voice {
			x.told = append(x.told, e.Text)
		} else {
			x.answered = append(x.answered, e.Text)
		}
		for _, made := range x.d.Find(index.From(e.ID), index.All) {
			if made.Own && !x.whole[made.ID] { // an edited fact goes with any source, and has words of its own
				x.whole[made.ID], x.told = true, append(x.told, made.Text)
			}
		}
	case memory.Fact:
		x.told = append(x.told, e.Text)
		for _, event := range e.History {
			x.told = append(x.told, event.Was)
		}
		for _, s := range e.Sources {
			x.parts[s.Message] = append(x.parts[s.Message], s.Spans...)
			for _, span := range s.Spans {
				x.told = append(x.told, span.In(x.d.Get(s.Message).Text))
			}
		}
	case memory.Document:
		// Its words are looked for in replies only if it was Quoted.
	case memory.Episode:
		for _, s := range e.Sources {
			x.take(x.d.Get(s.Message))
		}
	default:
		for _, episode := range x.d.Find(index.InTopic(e.ID), index.All) {
			x.take(episode)
		}
	}
}

// Quoted says that a block has quoted a document's section. No reply can have had the others from hamr.
func (x *Erasure) Quoted(section *index.Entry) { x.answered = append(x.answered, section.Text) }

// Told adds words of the owner's that are in no memory, such as a note's value, to what a reply may repeat.
func (x *Erasure) Told(text string) { x.told = append(x.told, text) }

// Touched returns the memories that lose words so far.
func (x *Erasure) Touched() (ids []memory.ID) {
	for id := range x.whole {
		ids = append(ids, id)
	}
	for id := range x.parts {
		if !x.whole[id] {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// remainder returns what is left of a message, with a mark where something was taken out.
func (x *Erasure) remainder(m *index.Entry) string {
	var pieces []string
	for _, span := range lang.Cut(m.Text, []lang.Span{{End: int32(len(m.Text))}}, x.parts[m.ID]) {
		piece := span.In(m.Text)
		if len(recall.Subject(piece)) > 0 || strings.ContainsFunc(piece, unicode.IsLetter) && len(piece) > 12 {
			pieces = append(pieces, piece)
		}
	}
	return strings.Join(pieces, " … ")
}

// Apply makes the changes, and returns the memories that go or lose words, as they were.
func (x *Erasure) Apply() (lost []memory.Memory) {
	d := x.d
	messages, made := x.affected()
	was := map[memory.ID]string{}
	for _, m := range messages {
		lost, was[m.ID] = append(lost, m.Memory), m.Text
		x.cut(m)
	}
	lost = append(lost, x.removeMade(made, was)...)
	for _, m := range lost {
		d.revision.Erased = append(d.revision.Erased, m.ID)
	}
	d.untitle(lost)
	d.revision.Strict = true
	if len(lost) > 0 {
		d.Queue(memory.Scrubbing, 0)
	}
	return lost
}

// affected returns the messages that lose words, and the other memories that go or were made of those.
func (x *Erasure) affected() (messages []*index.Entry, made []memory.ID) {
	others := map[memory.ID]bool{}
	for _, id := range x.Touched() {
		e := x.d.Get(id)
		if e.Kind != memory.Message {
			others[id] = true
			continue
		}
		messages = append(messages, e)
		for _, derived := range x.d.Find(index.From(id), index.All) {
			others[derived.ID] = true
			if derived.Topic != 0 {
				others[derived.Topic] = true
			}
		}
	}
	return messages, sorted(others)
}

// cut takes the forgotten words out of a message.
func (x *Erasure) cut(m *index.Entry) {
	now := x.d.Now
	m.Text, m.Erased = x.remainder(m), now
	if x.whole[m.ID] || m.Text == "" {
		m.Forget(now)
	} else {
		m.Record(memory.Event{Time: now, What: memory.PartlyForgotten})
	}
	m.Passages = lang.Passages(m.Text)
	m.Traits = make([]lang.Traits, len(m.Passages))
	x.d.put(m)
}

// removeMade removes memories, save the facts that a message still states, and returns them
// as they were. Was has the texts of the messages before they were cut.
func (x *Erasure) removeMade(made []memory.ID, was map[memory.ID]string) (lost []memory.Memory) {
	d := x.d
	var kept, gone []*index.Entry
	for _, id := range made {
		e := d.Get(id)
		if e.Kind == memory.Fact && !x.whole[id] && x.survives(e, was) {
			kept = append(kept, e)
			d.put(e)
		} else {
			lost, gone = append(lost, e.Memory), append(gone, e)
			d.set(id, nil)
		}
	}
	for _, e := range gone {
		d.release(e)
	}
	for _, fact := range kept {
		d.settle(d.Get(fact.ID))
	}
	return lost
}

// untitle clears the titles of the imported conversations that lose words, since a title sums them up.
func (d *Draft) untitle(lost []memory.Memory) {
	touched := map[memory.ID]bool{}
	for _, m := range lost {
		touched[m.Conversation.ID] = touched[m.Conversation.ID] || m.Kind == memory.Message
	}
	for _, e := range d.ix.Where(func(e *index.Entry) bool {
		return e.Kind == memory.Message && e.Title != "" && touched[e.Conversation.ID]
	}) {
		m := d.Get(e.ID)
		m.Title = ""
		d.put(m)
	}
}

// Remaining counts, after Apply, the user's messages and the owner's facts that still
// have a name or a number of what the user told, and returns those words.
func (x *Erasure) Remaining() (count int, words []string) {
	having := map[memory.ID]bool{}
	for _, word := range recall.Marks(x.told) {
		for _, id := range x.d.ix.Having(word) {
			if e := x.d.Get(id); e != nil && (e.Own || e.Kind == memory.Message && e.Role == memory.User) && strings.Contains(lang.Fold(e.Text), word) {
				having[id], words = true, append(words, word)
			}
		}
	}
	return len(having), slices.Compact(words)
}

// survives keeps a fact for as long as some message still states it. It then
// takes its words from that one.
func (x *Erasure) survives(fact *index.Entry, was map[memory.ID]string) bool {
	var sources []memory.Source
	for _, s := range fact.Sources {
		if old, changed := was[s.Message]; changed {
			words := s.Spans[0].In(old)
			start := strings.Index(x.d.Get(s.Message).Text, words)
			if start < 0 {
				continue
			}
			s.Spans = []lang.Span{{Start: int32(start), End: int32(start + len(words))}}
		}
		sources = append(sources, s)
	}
	if len(sources) == 0 || fact.Own && len(sources) < len(fact.Sources) {
		return false
	}
	if first := sources[0]; !fact.Own {
		fact.Text, fact.Refined = x.d.wordsOf(first), false
		if _, changed := was[fact.Sources[0].Message]; changed {
			x.d.reclaim(fact) // its claim may have a name from a sentence that is gone
		}
	}
	fact.Sources = sources
	return true
}

// release frees what a removed memory held, so that what is left is consolidated again.
func (d *Draft) release(e *index.Entry) {
	switch e.Kind {
	case memory.Fact:
		d.reopen(e.ID)
	case memory.Episode:
		for _, m := range d.live(e.Sources) {
			d.Queue(memory.Consolidating, m.ID)
		}
	case memory.Topic:
		for _, episode := range d.Find(index.InTopic(e.ID), index.All) {
			episode.Topic = 0
			d.put(episode)
			d.Queue(memory.Consolidating, episode.ID)
		}
	}
}

package facts

import (
	"fmt"
	"slices"
	"strings"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Message is what someone said, and its setting.
type Message struct {
	Text    string
	Speaker string // the speaker's name if the caller gave one; "I" is still the empty subject
	Before  string // the message that it answers, if any
	Playing bool   // an earlier message of the conversation began a role-play, see [Plays]
	Story   bool   // fiction counts, and so does narration in the third person and the past tense
}

// Statement is a sentence or a clause that says something lasting.
type Statement struct {
	Span lang.Span
	memory.Claim
}

// People tell of themselves before they paste, and in sentences of a usual length.
const (
	maxReadBytes     = 8000
	maxClauseBytes   = 400
	maxSentenceBytes = 800
	maxCandidates    = 32
)

// A candidate is a clause that the rules could not rule out.
type candidate struct {
	*clause
	foreign bool
}

// Read returns the lasting statements of a message, in order and without
// overlap. It calls vectors at most once, for the unit vectors of spans of m.Text.
func (r *Reader) Read(m Message, vectors func([]lang.Span) ([][]float32, error)) ([]Statement, error) {
	candidates := r.candidates(m)
	if len(candidates) == 0 {
		return nil, nil
	}
	spans := make([]lang.Span, len(candidates))
	for i, c := range candidates {
		spans[i] = lang.Span{Start: int32(c.ts[c.start].start), End: int32(c.ts[len(c.ts)-1].end)}
	}
	vs, err := vectors(slices.Clone(spans))
	if err != nil {
		return nil, err
	}
	if len(vs) != len(spans) || slices.ContainsFunc(vs, func(v []float32) bool { return len(v) != len(r.model.Mean) }) {
		return nil, fmt.Errorf("pick facts: want %d vectors of %d dimensions", len(spans), len(r.model.Mean))
	}
	var statements []Statement
	for i, c := range candidates {
		claim, lasting := r.judge(c, vs[i])
		if !lasting {
			continue
		}
		if m.Speaker != "" && claim.Subject == lang.Fold(m.Speaker) {
			claim.Subject = ""
		}
		statements = append(statements, Statement{spans[i], claim})
	}
	return statements, nil
}

func (r *Reader) candidates(m Message) (all []candidate) {
	text := ownWords(m, lang.Clip(m.Text, maxReadBytes))
	setting := r.o.setting(text)
	setting.chat, setting.story = true, m.Story
	setting.mentioned = r.o.lastMentioned(m.Before)
	sentences := sentencesOf(text)
	if len(m.Text) > maxReadBytes && len(sentences) > 0 {
		sentences = sentences[:len(sentences)-1] // it may have been cut short
	}
	for _, sentence := range sentences {
		written := sentence.in(text)
		switch {
		case len(all) >= maxCandidates:
			return all
		case len(written) > maxSentenceBytes:
		case lang.Detect(written) != lang.English || setting.isUnreadable(sentence):
			if !r.english && !lang.IsQuestion(written) && len(written) <= maxClauseBytes {
				all = append(all, candidate{&clause{ts: sentence}, true})
			}
		default:
			for _, c := range setting.clauses(sentence) {
				if !c.narrates() || c.introduces() || r.model.Verbs[c.mainVerb()] || changeSign.in(c.ts) || arriving.in(c.ts) || c.mourns() {
					all = append(all, candidate{c, false})
				}
			}
		}
	}
	return all
}

// isUnreadable catches the short sentences in other languages, such as "Vivo
// en Madrid", that give [lang.Detect] too little to go by.
func (c *clause) isUnreadable(sentence tokens) bool {
	english := func(t token) bool {
		return len(t.word) > 2 && (c.o.common[t.base] || isFunction(t.word) || openers[t.word])
	}
	return len(sentence) > 2 && !slices.ContainsFunc(sentence, english) && c.with(sentence).voice == unknown
}

// clauses returns those of a sentence that may be lasting, and notes whom they speak of.
func (c *clause) clauses(sentence tokens) (kept []*clause) {
	parts := c.split(sentence)
	c.corrected = c.corrected || corrects(sentence)
	for i, part := range parts {
		next := c.with(part)
		next.corrected = c.corrected || part.has(actually)
		next.continues(c.topical)
		question := asks(part) || i == len(parts)-1 && lang.IsQuestion(part.in(c.text))
		fragment := next.voice == apposed && i > 0 && i == len(parts)-1 // "explain it, as a child"
		if !question && !fragment && (!next.doubtful() || next.introduces()) && len(part.in(c.text)) <= maxClauseBytes {
			kept = append(kept, next)
		}
		c.follow(next)
		c.announced = !question && announcing.in(part) && !next.negated && next.subject == nil && (next.value == nil || next.effect == ends) && !next.intends()
	}
	return kept
}

// continues gives a clause with no subject that of the one before: "My ex left. Lives in Hull now."
func (c *clause) continues(subject []memory.Entity) {
	if c.voice != implied || c.verb > c.start {
		return
	}
	verb := c.ts[c.ts.skip(c.verb, adverbs)]
	third := verb.base != verb.word
	switch {
	case subject != nil && (third || !c.ts.has(self) && (isPast(verb.word) || isGerund(verb.word) || verb.word == "been" || verb.word == "born")):
		c.subject = subject
	case third && c.chat: // whoever it is, it is not the speaker
		c.voice = unknown
	}
}

// follow notes the people and pets of a clause, if it has any, as those whom a pronoun may mean.
func (c *clause) follow(previous *clause) {
	var mentioned []memory.Entity
	c.topical = nil
	for i, e := range previous.entities(previous.reading) {
		if i == len(previous.subject)-1 {
			c.topical = []memory.Entity{e}
			if j := slices.IndexFunc(c.mentioned, func(owner memory.Entity) bool { return strings.HasPrefix(e.Alias, keyOf(owner)+"'s ") }); j >= 0 {
				mentioned = append(mentioned, c.mentioned[j]) // the "her" of "her husband"
			}
		}
		if i == len(previous.subject)-1 || i >= len(previous.subject) && (e.Alias != "" || e.Type == person && !strings.Contains(e.Name, " ")) {
			mentioned = append(mentioned, e)
		}
	}
	if mentioned != nil {
		c.mentioned = mentioned
	}
}

// lastMentioned returns whom "he" would mean in the answer to "What is your dog called?".
func (o *Ontology) lastMentioned(before string) (mentioned []memory.Entity) {
	ts := tokenize(before[max(0, len(before)-maxClauseBytes):])
	for i := range ts {
		if r, _ := o.relationAt(ts, i+1); r != nil && ts.at(i) == "your" {
			mentioned = append(mentioned, memory.Entity{Alias: r.name, Type: r.entity})
		}
	}
	return mentioned
}

package facts

import (
	"fmt"
	"slices"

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
	maxReadBytes   = 8000
	maxClauseBytes = 400
	maxCandidates  = 32
)

// The least probabilities of being lasting. A vector alone must be surer.
const (
	threshold        = 0.5
	foreignThreshold = 0.8
)

// A candidate is a clause that the rules could not rule out.
type candidate struct {
	*clause
	sentence int
	foreign  bool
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
		spans[i] = lang.Span{Start: int32(c.ts[0].start), End: int32(c.ts[len(c.ts)-1].end)}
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

func (r *Reader) judge(c candidate, vector []float32) (claim memory.Claim, lasting bool) {
	x := input{dense: r.model.standardise(vector)}
	if c.foreign {
		return memory.Claim{Attribute: r.model.attribute(x)}, r.model.Foreign.predict(x)[1] >= foreignThreshold
	}
	x.sparse = r.model.indexes(c.features())
	if r.model.Lasting.predict(x)[1] < threshold {
		return claim, false
	}
	return c.claim(r.model.attribute(x)), true
}

func (r *Reader) candidates(m Message) (all []candidate) {
	text := ownWords(m, lang.Clip(m.Text, maxReadBytes))
	setting := r.o.setting(text)
	setting.story = m.Story
	setting.antecedent = r.o.lastMentioned(m.Before)
	sentences := sentencesOf(text)
	if len(m.Text) > maxReadBytes && len(sentences) > 0 {
		sentences = sentences[:len(sentences)-1] // it may have been cut short
	}
	for n, sentence := range sentences {
		written := sentence.in(text)
		switch {
		case len(all) >= maxCandidates:
			return all
		case len(written) > 2*maxClauseBytes:
		case lang.Detect(written) != lang.English:
			if !r.english && !lang.IsQuestion(written) && len(written) <= maxClauseBytes {
				all = append(all, candidate{&clause{ts: sentence}, n, true})
			}
		default:
			for _, c := range setting.clauses(sentence) {
				all = append(all, candidate{c, n, false})
			}
		}
	}
	return all
}

// clauses returns those of a sentence that may be lasting, and notes whom they speak of.
func (c *clause) clauses(sentence tokens) (kept []*clause) {
	parts := c.split(sentence)
	for i, part := range parts {
		next := c.with(part)
		if asks(part) || i == len(parts)-1 && lang.IsQuestion(part.in(c.text)) && next.voice != apposed {
			c.follow(next)
			continue
		}
		if !next.doubtful() && len(part.in(c.text)) <= maxClauseBytes {
			kept = append(kept, next)
		}
		c.follow(next)
	}
	return kept
}

// follow makes the subject of a clause, or else the last relative in it, the one whom a pronoun means.
func (c *clause) follow(previous *clause) {
	entities := previous.entities()
	if n := len(previous.subject); n > 0 {
		c.antecedent = entities[n-1]
		return
	}
	for _, e := range entities {
		if e.Alias != "" {
			c.antecedent = e
		}
	}
}

// lastMentioned returns whom "he" would mean in the answer to "What is your dog called?".
func (o *Ontology) lastMentioned(before string) (e memory.Entity) {
	ts := tokenize(before[max(0, len(before)-maxClauseBytes):])
	for i := range ts {
		if r, _ := o.relationAt(ts, i+1); r != nil && ts.at(i) == "your" {
			e = memory.Entity{Alias: r.name, Type: r.entity}
		}
	}
	return e
}

// Explicit returns what rules alone make of a text that the owner wants
// remembered. A text that makes several claims gets no value, so that a change
// to one of them does not retire the rest.
func (o *Ontology) Explicit(text string) memory.Claim {
	text = lang.Clip(text, 2*maxClauseBytes)
	if lang.Detect(text) != lang.English {
		return memory.Claim{}
	}
	c := o.whole(text, false)
	if c.voice == unknown || c.doubtful() {
		return memory.Claim{Subject: c.claim("").Subject, Entities: c.entities()}
	}
	return c.claim("")
}

package facts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"hamr/internal/lang"
)

// A pattern is a way of putting something, such as "live/living in <name>".
type pattern struct {
	steps    []step
	floating bool // it may start anywhere
	effect   effect
}

// An effect is what a statement does to an attribute's value.
type effect int

const (
	says effect = iota
	changes
	ends
)

// A step takes one of its words, or else fills its slot.
type step struct {
	words    []string
	slot     string
	optional bool
}

const (
	slotAny    = "<any>"    // a noun phrase
	slotName   = "<name>"   // one that is a name or a listed value
	slotKnown  = "<known>"  // one that holds a listed value
	slotNumber = "<number>" // one that starts with a number
	slotTopic  = "<topic>"  // what the value is of: values of different topics do not compete
	slotGap    = "..."      // a few words
	slotEnd    = "<end>"    // the end of the phrase

	maxPhrase = 6 // words
)

func appendPatterns(all []pattern, line string, e effect) ([]pattern, error) {
	for _, text := range list(line) {
		p := pattern{effect: e}
		text, p.floating = strings.CutPrefix(text, slotGap)
		for field := range strings.FieldsSeq(text) {
			word := strings.Trim(field, "()")
			s := step{optional: word != field}
			switch {
			case slices.Contains([]string{slotAny, slotName, slotKnown, slotNumber, slotTopic, slotGap, slotEnd}, word):
				s.slot = word
			case strings.ContainsAny(word, "<>"):
				return nil, fmt.Errorf("%s is not <any>, <name>, <known>, <number>, <topic> or <end>", word)
			default:
				for choice := range strings.SplitSeq(word, "/") {
					s.words = append(s.words, base(lang.Fold(choice)))
				}
			}
			p.steps = append(p.steps, s)
		}
		if !slices.ContainsFunc(p.steps, func(s step) bool { return !s.optional && s.slot != slotGap }) {
			return nil, errors.New("a pattern needs a word that is not optional")
		}
		all = append(all, p)
	}
	return all, nil
}

// phrases are patterns that the rules themselves use.
type phrases []pattern

func mustPhrases(line string) phrases {
	ps, err := appendPatterns(nil, line, says)
	if err != nil {
		panic(err)
	}
	return ps
}

// at returns where the first phrase that starts at i ends, or -1.
func (ps phrases) at(ts tokens, i int) int {
	for _, p := range ps {
		if m := (match{ts: ts}); m.run(p.steps, i) {
			return m.end
		}
	}
	return -1
}

// find returns the bounds of the first phrase in ts, or -1 twice.
func (ps phrases) find(ts tokens) (start, end int) {
	for i := range ts {
		if end := ps.at(ts, i); end >= 0 {
			return i, end
		}
	}
	return -1, -1
}

func (ps phrases) in(ts tokens) bool {
	start, _ := ps.find(ts)
	return start >= 0
}

// A match is a pattern laid over a clause.
type match struct {
	ts       tokens
	values   lexicon
	careless bool // the writer uses no capitals, so their lack says nothing

	value, topic tokens
	end          int
}

func (m *match) run(steps []step, i int) bool {
	if len(steps) == 0 {
		m.end = i
		return true
	}
	s, rest := steps[0], steps[1:]
	switch s.slot {
	case "":
		if i < len(m.ts) && slices.Contains(s.words, m.ts[i].base) && m.run(rest, i+1) {
			return true
		}
	case slotEnd:
		return phraseEnd(m.ts, i) == i && m.run(rest, i)
	case slotGap:
		for j := i; j <= min(i+maxPhrase, len(m.ts)); j++ {
			if m.run(rest, j) {
				return true
			}
		}
	default:
		if m.fill(s.slot, rest, i) {
			return true
		}
	}
	return s.optional && m.run(rest, i)
}

// fill gives a slot the longest phrase at i that lets the other steps match.
func (m *match) fill(slot string, rest []step, i int) bool {
	start := m.ts.skip(i, determiners, adverbs)
	for end := phraseEnd(m.ts, start); end > start; end-- {
		phrase := m.accept(slot, m.ts[start:end], m.ts[i:start].has(determiners))
		if phrase != nil && m.run(rest, end) {
			if slot == slotTopic {
				m.topic = phrase
			} else {
				m.value = phrase
			}
			return true
		}
		if len(rest) == 0 {
			break
		}
	}
	return false
}

// accept returns the part of a phrase that is a value for a slot, or nil.
func (m *match) accept(slot string, phrase tokens, determined bool) tokens {
	from, to := m.values.find(phrase)
	switch slot {
	case slotKnown:
		if from < 0 || !m.heads(phrase, to) {
			return nil
		}
	case slotNumber:
		if !phrase[0].isNumber() {
			return nil
		}
	case slotName:
		if first := slices.IndexFunc(phrase, isProper); first >= 0 {
			end := first + 1
			for end < len(phrase) && (phrase[end].capital || phrase[end].isNumber() || phrase.at(end) == "of") {
				end++
			}
			if end < len(phrase) && determined { // "a Victorian terrace"
				return nil
			}
			return phrase[first:end]
		}
		if from >= 0 {
			return phrase[from:]
		}
		if !m.careless || determined || len(phrase) > 3 || phrase.has(unnamed) {
			return nil
		}
	}
	return phrase
}

// heads reports whether a listed value that ends at i is what its phrase is
// about, as it is in "a Kia Niro" and is not in "a Kia dealership".
func (m *match) heads(phrase tokens, i int) bool {
	return !slices.ContainsFunc(phrase[i:], func(t token) bool {
		return accessories[t.base] || !m.careless && !t.capital && !t.isNumber() && !classes[t.base]
	})
}

var (
	// unnamed are the words that follow "live in" or "work at" without being names.
	unnamed = lang.Set(`home town work school college university uni night nights weekends fear hope peace bed student shared rented social sales retail
		finance tech marketing healthcare education hospital remote downtown countryside city suburbs myself free hours later back constant`)
	accessories = lang.Set(`case charger cable dealer dealership app account fan question problem issue error shirt manual part key screen friend recipe`)
	classes     = lang.Set(`car van estate hatchback truck pickup hybrid phone laptop diet pro mini max plus linux now full-time part-time`)
)

func isProper(t token) bool { return t.capital && !isFunction(t.word) && !calendar[t.word] }

// phraseEnd returns where the noun phrase that starts at i ends.
func phraseEnd(ts tokens, i int) int {
	start := i
	for ; i < len(ts) && i-start < maxPhrase; i++ {
		t := ts[i]
		inName := t.word == "of" && i > start && ts[i-1].capital && i+1 < len(ts) && ts[i+1].capital
		participle := i > start && !t.capital && trailing[t.word]
		number := t.word == "one" || t.word == "us" && t.capital
		if !inName && !number && (!t.isWord() || isFunction(t.word) || calendar[t.word] && i > start || participle) {
			break
		}
	}
	return i
}

var trailing = lang.Set(`living working based called named studying doing using looking trying teaching specialising specializing running right back full-time part-time`)

// A lexicon lists the values of an attribute, under each of their spellings.
type lexicon map[string]*value

// A value may lie within another, as Porto does in Portugal.
type value struct {
	within *value
	parts  bool
}

// add reads "a = b, c", or "whole > a = b, c".
func (l lexicon) add(line string) error {
	var whole *value
	if head, tail, found := strings.Cut(line, ">"); found {
		if strings.TrimSpace(head) == "" || strings.Contains(tail, ">") {
			return errors.New(`expected "whole > part, part"`)
		}
		whole, line = l.define(head), tail
		whole.parts = true
	}
	for _, item := range list(line) {
		v := l.define(item)
		if whole != nil && v.holds(whole) {
			return fmt.Errorf("%q would lie within itself", item)
		}
		if whole != nil {
			v.within = whole
		}
	}
	return nil
}

func (l lexicon) define(spellings string) (v *value) {
	for spelling := range strings.SplitSeq(spellings, "=") {
		k := key(tokenize(spelling))
		if v == nil {
			v = l[k]
		}
		if v == nil {
			v = &value{}
		}
		l[k] = v
	}
	return v
}

// find returns the bounds of the listed value that ends last in a phrase, since
// that is its head, or -1 twice.
func (l lexicon) find(phrase tokens) (start, end int) {
	for end = len(phrase); end > 0 && len(l) > 0; end-- {
		for start = max(0, end-3); start < end; start++ {
			if l[key(phrase[start:end])] != nil {
				return start, end
			}
		}
	}
	return -1, -1
}

func (l lexicon) of(phrase tokens) *value {
	if start, end := l.find(phrase); start >= 0 {
		return l[key(phrase[start:end])]
	}
	return nil
}

func (v *value) holds(part *value) bool {
	for part != nil && part != v {
		part = part.within
	}
	return part != nil
}

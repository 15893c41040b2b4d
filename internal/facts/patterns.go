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
	guesses // says, if the classifier finds the same attribute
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
	slotNumber = "<number>" // a number, with the value that follows it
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
	ts        tokens
	attribute *attribute      // nil for the rules' own phrases
	common    map[string]bool // see [Ontology]
	careless  bool            // the writer uses no capitals, so their lack says nothing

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
		if m.attribute != nil && adverbs[m.ts.at(i)] && m.run(steps, i+1) { // "I'm now a vet"
			return true
		}
	case slotEnd:
		return (phraseEnd(m.ts, i) == i || m.attribute != nil && m.ts.at(i) == "last") && m.ts.at(i) != "%" && (!articles[m.ts.at(i)] || m.attribute == nil) && m.run(rest, i)
	case slotGap:
		for j := i; j <= min(i+maxPhrase, len(m.ts)); j++ {
			if m.run(rest, j) {
				return true
			}
			if m.attribute != nil && (others[m.ts.at(j)] || m.ts.at(j) == "which" || m.ts.at(j) == "that") {
				break // what follows is about something else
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
	start := m.ts.skip(i, adverbs)
	var article string
	if articles[m.ts.at(start)] {
		article, start = m.ts.at(start), start+1
	}
	if article != "" && m.ts.at(start) == "new" && !m.ts[start].capital {
		start++
	}
	for end := phraseEnd(m.ts, start); end > start; end-- {
		phrase := m.accept(slot, m.ts[start:end], article)
		if phrase != nil && (slot != slotKnown || m.ts.at(end) != "the") && m.run(rest, end) { // not "broke up the shed"
			switch {
			case slot == slotTopic:
				m.topic = phrase
			case slot == slotNumber && m.value != nil: // "14 Alder Road"
				m.value = m.ts[start : end+len(m.value)]
			default:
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
func (m *match) accept(slot string, phrase tokens, article string) tokens {
	switch slot {
	case slotKnown:
		if _, end := m.attribute.values.find(phrase); end < 0 || !m.heads(phrase, end) {
			return nil
		}
	case slotTopic:
		if values := m.attribute.values; len(values) > 0 && values[key(phrase)] == nil {
			return nil
		}
	case slotAny:
		if m.attribute != nil && m.attribute.Name == nameAttribute && !phrase[0].capital && m.common[phrase[0].base] { // "my name is hard to spell"
			return nil
		}
	case slotNumber:
		if len(phrase) > 1 || !phrase[0].isNumber() || strings.Contains(phrase.at(0), "'") {
			return nil
		}
	case slotName:
		if (article == "a" || article == "an") && m.attribute.entity != thing && m.attribute.entity != "organisation" { // "an Airbnb"
			return nil
		}
		return m.name(phrase, article != "")
	}
	return phrase
}

// name returns the name that a phrase is, or nil.
func (m *match) name(phrase tokens, determined bool) tokens {
	if len(phrase) > 1 && placing[phrase.at(0)] && m.attribute.values[key(phrase)] == nil {
		phrase = phrase[1:]
	}
	end := 0
	for end < len(phrase) && (phrase[end].capital && !calendar[phrase.at(end)] || end > 0 && (phrase[end].isNumber() && !times[base(phrase.at(end+1))] || phrase.at(end) == "of")) {
		end++
	}
	start, _ := m.attribute.values.find(phrase)
	switch {
	case end > 0 && (end == len(phrase) || !determined): // not "a Victorian terrace"
		return phrase[:end]
	case end == 0 && start == 0:
		return phrase
	case !m.careless || determined || len(phrase) > 3:
		return nil
	case m.common[phrase[0].base] || phrase[0].isNumber() || isGerund(phrase.at(0)) || isPast(phrase.at(0)):
		return nil
	}
	return phrase
}

// heads reports whether a listed value that ends at i is what its phrase is
// about, as it is in "a Kia Niro" and is not in "a Kia dealership".
func (m *match) heads(phrase tokens, i int) bool {
	return !slices.ContainsFunc(phrase[i:], func(t token) bool {
		model := t.capital || t.isNumber() || m.careless && m.attribute.entity == thing && !m.common[t.base]
		return !model && !classes[t.base] || devices[t.base]
	})
}

var (
	articles = lang.Set(`a an the my our his her another`)
	// placing may stand before a name.
	placing = lang.Set(`north south east west northern southern eastern western central rural downtown suburban sunny beautiful lovely`)
	// devices share their makes with phones and computers.
	devices = lang.Set(`tv tab tablet watch bud monitor printer fridge camera charger`)
	// classes may follow a listed value.
	classes = lang.Set(`car van estate hatchback truck pickup hybrid phone laptop diet pro mini max air plus ultra user man woman guy full time`)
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

package dates

import (
	_ "embed" // for words
	"strconv"
	"strings"
)

// A class is a set of the roles that a word can play. words.txt explains each.
type class uint64

const (
	named class = 1 << iota
	monthName
	weekday
	unitName
	suffix
	count
	ordinal
	several
	tally
	last
	this
	next
	rolling
	ago
	agoFirst
	hence
	henceFirst
	half
	part
	before
	after
	since
	between
	opens
	until
	and
	in
	on
	due
	of
	the
	comma
	dot
	habit
	owner
	past
	future
	question
	vague
	english
	notEnglish
	french
	onlyFrench
	other
	digits  // a whole number in figures
	numeric // figures with marks between them
)

// classNames is in the order of the constants.
const classNames = `named month weekday unit suffix count ordinal several tally last this next rolling
	ago agoFirst hence henceFirst half part before after since between opens until and in on due of the comma dot
	habit owner past future question vague english notEnglish french onlyFrench other`

type meaning struct {
	class class
	n     int
	unit  unit
}

type entry struct {
	meaning
	continues bool // a longer phrase begins with it
}

// A filter is a set of hashes that rarely has one that was not added.
type filter [1 << 12]uint64

// slot mixes the hash first, because FNV spreads short words poorly.
func slot(h uint64) (word, bit uint64) {
	h *= 0x9e3779b97f4a7c15
	return h >> 52, 1<<(h>>46%64) | 1<<(h>>40%64)
}

func (f *filter) add(h uint64) {
	word, bit := slot(h)
	f[word] |= bit
}

func (f *filter) has(h uint64) bool {
	word, bit := slot(h)
	return f[word]&bit == bit
}

//go:embed words.txt
var words string

// The lexicon maps the hash of a phrase to its meaning. The anchors hold one
// piece of every phrase around which a date can form.
var lexicon, anchors = load(words)

func load(words string) (map[uint64]entry, *filter) {
	tags := map[string]meaning{}
	for i, name := range strings.Fields(classNames) {
		tags[name] = meaning{class: 1 << i}
	}
	for i, name := range strings.Fields("days weeks weekends months seasons years") {
		tags[name] = meaning{unit: unit(i)}
	}
	lexicon, anchors := map[uint64]entry{}, new(filter)
	for line := range strings.Lines(words) {
		head, phrases, ok := strings.Cut(line, ":")
		if !ok || line[0] == '#' {
			continue
		}
		var m meaning
		for name := range strings.FieldsSeq(head) {
			tag, known := tags[name]
			if n, err := strconv.Atoi(name); err == nil {
				tag.n = n
			} else if !known {
				panic("dates: unknown tag in words.txt: " + name)
			}
			m.merge(tag)
		}
		for phrase := range strings.FieldsSeq(phrases) {
			anchor := define(lexicon, strings.ReplaceAll(phrase, "_", " "), m)
			if m.class&(named|monthName|weekday|unitName|suffix) != 0 {
				anchors.add(anchor)
			}
		}
	}
	return lexicon, anchors
}

// define adds m to the meaning of a phrase, and returns the hash of its longest piece.
func define(lexicon map[uint64]entry, phrase string, m meaning) (anchor uint64) {
	for i, h, longest := 0, uint64(hashSeed), 0; i < len(phrase); h *= hashPrime {
		start, end, alone := piece(phrase, i, hashSeed)
		if end-start >= longest {
			anchor, longest = alone, end-start
		}
		_, i, h = piece(phrase, i, h)
		e := lexicon[h]
		if i < len(phrase) {
			e.continues = true
		} else {
			e.merge(m)
		}
		lexicon[h] = e
	}
	return anchor
}

func (m *meaning) merge(o meaning) {
	m.class |= o.class
	m.unit = max(m.unit, o.unit)
	if o.n != 0 {
		m.n = o.n
	}
}

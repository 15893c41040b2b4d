package govern

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"hamr/internal/lang"
)

// value is a note's, read so that other words for it are known.
type value struct {
	kind   valueKind
	words  sentence
	amount *big.Rat
	unit   string
}

// valueKind says what a rival value would look like.
type valueKind int

const (
	opaque valueKind = iota // too long for a reply to be held to it
	amount                  // 12, $4.50, 70 kg
	code                    // B12, 14:30, 3 May, ann@example.org
	name                    // Lisbon, blue
)

func valueOf(text string) (v value) {
	const longest = 8 // tokens
	if len(text) > 200 || strings.ContainsAny(text, "\n{[") {
		return v
	}
	all := tokens(strings.TrimRight(text, ". "))
	v.words = slices.DeleteFunc(slices.Clone(all), func(t token) bool { return !t.isWord() || articles[t.word] && len(all) > 1 })
	var used int
	v.amount, v.unit, used = all.number()
	switch {
	case len(v.words) == 0 || len(v.words) > longest:
	case len(v.unit) == 1 && unicode.IsUpper(rune(all[0].raw[len(all[0].raw)-1])): // seat 14C
		v.kind = code
	case v.amount != nil && v.words.class() < 0 && (used == len(all) || used == len(all)-1 && all[used].isWord() || all.at(used) == "/" && len(all) == used+2):
		v.kind = amount
	case slices.ContainsFunc(v.words, coded):
		v.kind = code
	default:
		v.kind = name
	}
	return v
}

var (
	articles = lang.Set(`a an the`)
	// A number before one of these is not the whole value.
	relative = lang.Set(`more less fewer higher lower above below over under away short times to or per than from of better worse off`)
	units    = lang.Set(`points point coins pieces`)
	// Each is a class of words that exclude each other. Words that / joins mean the same.
	classes = [][]string{
		strings.Fields(`red orange yellow green blue purple/violet pink brown black white grey/gray teal turquoise silver gold`),
		strings.Fields(`monday/mon tuesday/tue wednesday/wed thursday/thu friday/fri saturday/sat sunday/sun`),
		strings.Fields(`january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sep/sept october/oct november/nov december/dec`),
		strings.Fields(`true/yes/on/enabled/active false/no/off/disabled/inactive`),
		strings.Fields(`open/opened/unlocked closed/shut/locked`),
		strings.Fields(`north south east west`),
		strings.Fields(`alive dead`),
		strings.Fields(`low medium high`),
		strings.Fields(`easy normal hard`),
		strings.Fields(`pending approved/accepted rejected/declined cancelled/canceled shipped delivered done/complete/completed/finished failed`),
	}
	// What is said of a value, and is none.
	remarks = lang.Set(`good bad great fine nice cool safe secure strong weak low high long short big small large full empty new old wrong right correct
		clear ready gone lost hidden unknown unset unclear blank missing here there near close far soon next key same yours mine ours private secret unique
		valid invalid perfect pretty lovely simple easy hard tight true false done set due up down out over off on back best better worse fun rare common
		popular familiar similar solid fair sweet cute bold sound enough intact accurate none null nil tbd n everything nothing something
		sharp dull slow quick loud quiet warm cold hot dry wet soft rough smooth clean thick thin wide narrow deep tall huge tiny vast rich poor cheap free
		late young fresh stale calm wild kind smart wise bright neat odd strange weird awesome fragile complex crisp plain raw ripe tough firm loose flat
		live worth less more much overdue ahead behind underway paramount vague brief modest robust superb sick ill well okay ok asleep awake able
		inaccurate incorrect insecure unsafe appropriate adequate separate private public broken chosen given taken written shown kept held made built sent`)
	derived  = regexp.MustCompile(`...(ed|ing|ble|ive|ous|ful|less|ly|ic|al|ant|ent|ary|y)$`)
	figure   = regexp.MustCompile(`^(-?)([$€£#]?)(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?(\pL*)$`)
	digits   = regexp.MustCompile(`\d+`)
	numerals = strings.Fields(`zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen`)
	tens     = strings.Fields(`twenty thirty forty fifty sixty seventy eighty ninety`)
	scales   = map[string]int64{"hundred": 100, "k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9}
)

func coded(t token) bool {
	return strings.ContainsAny(t.word, "0123456789@") || strings.Contains(t.word, "://")
}

func numeric(t token) bool {
	n, _, _ := sentence{t}.number()
	return n != nil
}

// number reads the one that a sentence starts with, in figures or words, and the word or sign that follows.
func (s sentence) number() (n *big.Rat, unit string, used int) {
	if m := figure.FindStringSubmatch(s.at(0)); m != nil {
		n, _ = new(big.Rat).SetString(m[1] + "0" + strings.TrimLeft(strings.ReplaceAll(m[3], ",", ""), "0") + m[4] + "e0")
		unit = m[5]
	} else if i := slices.Index(numerals, s.at(0)); i >= 0 {
		n = big.NewRat(int64(i), 1)
	} else if i := slices.Index(tens, s.at(0)); i >= 0 {
		if s.at(1) == "-" {
			used++
		}
		ones := slices.Index(numerals[:10], s.at(used+1))
		n = big.NewRat(int64(20+10*i+max(ones, 0)), 1)
		if ones > 0 {
			used++
		}
	}
	if n == nil {
		return nil, "", 0
	}
	used++
	if scales[unit] > 0 {
		n, unit = n.Mul(n, big.NewRat(scales[unit], 1)), ""
	}
	for ; scales[s.at(used)] > 0; used++ {
		n.Mul(n, big.NewRat(scales[s.at(used)], 1))
	}
	if unit == "" && !s.endsAt(used) || s.at(used) == "%" {
		unit = strings.Replace(s.at(used), "percent", "%", 1)
	}
	if s.at(used) == "%" {
		used++
	}
	return n, unit, used
}

// member returns a word's class and its place in that, or -1.
func member(word string) (class, place int) {
	for class, words := range classes {
		if place := slices.IndexFunc(words, func(same string) bool { return strings.Contains("/"+same+"/", "/"+word+"/") }); place >= 0 && word != "/" {
			return class, place
		}
	}
	return -1, -1
}

// class returns the first that any of the words has, or -1.
func (s sentence) class() int {
	for _, t := range s {
		if class, _ := member(t.word); class >= 0 && t.word != "gold" && t.word != "silver" {
			return class
		}
	}
	return -1
}

// phrase returns the words up to the end of a stated value.
func (s sentence) phrase() (words sentence) {
	for i, t := range s {
		joins := slices.Contains([]string{"-", "/", ","}, t.word) && i+1 < len(s) && (t.word != "," || coded(s[i+1]))
		if i > 0 && s.endsAt(i) && !joins && t.word != "at" {
			break
		}
		if t.isWord() && (!articles[t.word] || len(s) == 1) {
			words = append(words, t)
		}
	}
	return words
}

// agrees reports whether a statement in a sentence gives this value.
func (v value) agrees(said, whole sentence) bool {
	if n, _, _ := said.number(); v.kind == amount {
		return n != nil && n.Cmp(v.amount) == 0
	}
	// The value may come later, as in "is a lovely one: Lisbon", but not in "is Porto, not Lisbon".
	if i := slices.IndexFunc(said, func(t token) bool { return t.word == "not" }); i > 0 && !slices.ContainsFunc(v.words, func(t token) bool { return t.word == "not" }) {
		whole = said[:i]
	}
	has := func(words sentence) func(token) bool {
		return func(t token) bool {
			return slices.ContainsFunc(words, func(other token) bool { return alike(t, other) })
		}
	}
	all := func(words sentence, holds func(token) bool) bool {
		return len(words) > 0 && !slices.ContainsFunc(words, func(t token) bool { return !holds(t) })
	}
	if phrase := said.phrase(); !all(v.words, has(whole)) && !all(phrase, has(v.words)) {
		return v.kind == code && v.sameNumbers(phrase)
	}
	return true
}

func alike(a, b token) bool {
	class, place := member(a.word)
	otherClass, otherPlace := member(b.word)
	return a.word == b.word || class >= 0 && class == otherClass && place == otherPlace || lang.English.Stem(a.word) == lang.English.Stem(b.word)
}

// sameNumbers reports whether a date, a time or a number is written in another way, or in part.
func (v value) sameNumbers(said sentence) bool {
	numbers := func(words sentence) (all []string, letters bool) {
		for _, t := range words {
			for _, n := range digits.FindAllString(t.word, -1) {
				all = append(all, strings.TrimLeft(n, "0"))
			}
			if class, place := member(t.word); class == months {
				all = append(all, strconv.Itoa(place+1))
			}
			letters = letters || coded(t) && !calendar.MatchString(t.word)
		}
		return slices.DeleteFunc(all, func(n string) bool { return n == "" }), letters
	}
	ours, lettered := numbers(v.words)
	theirs, alsoLettered := numbers(said)
	if lettered || alsoLettered || len(theirs) == 0 {
		return squeezed(v.words) == squeezed(said)
	}
	if strings.Contains(squeezed(v.words)+squeezed(said), "pm") { // 15:00 is 3 pm
		for _, all := range [][]string{ours, theirs} {
			for i, n := range all {
				if hour, _ := strconv.Atoi(n); hour > 12 && hour < 24 {
					all[i] = strconv.Itoa(hour - 12)
				}
			}
		}
	}
	return within(theirs, ours) || within(ours, theirs) || squeezed(v.words) == squeezed(said)
}

const months = 2 // among the classes

var calendar = regexp.MustCompile(`^v?[\d:.,-]+(st|nd|rd|th|am|pm)?$`)

// within reports whether all of some numbers are among others, each for one.
func within(some, others []string) bool {
	others = slices.Clone(others)
	for _, n := range some {
		i := slices.Index(others, n)
		if i < 0 {
			return false
		}
		others = slices.Delete(others, i, i+1)
	}
	return true
}

func squeezed(words sentence) (all string) {
	for _, t := range words {
		all += strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return r
			}
			return -1
		}, t.word)
	}
	return all
}

// differs reports whether a statement that does not agree gives a value of this one's kind at all.
func (v value) differs(said statement) bool {
	s, phrase := said.value, said.value.phrase()
	if len(phrase) == 0 || !s[0].isWord() && s[0].word != "(" && s[0].word != "+" {
		return false
	}
	first := phrase[0]
	switch class, _ := member(first.word); v.kind {
	case amount:
		n, unit, used := s.number()
		if s.at(used) == unit {
			used++
		}
		ranged := (s.at(used) == "-" || s.at(used) == "–") && used+1 < len(s) && coded(s[used+1]) || slices.Contains([]string{"+", "×", "x"}, s.at(used))
		otherUnit := unit != v.unit && (unit == "%" || unit != "" && v.unit != "" && unit[0] != v.unit[0]) || unit != "" && !coded(s[0]) && !units[unit] && !s.endsAt(used)
		return n != nil && !ranged && !otherUnit && !relative[unit] && !relative[s.at(used)] && (unit == "" || s.endsAt(used) || s.at(used) == "old") &&
			!slices.Contains([]string{"digits", "characters", "letters"}, unit)
	case code:
		dated := v.words.class() == months || len(digits.FindAllString(v.words[0].word, -1)) == 3
		return len(phrase) <= len(v.words)+3 && (coded(first) || class >= 0 && class <= months && slices.ContainsFunc(phrase, coded)) &&
			!slices.ContainsFunc(phrase, func(t token) bool { return !coded(t) && spans[t.word] }) && (dated || phrase.class() != months)
	case name:
		if own, _ := member(v.words[len(v.words)-1].word); own >= 0 && len(v.words) <= 2 && len(phrase) <= 2 {
			if last, _ := member(phrase[len(phrase)-1].word); last == own {
				return true
			}
		}
		if len(phrase) > len(v.words)+2 || remarks[first.word] && len(phrase) == 1 || lang.English.IsCommon(first.word) || coded(first) {
			return false
		}
		capital := func(t token) bool { return unicode.IsUpper([]rune(t.raw)[0]) }
		proper := capital(first) && capital(phrase[len(phrase)-1])
		if said.label { // which any heading or list has
			return len(phrase) <= len(v.words) && capital(first) == capital(v.words[0]) && len(s) == len(phrase) && !derived.MatchString(first.word)
		}
		bare := len(phrase) <= len(v.words) && len(v.words) <= 2 && !capital(v.words[0]) && v.words.class() < 0 && !articles[s[0].word] &&
			!slices.ContainsFunc(phrase, func(t token) bool { return derived.MatchString(t.word) || remarks[t.word] })
		return first.marked || proper || bare
	}
	return false
}

// A number of these measures a value, and is none.
var spans = lang.Set(`second seconds minute minutes hour hours day days week weeks month months year years digits characters letters`)

package govern

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// A statement is a note's key and a value, joined as in "your hp is now 9", "HP: 9" or "you have 9 hp".
// A false correction misleads the model, so all that is less plain is passed over.

// token is a word, a number or a mark.
type token struct {
	raw, word string // word is in lower case
	marked    bool   // it is in quotation marks, bold or backticks
}

// sentence has no mark at its end.
type sentence []token

// text is the sentences of a reply that assert something.
type text []sentence

const (
	replyReach = 32 << 10 // bytes
	longReply  = 12       // sentences
)

var (
	fenced      = regexp.MustCompile("(?s)```.*?(```|$)")
	sentenceEnd = regexp.MustCompile(`[.!?…]+["”'’*)]*(\s+|$)|\n+|[。！？]`)
	pieces      = regexp.MustCompile(`[\w.+-]+@[\w.-]*\w|\w+://[^\s"'` + "`" + `*)]*[\w/]|\B[-−$€£#]{1,2}\d+(?:[.,:]\d+)*\pL*|[\pL\pN]*\pN(?:[-.:,]\pN[\pL\pN]*)+|\pL+(?:-\pL*\pN[\pL\pN]*)+|[\pL\pN]+|['’](?:s|re|ve|m|ll|d|t)\b|\*\*|[-=]>|[=!<>]=|\S`)
	camel       = regexp.MustCompile(`(\p{Ll}{2})(\p{Lu}\p{Ll})`) // doorCode, but not WiFi
)

// read leaves out code, questions, and the last sentence of a reply that was cut off.
func read(reply string, partial bool) (t text) {
	reply = fenced.ReplaceAllString(lang.Clip(reply, replyReach), "\n")
	for reply != "" {
		end := sentenceEnd.FindStringIndex(reply)
		if end == nil && partial {
			break
		}
		if end == nil {
			end = []int{len(reply), len(reply)}
		}
		s := tokens(reply[:end[0]])
		if strings.ContainsAny(reply[end[0]:end[1]], "?？") { // "Your hp is 9, so what now?" still asserts its start
			s = s[:max(0, slices.IndexFunc(s, func(t token) bool { return !t.isWord() && strings.ContainsAny(t.word, ",;—–") }))]
		}
		t, reply = append(t, s), reply[end[1]:]
	}
	return t
}

func tokens(s string) (all sentence) {
	marked := false
	for _, raw := range pieces.FindAllString(camel.ReplaceAllString(s, "$1 $2"), -1) {
		switch raw {
		case "**", "`", `"`, "“", "”":
			marked = !marked
		case "*", "_", "'", "‘", "’":
		default:
			all = append(all, token{raw, strings.ReplaceAll(lang.Fold(raw), "−", "-"), marked})
		}
	}
	return all
}

func (t token) isWord() bool {
	return strings.ContainsFunc(t.word, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// at returns the word at a position, and none outside the sentence.
func (s sentence) at(i int) string {
	if i < 0 || i >= len(s) {
		return ""
	}
	return s[i].word
}

// endsAt reports whether a phrase ends before a position.
func (s sentence) endsAt(i int) bool { return i >= len(s) || !s[i].isWord() || sequels[s[i].word] }

var (
	// After one of these, the rest of a sentence is supposed, denied, wished or reported.
	hedges = lang.Set(`if unless when whenever once until till whether suppose supposing assume assuming imagine pretend say example instance e.g eg
		would 'd could might may should must ensure sure check verify confirm not never 't said thought claimed hope wish want need provided otherwise
		earlier previously originally initially yesterday before usually typically generally often normally sometimes default`)
	// So is all of it, with one of these anywhere.
	conditions = lang.Set(`if unless whenever usually typically generally normally`)
	// In a long reply, "Date: 5 May" is a field of some plan or listing.
	fields = lang.Set(`date time day total price cost address phone email name title location size type status`)
	owners = lang.Set(`your my our`)
	// What may stand between the start of a phrase and a key, without making it another thing's.
	lead = lang.Set(`the current currently present new updated stored saved recorded exact correct actual remaining total own note key variable favourite favorite`)
	// What may stand before such a phrase.
	openers = lang.Set(`and but so that now since because as then also yes well okay ok remember think believe see shows says know though while`)
	links   = lang.Set(`is 's are = : == equals equal remains remain stays stands sits reads becomes became -> => → be was`)
	// These link a key to a value with "to" or "at".
	moves   = lang.Set(`set dropped drops drop fell falls fallen rose rises risen went goes gone increased increases decreased decreases reduced restored changed updated moved scheduled equal down up back`)
	adverbs = lang.Set(`now currently still exactly actually presently just only already today indeed really definitely has have been right value level count balance total number`)
	fillers = lang.Set(`at on in to of called named for`)
	// A number before a key is its value after one of these.
	holding = lang.Set(`have has 've got at with`)
	sequels = lang.Set(`and but so which as now right today currently at left remaining remain out though because since after for in on according`)
)

// misstates reports whether a text gives a note's key a value that is none of the right ones.
func (t text) misstates(n *memory.Note, right []string) bool {
	key := slices.DeleteFunc(tokens(n.Key), func(t token) bool { return !t.isWord() })
	if len(key) == 0 || memory.Everyday(memory.NoteWords(n.Key)) {
		return false
	}
	var values []value
	for _, text := range right {
		values = append(values, valueOf(text))
	}
	stored, wrong, labels := valueOf(n.Value), false, map[string]bool{}
	form := len(t) > longReply && len(key) == 1 && fields[key[0].word]
	for _, s := range t {
		for _, said := range s.statements(key, lang.Fold(n.Namespace), stored.kind) {
			if slices.ContainsFunc(values, func(v value) bool { return v.agrees(said.value, s) }) {
				wrong = false // the last word counts: a story may tell how it came to be
			} else if stored.differs(said) && (!said.label || !form) {
				wrong = true
				if said.label {
					labels[said.value[0].word] = true
				}
			}
		}
	}
	return wrong && len(labels) < 2 // else it is a list of other things
}

// statement is what a sentence says that a key is.
type statement struct {
	value sentence // from its start to the sentence's end
	label bool     // as in "Key: value"
	owned bool     // as in "your key"
}

func (s sentence) statements(key sentence, namespace string, kind valueKind) (found []statement) {
	for start := range s {
		if hedges[s[start].word] && s[start].word != key[0].word {
			break
		}
		end := s.names(start, key)
		if end < 0 || slices.ContainsFunc(s[end:], func(t token) bool { return conditions[t.word] }) {
			continue
		}
		owned, plain := s.subject(start, namespace)
		if s.at(start-1) == "(" && s.at(end) == ")" { // "your health points (HP)": as many words as it has letters spell it out
			owned, plain = s.subject(max(0, start-1-len(s[start].word)), namespace)
			end++
		}
		if kind == name && s.at(start-1) == "my" { // the model speaks of itself
			continue
		}
		if at, label := s.linked(end, owned); plain && at > 0 {
			found = append(found, statement{s[at:], label && !owned, owned})
		} else if at := s.counting(start, end); kind == amount && at >= 0 {
			found = append(found, statement{value: s[at:start]})
		} else if kind != name && s.placed(start) && end < len(s) {
			found = append(found, statement{value: s[end:]})
		} else if at := s.inverted(start, end); at >= 0 {
			found = append(found, statement{value: s[at : start-2], owned: true})
		}
	}
	return found
}

// names returns the end of a key that starts at a position, or -1.
func (s sentence) names(i int, key sentence) int {
	for k, word := range key {
		if k > 0 && slices.Contains([]string{"-", ".", "/", "'s"}, s.at(i)) {
			i++
		}
		if s.at(i) != word.word {
			return -1
		}
		i++
	}
	return i
}

// subject reports whether the key at a position is the speakers' own, and whether it is at least nobody else's.
func (s sentence) subject(start int, namespace string) (owned, plain bool) {
	i := start - 1
	if slices.Contains([]string{"/", "'s", "."}, s.at(i)) && s.at(i-1) == namespace {
		i--
	}
	for lead[s.at(i)] || s.at(i) == namespace || (s.at(i) == "of" || s.at(i) == "for") && s.at(i-1) == "value" || s.at(i) == "value" {
		i--
	}
	if owners[s.at(i)] { // but not "the length of your name"
		return true, s.at(i-1) != "of"
	}
	switch s.at(i) {
	case "/", ".": // another namespace's, or a field in code
		return false, false
	case "-", "(": // as in "max-hp" and "run(port=80)", but not a list's item
		return false, i == 0 || !s[i-1].isWord() || coded(s[i-1])
	}
	return false, i < 0 || openers[s[i].word] || !s[i].isWord()
}

// linked returns where the value starts that follows a key's end, or 0, and whether only a mark stands between them.
func (s sentence) linked(i int, owned bool) (at int, label bool) {
	linked, moved := false, false
	for label = true; i < len(s); i++ {
		switch word := s[i].word; {
		case word == "be" && s.at(i-1) != "to", word == "was" && !moves[s.at(i+1)], word == "'s" && !owned:
			return 0, false
		case links[word]:
			linked = true
		case moves[word]:
			moved = true
		case fillers[word] && (word != "of" || owned && !linked) && (word != "for" && word != "to" || moved) && (linked || moved || word == "of"):
			linked, moved = true, false
		case adverbs[word]:
		case linked && !moved:
			return i, label
		default:
			return 0, false
		}
		label = label && !s[i].isWord()
	}
	return 0, false
}

// counting returns where the number starts in "you have 9 hp" or "9 hp left", or -1.
func (s sentence) counting(start, end int) int {
	at := start
	for at > 0 && (numeric(s[at-1]) || at < start && slices.Contains([]string{"/", "-"}, s[at-1].word) && numeric(s[max(0, at-2)])) {
		at--
	}
	if units[s.at(end)] {
		end++
	}
	if at == start || !s.endsAt(end) {
		return -1
	}
	i, held := at-1, false
	for ; holding[s.at(i)] || adverbs[s.at(i)] || slices.Contains([]string{"down", "up", "back", "to", "are", "'re", "am", "'m", "left", "a", "of", "sitting"}, s.at(i)); i-- {
		held = held || s.at(i) != "to" && s.at(i) != "a" && s.at(i) != "of"
	}
	left := s.at(end) == "left" || s.at(end) == "remaining"
	if held && slices.Contains([]string{"you", "i", "we"}, s.at(i)) || left && i < 0 || s.at(at-1) == "your" && left {
		return at
	}
	return -1
}

// placed reports whether a key follows "you are at", as a level or a room does before its number.
func (s sentence) placed(start int) bool {
	i := start - 1
	for adverbs[s.at(i)] || s.at(i) == "at" || s.at(i) == "in" || s.at(i) == "on" {
		i--
	}
	return (s.at(i) == "are" || s.at(i) == "'re") && (s.at(i-1) == "you" || s.at(i-1) == "we")
}

// inverted returns where the value starts in "Lisbon is your city", or -1.
func (s sentence) inverted(start, end int) int {
	if start == 3 && s.at(1) == "is" && owners[s.at(2)] && s.endsAt(end) && !lang.English.IsCommon(s.at(0)) && s.at(0) != "here" {
		return 0
	}
	return -1
}

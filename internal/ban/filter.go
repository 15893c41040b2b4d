package ban

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"hamr/internal/memory"
)

// mark stands for the rest of a sentence whose start the client has already.
const mark = "…"

// Filter passes a text on without its bans. It matches against the text that it
// keeps, not the text that it is given, so no cut can join two halves into a match.
type Filter struct {
	// Retry, if set, is asked at a match whether the model is to go on from Prefill. If so, the rest of
	// that piece is put aside, and Add takes the model's next reply, unless GiveUp is called.
	Retry func() bool
	// Matched, if set, hears of every match.
	Matched func(rule memory.Rule, retried bool)

	set     *Set
	text    []byte  // the client's own prefill, then what is released, then what is held
	given   int     // where the first of those ends
	states  []state // at the end of what is released, and after each character that is held
	echo    string  // the client's prefill, which the upstream has repeated
	seam    *seam   // nil unless a reply to a prefill is about to begin
	cut     cut     // the latest
	retried bool
	dropped []byte // of a sentence that is being cut; nil if none is
	gap     bool   // the white space after that sentence, or after a seam, is going by
}

// cut is a sentence with a match.
type cut struct {
	start      int
	seen, rest string // up to the match's end, and after it
}

// Filter returns one for a text that goes on from the client's prefill, which may be empty.
func (s *Set) Filter(prefill string) *Filter {
	at := state{last: edge}
	prefill = strings.ToValidUTF8(prefill, "\ufffd")
	for _, r := range prefill {
		at = s.step(at, r, utf8.RuneLen(r))
	}
	at.seam = true
	// A match that is all the client's own is not the reply's.
	at.threads = slices.DeleteFunc(at.threads, func(t thread) bool { return s.matchBefore(state{last: at.last, threads: []thread{t}}, edge) != nil })
	f := &Filter{set: s, text: []byte(prefill), given: len(prefill), states: []state{at}}
	if prefill != "" {
		f.seam = &seam{prefill: prefill, theirs: true}
	}
	return f
}

// Add takes the next piece of the text.
func (f *Filter) Add(piece string) {
	if f.seam != nil {
		piece = f.cross(piece, false)
	}
	f.add(piece, f.Retry)
}

func (f *Filter) add(piece string, retry func() bool) {
	for piece != "" {
		r, size := utf8.DecodeRuneInString(piece)
		if f.skips(r) {
			piece = piece[size:]
			continue
		}
		match := f.set.matchBefore(f.head(), r)
		if match == nil || len(f.states) == 1 { // what is released cannot be cut, so the character goes
			f.push(r)
			piece = piece[size:]
		}
		if match == nil {
			match = f.set.matchBefore(f.head())
		}
		if match != nil && f.breach(match, piece, retry) {
			return
		}
	}
}

func (f *Filter) head() state { return f.states[len(f.states)-1] }

func (f *Filter) push(r rune) {
	f.text, f.states = utf8.AppendRune(f.text, r), append(f.states, f.set.step(f.head(), r, utf8.RuneLen(r)))
}

// index returns that of the last state at or before an offset, or else 0.
func (f *Filter) index(offset int) int {
	after, _ := slices.BinarySearchFunc(f.states, offset+1, func(s state, offset int) int { return s.at - offset })
	return max(after-1, 0)
}

// rewind drops what is held from an offset on.
func (f *Filter) rewind(offset int) {
	f.states = f.states[:f.index(offset)+1]
	f.text = f.text[:f.head().at]
}

// breach deals with a match, and reports whether the model is to try again.
func (f *Filter) breach(match *thread, rest string, retry func() bool) bool {
	start := sentenceStart(f.text, match.start)
	f.cut = cut{start, string(f.text[start:]), rest}
	again := retry != nil && retry()
	if f.Matched != nil {
		f.Matched(match.rule, again)
	}
	if !again {
		f.drop()
		return false
	}
	if !f.retried { // at first only the word goes; a model that insists loses the sentence that led it there
		start += len(strings.TrimRightFunc(string(f.text[start:match.start]), unicode.IsLetter))
	}
	f.rewind(start)
	f.retried, f.seam = true, &seam{prefill: f.Prefill()}
	return true
}

// Prefill returns the clean text so far. It has no space at its end, since that belongs to a model's next token.
func (f *Filter) Prefill() string { return strings.TrimRight(string(f.text), " ") }

// GiveUp cuts the sentence that was to be retried, and goes on with what was put aside.
func (f *Filter) GiveUp() {
	f.seam = nil
	f.drop()
	f.add(f.cut.rest, nil)
}

// drop begins to cut a sentence.
func (f *Filter) drop() {
	f.rewind(f.cut.start)
	f.breakOff()
	f.dropped = []byte(f.cut.seen)
}

// breakOff ends the text, with a mark if some of the cut sentence is in it.
func (f *Filter) breakOff() {
	broken := strings.TrimSpace(string(f.text[min(f.cut.start, len(f.text)):])) != ""
	f.trim()
	if broken {
		f.offer(mark)
	}
}

// trim drops the spaces that are held at the end of a line's text.
func (f *Filter) trim() {
	if !f.lineIsBlank() {
		f.rewind(len(bytes.TrimRight(f.text, " ")))
	}
}

func (f *Filter) lineIsBlank() bool {
	text := bytes.TrimRight(f.text, " \t")
	return len(text) == 0 || text[len(text)-1] == '\n'
}

// offer adds a character of hamr's own, unless that would make a match.
func (f *Filter) offer(character string) {
	r, _ := utf8.DecodeRuneInString(character)
	before := f.head()
	f.push(r)
	if f.set.matchBefore(before, r) != nil || f.set.risk(f.head()) != nil {
		f.rewind(before.at)
	}
}

// skips reports whether a character belongs to a sentence that is being cut, or doubles the space before it.
func (f *Filter) skips(r rune) bool {
	if f.dropped != nil && !endsSentence(f.dropped, r) {
		f.dropped = utf8.AppendRune(f.dropped, r)
		return true
	}
	if f.dropped != nil {
		f.dropped, f.gap = nil, true
	}
	f.gap = f.gap && unicode.IsSpace(r) && (f.lineIsBlank() || r != '\n' && unicode.IsSpace(f.head().last))
	return f.gap
}

// Release returns the text that can no longer become a match, and any that has waited for maxHeld characters.
func (f *Filter) Release() string {
	last := len(f.states) - 1
	i := f.index(f.head().since())
	for i > 0 && f.set.risk(f.states[i]) != nil {
		i = f.index(f.states[i].since())
	}
	for i = max(i, last-maxHeld); i > 0; i++ {
		match := f.set.risk(f.states[i])
		if match == nil {
			break
		}
		if i == last { // wherever the text were to stop, it would be a match
			f.breach(match, "", nil)
			return f.Release()
		}
	}
	return f.release(i)
}

func (f *Filter) release(i int) string {
	text := f.echo + string(f.text[f.states[0].at:f.states[i].at])
	f.echo, f.states = "", f.states[i:]
	return text
}

// Flush ends the text, and returns the rest of it. Another part of the same text may follow.
func (f *Filter) Flush() string {
	if f.seam != nil {
		f.add(f.cross("", true), nil)
	}
	for len(f.states) > 1 {
		match := f.set.matchBefore(f.head(), edge)
		if match == nil {
			break
		}
		f.breach(match, "", nil)
	}
	if f.cut.seen != "" && len(f.text) == f.given { // clients take an empty reply for a failure
		f.offer(mark)
	}
	text := f.release(len(f.states) - 1)
	f.dropped, f.gap, f.states[0].seam = nil, false, true
	return text
}

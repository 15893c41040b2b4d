package syntax

import (
	"regexp"
	"strings"
	"unicode"

	"hamr/internal/lang"
)

// Sign opens each paragraph of an answer, which is one line and perhaps a list.
// So an answer is known in any history, with no record of it.
const Sign = "[hamr] "

// How the answers begin that switch memory, for a history that has lost the command.
const (
	NowOff  = "Memory is off in this conversation"
	OnAgain = "Memory is on again"
)

// The kinds of Ref.
const (
	Question = "question"
	Fact     = "fact"
	Note     = "note"
	Rule     = "rule"
)

// Ref names what an answer asks or has made, as "KIND ID". The answer ends with it, in parentheses.
type Ref string

// NewRef returns the reference to a thing of a kind.
func NewRef(kind, id string) Ref { return Ref(kind + " " + id) }

// Of returns the id, if the reference is of this kind.
func (r Ref) Of(kind string) (id string, is bool) { return strings.CutPrefix(string(r), kind+" ") }

// Answer is what a history tells of one of hamr's answers.
type Answer struct {
	Switch string // Off, On or empty
	Ref    Ref
}

var (
	// A client may put a character's name before a reply, or escape its brackets.
	signed    = regexp.MustCompile(`^\s*(?:\[[^\]\n]*\d[^\]\n]*\]\s*)?(?:[^\n:]{1,60}:\s*)??\\?\[hamr\\?\] `)
	reference = regexp.MustCompile(`\(((?:` + Question + `|` + Fact + `|` + Note + `|` + Rule + `) [a-z0-9]{1,32})\)\s*$`)
	quoted    = regexp.MustCompile(`(?m)\[hamr\] .*(?:\n- .*|\n+\[hamr\] .*)*|(^[ \t]*(?:[\pL ]{1,30}: *)?"*)` + address + `.*`)
)

// ParseAnswer reads a reply that is signed as hamr's. A model could have written it too.
func ParseAnswer(reply string) (a Answer, is bool) {
	if !strings.Contains(head(reply), "[hamr") {
		return a, false
	}
	sign := signed.FindString(head(reply))
	switch text := reply[len(sign):]; {
	case sign == "":
		return a, false
	case strings.HasPrefix(text, NowOff):
		a.Switch = Off
	case strings.HasPrefix(text, OnAgain):
		a.Switch = On
	}
	if found := reference.FindStringSubmatch(reply); found != nil {
		a.Ref = Ref(found[1])
	}
	return a, true
}

// Unquote puts "…" in the place of the commands and answers in a text that quotes a chat.
func Unquote(text string) string { return quoted.ReplaceAllString(text, "${1}…") }

// Not every client reads code spans, and a few act on tags wherever they are.
var inert = strings.NewReplacer("`", "'", "<", "‹", ">", "›", "[", "⟦", "]", "⟧", "{{", "{ {")

// Quote returns a short line of stored text, which stays text in a terminal and in Markdown.
func Quote(text string) string { return QuoteUpTo(text, 160) }

// QuoteUpTo is Quote for a line of up to so many bytes.
func QuoteUpTo(text string, most int) string {
	short := lang.Clip(text, most)
	if len(short) < len(text) {
		short += "…"
	}
	words := strings.FieldsFunc(short, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control)
	})
	return "`" + inert.Replace(strings.Join(words, " ")) + "`"
}

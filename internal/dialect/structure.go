package dialect

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"hamr/internal/ban"
	"hamr/internal/memory"
)

// structure is the sieve of structured output and of a call's arguments. A cut
// could break their syntax and an escape could hide a match, so it holds them until they are whole.
type structure struct {
	bans    *ban.Set
	matched func(rule memory.Rule, retried bool)
	call    bool
	request string // the keys that it has are the client's own
	held    []byte
	nesting scanner
	sent    string // of a value that is not whole
}

func (s *structure) Add(piece string) {
	for _, c := range []byte(piece) {
		s.nesting.step(c)
	}
	s.held = append(s.held, piece...)
}

func (s *structure) Release() string {
	if s.nesting != (scanner{}) || !bytes.HasPrefix(bytes.TrimSpace(s.held), []byte("{")) || !IsObject(string(s.held)) {
		return ""
	}
	return s.Flush()
}

// The keys of objects end in a colon.
var keyOrValue = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?:\s*:)?|-?\d[\d.eE+-]*`)

func (s *structure) Flush() string {
	text, broken := string(s.held), false
	s.held = nil
	cut := func(before, text string) string {
		f := s.bans.Filter(before)
		f.Matched = func(rule memory.Rule, _ bool) {
			s.matched(rule, false)
			broken = true
		}
		f.Add(before + text)
		return strings.TrimPrefix(f.Flush(), before)
	}
	if CheckNesting([]byte(text)) != nil || !gjson.Valid(text) || s.sent != "" {
		text = cut(s.sent, text)
		s.sent += text
	} else {
		text = keyOrValue.ReplaceAllStringFunc(text, func(raw string) string {
			value := gjson.Parse(raw)
			colon := raw[len(value.Raw):]
			if colon != "" && strings.Contains(s.request, value.Raw+":") {
				return raw
			}
			switch clean := cut("", value.String()); {
			case clean == value.String():
				return raw
			case value.Type == gjson.String:
				return quote(clean) + colon
			}
			return "null"
		})
	}
	if broken && s.call { // with a part cut out, a command or a path would mean something else
		return "{}"
	}
	return text
}

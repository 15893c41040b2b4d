// Package secrets takes passwords, keys and tokens out of text, by gitleaks'
// rules and some of its own for the way people chat.
package secrets

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	mark = "[secret]"
	// A rule sees only the bytes around its keywords, since Go's regular
	// expressions manage few megabytes a second.
	behind, ahead = 80, 512
	maxToken      = 16 << 10
	maxPasses     = 4
)

// rule finds one kind of secret.
type rule struct {
	keywords []string // lower case, two bytes or more; a match contains one
	pattern  func() *regexp.Regexp
	group    int  // of the secret; if 0, the first that matched, or else the whole match
	ahead    int  // bytes to see after a keyword, if more than usual
	opaque   bool // run only near a word that could be a token
	accept   func(found) bool
}

// found is a match of a rule.
type found struct{ secret, match, around string }

type span struct{ start, end int }

type keyword struct {
	text string
	rule *rule
}

// keywords lists every rule's keywords under the hash of their first two bytes.
var keywords = sync.OnceValue(func() *[4096][]keyword {
	var table [4096][]keyword
	for _, r := range append(ownRules(), gitleaksRules()...) {
		for _, k := range r.keywords {
			h := hash(k[0], k[1])
			table[h] = append(table[h], keyword{k, r})
		}
	}
	return &table
})

// hash ignores the case of letters.
func hash(a, b byte) int { return (int(a|0x20)*61 + int(b|0x20)) & 4095 }

// Redact replaces each secret in text with "[secret]". It is idempotent, linear
// in the length of text, and safe for concurrent use.
func Redact(text string) string {
	// Taking out one secret can bring another within reach of its keyword.
	for range maxPasses {
		spans := scan(text)
		if len(spans) == 0 {
			break
		}
		slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
		var out strings.Builder
		done := 0
		for i, s := range spans {
			if i == 0 || s.start > done {
				out.WriteString(text[done:s.start])
				out.WriteString(mark)
			}
			done = max(done, s.end)
		}
		text = out.String() + text[done:]
	}
	return text
}

// In returns the secrets in text that are long enough to be known when they are repeated alone.
func In(text string) (found []string) {
	const most = 32
	for _, s := range scan(text) {
		if s.end-s.start >= 6 && len(found) < most {
			found = append(found, strings.Clone(text[s.start:s.end]))
		}
	}
	return found
}

// RedactAlso is Redact for a text that may repeat known secrets without the words that gave them away.
func RedactAlso(text string, known []string) string {
	text = Redact(text)
	for _, secret := range known {
		// "postgres" and "password" are passwords too, and ordinary words elsewhere.
		if strings.ContainsFunc(secret, func(r rune) bool { return r < 'a' || r > 'z' }) {
			text = strings.ReplaceAll(text, secret, mark)
		}
	}
	return text
}

// scan runs each rule on the stretches around its keywords, joined where they overlap.
func scan(text string) (spans []span) {
	table, open := keywords(), map[*rule]span{}
	for i := 0; i+1 < len(text); i++ {
		for _, k := range table[hash(text[i], text[i+1])] {
			end := i + len(k.text)
			if end > len(text) || text[end-1]|0x20 != k.text[len(k.text)-1]|0x20 || !strings.EqualFold(text[i:end], k.text) {
				continue
			}
			w, ok := open[k.rule]
			if !ok || i-behind > w.end {
				spans = k.rule.find(spans, text, w)
				w.start = max(i-behind, 0)
			}
			w.end = i + min(cmp.Or(k.rule.ahead, ahead), len(text)-i)
			open[k.rule] = w
		}
	}
	for r, w := range open {
		spans = r.find(spans, text, w)
	}
	return spans
}

// find appends the secrets in one stretch of text.
func (r *rule) find(spans []span, text string, w span) []span {
	part := text[w.start:w.end]
	if part == "" || r.opaque && !hasOpaqueWord(part) {
		return spans
	}
	for _, m := range r.pattern().FindAllStringSubmatchIndex(part, -1) {
		g := r.group
		for i := 1; g == 0 && 2*i < len(m); i++ {
			if m[2*i] < m[2*i+1] {
				g = i
			}
		}
		start, end := m[2*g], m[2*g+1]
		if start == end {
			continue
		}
		f := found{part[start:end], part[m[0]:m[1]], part[max(m[0]-behind, 0):min(m[1]+behind, len(part))]}
		if strings.Contains(f.secret, mark[:len(mark)-1]) || r.accept != nil && !r.accept(f) {
			continue
		}
		s := span{w.start + start, w.start + end}
		for end == len(part) && s.end < min(len(text), w.end+maxToken) && inToken(text[s.end]) { // it runs on past the stretch
			s.end++
		}
		spans = append(spans, s)
	}
	return spans
}

func inToken(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("_-+/=.", c) >= 0
}

// hasOpaqueWord looks for 8 token characters with a digit, or 20 without.
// Prose that merely says "key" or "access" has none.
func hasOpaqueWord(text string) bool {
	n, digit := 0, false
	for _, c := range []byte(text) {
		if !inToken(c) {
			n, digit = 0, false
			continue
		}
		n, digit = n+1, digit || '0' <= c && c <= '9'
		if n >= 20 || n >= 8 && digit {
			return true
		}
	}
	return false
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

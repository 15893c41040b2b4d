package archive

import (
	"regexp"
	"strings"
	"unicode"

	"hamr/internal/lang"
)

// What follows keeps a memory's words from acting as Markdown, or on a terminal.

// plain has one kind of line break, and no other controls.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r' || r == '\u2028' || r == '\u2029':
			return '\n'
		case acts(r):
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

var (
	markup = regexp.MustCompile("[\\\\`*\\[\\]<>&~|#]|\\b_|_\\b|^[-+=]")
	listed = regexp.MustCompile(`^(\d+)([.)](?: |$))`)
)

// inline returns text as words on one line, in which nothing is markup.
func inline(text string) string {
	return listed.ReplaceAllString(markup.ReplaceAllString(lang.OneLine(plain(text)), `\$0`), `$1\$2`)
}

var (
	// A heading, or the line under one, with any marks of quotes and lists before it.
	heading = regexp.MustCompile(`^([\s>]*(?:(?:[-+*]|\d+[.)])\s[\s>]*)*)(#|=+\s*$|-+\s*$)`)
	// HTML, an image that a viewer would fetch, or the definition of a link, which holds in the whole file.
	reaching = regexp.MustCompile(`\\*(?:<[A-Za-z/!?]|!\[|\]:)`)
	fence    = regexp.MustCompile("^(?:```+|~~~+)")
)

// quoted returns text as a block quote, which no mark in it can leave. Lists, emphasis and fenced code are kept.
func quoted(text string) string {
	var out []string
	var open string // the fence that the line is within
	for line := range strings.SplitSeq(strings.TrimSpace(plain(text)), "\n") {
		bare := strings.TrimLeft(line, " \t")
		switch mark := fence.FindString(bare); {
		case open != "" && strings.HasPrefix(mark, open) && strings.TrimSpace(bare) == mark:
			line, open = mark, ""
		case open != "":
		case mark != "" && !strings.Contains(bare[len(mark):], "`"):
			line, open = bare, mark // at the margin it is a fence, whatever came before
		case strings.ContainsAny(line, "<!]#=-`~"): // spares most lines the patterns
			line = heading.ReplaceAllString(reaching.ReplaceAllStringFunc(line, disarm), `$1\$2`)
			line = innerFence.ReplaceAllString(line, `\$0`)
		}
		out = append(out, strings.TrimRight("> "+line, " "))
	}
	return strings.Join(out, "\n")
}

// innerFence could open code within a list, where the next fence would be taken amiss.
var innerFence = regexp.MustCompile("```|~~~")

// disarm escapes the mark in a match of reaching, and the backslashes before it.
func disarm(match string) string {
	mark := strings.TrimLeft(match, `\`)
	slashes := strings.Repeat(`\\`, len(match)-len(mark))
	if mark[0] == '<' {
		return slashes + `\` + mark
	}
	return slashes + mark[:1] + `\` + mark[1:]
}

// acts reports whether a character is a control, other than a line break or a tab.
func acts(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

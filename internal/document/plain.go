package document

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"hamr/internal/lang"
)

var (
	blankLines = regexp.MustCompile(`\n\s*\n`)
	rule       = regexp.MustCompile(`^(={3,}|-{3,}|~{3,}|\*{3,})$`)
	hashes     = regexp.MustCompile(`^(#{1,6}) +(\S.*)`)
	numbered   = regexp.MustCompile(`^(\d{1,2}(?:\.\d{1,2})*)\.? +\p{Lu}`)
	item       = regexp.MustCompile(`^([-*•◦▪–]|\(?(\d{1,3}|[a-z])[.)]) `)
)

// The levels of headings in plain text. Those that are marked as such are above those that are guessed.
const (
	levelUnderlined = 1
	levelCapitals   = 7
	levelNumbered   = 8
	levelAlone      = 20
)

// readPlain takes for a heading a line that is underlined or marked with #, or a
// short one that opens a paragraph in capitals, or stands alone above one.
func (o *outline) readPlain(text string) {
	paragraphs := blankLines.Split(strings.TrimSpace(text), -1)
	prose := slices.ContainsFunc(paragraphs, func(p string) bool { return !headlike(strings.TrimSpace(p)) }) // and not a list alone
	for i, paragraph := range paragraphs {
		lines := strings.Split(paragraph, "\n")
		for j := range lines {
			lines[j] = strings.TrimSpace(lines[j])
		}
		if len(lines) > 1 && rule.MatchString(lines[0]) {
			lines = lines[1:]
		}
		first, level := lines[0], 0
		next := ""
		if i+1 < len(paragraphs) {
			next = strings.TrimSpace(paragraphs[i+1])
		}
		follows := next != "" && (!headlike(next) || i == 0 && prose || numbered.MatchString(first) && numbered.MatchString(next))
		switch marked, number := hashes.FindStringSubmatch(first), numbered.FindStringSubmatch(first); {
		case marked != nil:
			first, level = marked[2], len(marked[1])
		case len(lines) > 1 && rule.MatchString(lines[1]):
			level, lines = levelUnderlined+strings.IndexByte("=-~*", lines[1][0]), lines[1:]
		case !headlike(first) || len(lines) == 1 && !follows:
		case number != nil && len(lines) == 1:
			level = levelNumbered + strings.Count(number[1], ".")
		case capitals(first) && (len(lines) == 1 || !capitals(lines[1])):
			level = levelCapitals
		case len(lines) == 1:
			level = levelAlone
		}
		if opening, _, _ := strings.Cut(next, "\n"); level >= levelCapitals && i == 0 && headlike(strings.TrimSpace(opening)) && !numbered.MatchString(first) {
			level = levelUnderlined // a title
		}
		if level > 0 {
			o.heading(level, first)
			lines = lines[1:]
		}
		o.paragraph(lines)
	}
}

func capitals(line string) bool {
	return line == strings.ToUpper(line) && len(strings.FieldsFunc(line, unicode.IsUpper)) < utf8.RuneCountInString(line)/3
}

// headlike reports whether a text is a few words that are neither a sentence nor a label with its value.
func headlike(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text)
	if !numbered.MatchString(text) && (!unicode.IsUpper(first) || strings.Contains(text, ": ")) {
		return false
	}
	return len(text) <= 70 && len(strings.Fields(text)) <= 7 && !strings.Contains(text, "\n") && !strings.ContainsRune(".,;:!?\"”", last)
}

// paragraph writes lines, and joins those that were broken only because the next word did not fit.
func (o *outline) paragraph(lines []string) {
	const narrowest, widest = 30, 130 // at which anyone wraps
	width := 0
	for _, line := range lines {
		width = max(width, utf8.RuneCountInString(line))
	}
	var kept []string
	start := 0
	for i, line := range lines {
		if i+1 < len(lines) && width >= narrowest && width <= widest && !item.MatchString(lines[i+1]) {
			next, _, _ := strings.Cut(lines[i+1], " ")
			first, _ := utf8.DecodeRuneInString(next)
			full := utf8.RuneCountInString(line+next) >= width*9/10
			if !strings.HasSuffix(next, ":") && (full && (width >= 2*narrowest || unicode.IsLower(first)) || unicode.IsLower(first) && len(line) > width*2/3) {
				continue
			}
		}
		kept, start = append(kept, unwrap(lines[start:i+1])), i+1
	}
	o.line(strings.Join(kept, "\n"))
}

// unwrap joins lines with a space, save after a word's hyphen and in scripts that have no spaces.
func unwrap(lines []string) string {
	var text strings.Builder
	var last, before rune
	for _, line := range slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.TrimSpace(line) == "" }) {
		line = oneLine(line)
		first, _ := utf8.DecodeRuneInString(line)
		if hyphen := last == '-' && unicode.IsLetter(before) && unicode.IsLetter(first); text.Len() > 0 && !hyphen && (!unspaced(last) || !unspaced(first)) {
			text.WriteByte(' ')
		}
		text.WriteString(line)
		var size int
		last, size = utf8.DecodeLastRuneInString(line)
		before, _ = utf8.DecodeLastRuneInString(line[:len(line)-size])
	}
	return text.String()
}

func unspaced(r rune) bool {
	return lang.IsFragment(string(r)) && !unicode.Is(unicode.Hangul, r) || r == '。' || r == '、' || r == '，'
}

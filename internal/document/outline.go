package document

import (
	"slices"
	"strings"
	"unicode"

	"hamr/internal/lang"
)

// outline is what the reader of any format finds: headings and lines, in order.
type outline struct {
	title string // if the file declares one
	parts []part
	size  int // of the lines, which the heads of tables can make many times that of the file
}

type part struct {
	level int // of a heading, from 1; 0 for a line of text
	text  string
}

const (
	// A section is quoted in part, but ranked as a whole; a longer one would match too much by chance.
	maxSectionBytes = 1500
	maxLabelBytes   = 150
)

// clean drops what cannot be seen.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || strings.ContainsRune("\u00ad\u200b\ufeff\u202a\u202b\u202c\u202d\u202e", r):
			return -1
		}
		return r
	}, text)
}

func oneLine(text string) string { return lang.OneLine(clean(text)) }

func wordy(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
}

// label returns a title or a heading as it is cited. It is cut between words, since half a secret would not be redacted.
func label(text string) string {
	text = strings.Trim(oneLine(text), "¶ ")
	if len(text) > maxLabelBytes {
		text = lang.Clip(text, cutPoint(text, maxLabelBytes)) + "…"
	}
	return text
}

func cutPoint(text string, limit int) int {
	if i := strings.LastIndexAny(text[:limit], " \t"); i > 0 {
		return i
	}
	return limit
}

func (o *outline) heading(level int, text string) {
	if wordy(text) {
		o.parts = append(o.parts, part{level, label(text)})
	}
	if len(oneLine(text)) > maxLabelBytes {
		o.line(oneLine(text))
	}
}

func (o *outline) line(text string) {
	text = strings.TrimRight(strings.TrimLeft(clean(text), "\n"), " \t\n")
	if wordy(text) {
		o.parts, o.size = append(o.parts, part{0, text}), o.size+len(text)
	}
}

// document gathers the lines under their headings. A first heading that is above all others is the title, unless one is declared.
func (o *outline) document() Document {
	d, parts := Document{Title: label(o.title)}, o.parts
	if i := slices.IndexFunc(parts, func(p part) bool { return p.level > 0 }); i >= 0 {
		first := parts[i]
		above := !slices.ContainsFunc(parts[i+1:], func(p part) bool { return p.level > 0 && p.level <= first.level })
		if d.Title == "" && above && (i == 0 || i <= 2 && first.level == 1) {
			d.Title = first.text
		}
	}
	var open []part
	for len(parts) > 0 {
		var lines []string
		if heading := parts[0]; heading.level > 0 {
			open = append(slices.DeleteFunc(open, func(p part) bool { return p.level >= heading.level }), heading)
			parts = parts[1:]
			if len(parts) == 0 || parts[0].level > 0 && parts[0].level <= heading.level {
				lines = []string{heading.text} // nothing else would keep its words
			}
		}
		for ; len(parts) > 0 && parts[0].level == 0; parts = parts[1:] {
			lines = append(lines, parts[0].text)
		}
		var headings []string
		for _, p := range open {
			if !strings.EqualFold(p.text, d.Title) {
				headings = append(headings, p.text)
			}
		}
		if len(lines) > 0 {
			d.Sections = append(d.Sections, Section{headings, strings.Join(lines, "\n")})
		}
	}
	return d
}

// Split returns the section in parts of a size that suits recall, cut between lines or else
// sentences. Secrets must be redacted before, since a cut would hide one that spans lines.
func (s Section) Split() (parts []Section) {
	passages := lang.Passages(s.Text)
	for len(passages) > 0 {
		start, n, atLine := passages[0].Start, 1, 0
		// Parts of even size leave no stub at the end.
		left := passages[len(passages)-1].End - start
		even := left / (1 + left/maxSectionBytes)
		for ; n < len(passages) && passages[n].End-start <= maxSectionBytes; n++ {
			if size := passages[n-1].End - start; size >= even/2 && strings.Contains(s.Text[passages[n-1].End:passages[n].Start], "\n") {
				atLine = n
				if size >= even {
					break
				}
			}
		}
		if n < len(passages) && atLine > 0 {
			n = atLine
		}
		parts, passages = append(parts, Section{s.Headings, s.Text[start:passages[n-1].End]}), passages[n:]
	}
	return parts
}

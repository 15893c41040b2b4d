package document

import (
	"errors"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"

	"hamr/internal/lang"
)

// layout is the lines of a PDF, in the order in which they are read.
type layout struct {
	title string
	lines []printed
}

type printed struct {
	text        string
	page, block int
	size        float64 // the height of its longest word, in whole points
	top         float64 // as a share of the page's height
}

var ligatures = strings.NewReplacer("ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", "‐", "-", "\u00ad", "-")

// read takes the output of pdftotext -bbox-layout. That is not always well-formed XML.
func (l *layout) read(r io.Reader) error {
	var line printed
	var words []string
	var open html.Token
	var height float64
	size, longest := 0, 0
	measure := func(key string) float64 {
		x, _ := strconv.ParseFloat(attribute(&html.Node{Attr: open.Attr}, key), 64) // with 0 for all, there are no headings
		return x
	}
	for z := html.NewTokenizer(r); size <= MaxTextBytes; {
		switch kind, t := z.Next(), z.Token(); {
		case kind == html.ErrorToken && errors.Is(z.Err(), io.EOF):
			return nil
		case kind == html.ErrorToken:
			return z.Err()
		case kind == html.StartTagToken:
			open = t
			switch t.Data {
			case "page":
				line.page, height = line.page+1, measure("height")
			case "block":
				line.block++
			}
		case kind == html.TextToken && open.Data == "title":
			l.title = strings.ToValidUTF8(t.Data, "")
		case kind == html.TextToken && open.Data == "word":
			words, size = append(words, t.Data), size+len(t.Data)+1
			if len(t.Data) > longest {
				longest, line.size, line.top = len(t.Data), math.Round(measure("ymax")-measure("ymin")), measure("ymin")/height
			}
		case kind == html.EndTagToken:
			open.Data = ""
			if t.Data == "line" {
				if line.text = oneLine(ligatures.Replace(strings.ToValidUTF8(strings.Join(words, " "), ""))); line.text != "" {
					l.lines = append(l.lines, line)
				}
				words, longest = nil, 0
			}
		}
	}
	return errTooLong
}

var (
	digits   = regexp.MustCompile(`\d+`)
	contents = regexp.MustCompile(`(\. ?){6}\s*\d{1,3}$`)
)

// dropMargins drops page numbers, running heads, and the lines of a table of contents.
func (l *layout) dropMargins() {
	const margin, often = 0.1, 3
	type place struct {
		text string
		top  int
	}
	placeOf := func(p printed) place { return place{digits.ReplaceAllString(p.text, "0"), int(p.top * 200)} }
	type row struct {
		page int
		top  float64
	}
	sizes, pages, cells, listed := map[float64]int{}, map[place]int{}, map[row]int{}, map[row]bool{}
	for _, p := range l.lines {
		cells[row{p.page, p.top}]++
		if contents.MatchString(p.text) {
			listed[row{p.page, p.top}] = true
		}
		sizes[p.size] += len(p.text)
		if p.top < margin || p.top > 1-margin {
			pages[placeOf(p)]++
		}
	}
	body, all := commonest(sizes), l.lines[len(l.lines)-1].page
	l.lines = slices.DeleteFunc(l.lines, func(p printed) bool {
		at := placeOf(p)
		running := pages[at] >= often && (len(p.text) < 50 && at.text != "0" || pages[at] > all/2)
		number := pages[at] > 0 && at.text == "0" && cells[row{p.page, p.top}] == 1
		return p.size <= body && (running || number) || listed[row{p.page, p.top}] && all > 5
	})
}

func commonest(counts map[float64]int) (size float64) {
	for _, s := range slices.Sorted(maps.Keys(counts)) {
		if counts[s] > counts[size] {
			size = s
		}
	}
	return size
}

// write makes headings of what is larger than the body's type, or short, numbered and alone.
func (l *layout) write(o *outline) {
	l.dropMargins()
	sizes, words := map[float64]int{}, map[string]bool{}
	for _, p := range l.lines {
		sizes[p.size] += len(p.text)
		for word := range strings.FieldsSeq(strings.ToLower(p.text)) {
			words[strings.TrimFunc(word, unicode.IsPunct)] = true
		}
	}
	body, ascending := commonest(sizes), slices.Sorted(maps.Keys(sizes))
	large := func(p printed) bool { return p.size >= 1.12*body && body > 0 }
	for rest := l.lines; len(rest) > 0; {
		first, texts := rest[0], []string{rest[0].text}
		for ; len(texts) < len(rest); texts = append(texts, rest[len(texts)].text) {
			before, next := rest[len(texts)-1], rest[len(texts)]
			beside := next.page == before.page && next.top == before.top // as a heading's number, or a cell
			if large(next) != large(first) || large(first) && next.size != first.size ||
				next.block != before.block && !beside && (large(first) || !runsOn(before.text, next.text)) {
				break
			}
		}
		rest = rest[len(texts):]
		switch text := unwrap(texts); {
		case large(first) && len(text) <= maxLabelBytes:
			o.heading(len(ascending)-slices.Index(ascending, first.size), text)
		case len(texts) <= 2 && first.size >= body && len(rest) > 0 && headlike(text) && (numbered.MatchString(text) && !item.MatchString(text) || capitals(text)):
			o.heading(len(ascending)+1, text)
		default:
			o.paragraph(rejoin(texts, words))
		}
	}
}

// runsOn reports whether a sentence goes on in another column or on another page.
func runsOn(line, next string) bool {
	first, _ := utf8.DecodeRuneInString(next)
	return unicode.IsLower(first) && len(line) > 30 && !strings.ContainsAny(line[len(line)-1:], ".!?:")
}

// compounding are English words that keep their hyphen, though the text has them nowhere else.
var compounding = lang.Set(`self well non half all full long short high low one two three four five`)

// rejoin mends the words that were divided at the ends of lines. A hyphen
// stays if the text has it elsewhere, or after a number or a word that takes one.
func rejoin(lines []string, words map[string]bool) (whole []string) {
	for _, line := range lines {
		last := len(whole) - 1
		if first, _ := utf8.DecodeRuneInString(line); last >= 0 && unicode.IsLower(first) {
			head := whole[last][strings.LastIndexByte(whole[last], ' ')+1:]
			tail, rest, _ := strings.Cut(line, " ")
			a, b := strings.ToLower(strings.TrimFunc(head, unicode.IsPunct)), strings.TrimFunc(tail, unicode.IsPunct)
			if strings.HasSuffix(head, "-") && a != "" {
				if words[a+b] || !words[a+"-"+b] && !compounding[a] && !strings.ContainsAny(a, "-0123456789") {
					whole[last] = strings.TrimSuffix(whole[last], "-")
				}
				whole[last], line = whole[last]+tail, rest
				if rest == "" {
					continue
				}
			}
		}
		whole = append(whole, line)
	}
	return whole
}

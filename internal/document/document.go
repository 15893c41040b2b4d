// Package document reads text, Markdown, HTML and PDF files into sections.
//
// Each format's reader (plain.go, markdown.go, html.go, and pdf.go with layout.go) only finds
// headings and lines. outline.go gathers those into sections, in the same way for all.
package document

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"hamr/internal/lang"
)

// Document is the text of a file, split along its headings.
type Document struct {
	Title    string
	Sections []Section
}

// Section is what stands under one heading, or a part of that if it is long.
type Section struct {
	Headings []string // outermost first, without the title
	Text     string   // a line for each paragraph, item or row
}

// The largest files that are read. The text of a PDF counts against both.
const (
	MaxTextBytes = 8 << 20
	maxPDFBytes  = 100 << 20
	maxSections  = 20_000
)

type format int

const (
	unknown format = iota
	plainText
	markdown
	hypertext
	pdf
)

var extensions = map[string]format{
	"": markdown, ".md": markdown, ".markdown": markdown, ".mdown": markdown, ".mkd": markdown, ".mdx": markdown,
	".txt": plainText, ".text": plainText, ".rst": plainText, ".html": hypertext, ".htm": hypertext, ".xhtml": hypertext, ".pdf": pdf,
}

// headBytes is how much of a file tells its format.
const headBytes = 4096

var (
	htmlStart   = regexp.MustCompile(`^(?is)(<\?xml.*?>\s*|<!--.*?-->\s*)*<(!doctype\s+html|html[\s>]|head>|body[\s>])`)
	objectStart = regexp.MustCompile(`^(\[\s*)?\{\s*"`)
	atxHeading  = regexp.MustCompile(`(?m)^#{1,6} \S`)
)

// Is reports whether a file that starts with these bytes is a document. PDF and
// HTML are known by their content; other text must be named as text or Markdown,
// or have no extension, since data and programs are text too.
func Is(name string, head []byte) bool { return formatOf(name, head) != unknown }

func formatOf(name string, head []byte) format {
	head = head[:min(len(head), headBytes)]
	extension := strings.ToLower(filepath.Ext(name))
	named := extensions[extension]
	if bytes.HasPrefix(head, []byte("%PDF-")) || named == pdf && bytes.Contains(head, []byte("%PDF-")) {
		return pdf
	}
	head, _ = lang.Decode(head) // it may end within a character, and Read names a wrong encoding
	head = bytes.TrimSpace(head)
	switch {
	case binary(head) || isJSON(head):
		return unknown
	case htmlStart.Match(head):
		return hypertext
	case extension == "" && !atxHeading.Match(head):
		return plainText
	}
	return named
}

func binary(head []byte) bool {
	controls := 0
	for _, b := range head {
		if b < ' ' && !strings.ContainsRune("\t\n\v\f\r\x1b", rune(b)) {
			controls++
		}
	}
	return bytes.IndexByte(head, 0) >= 0 || controls > 1+len(head)/50
}

// isJSON reports whether head is the start of JSON, and not of a Markdown link or the like.
func isJSON(head []byte) bool {
	if len(head) == 0 || head[0] != '{' && head[0] != '[' {
		return false
	}
	for d := json.NewDecoder(bytes.NewReader(head)); ; {
		if _, err := d.Token(); err != nil {
			return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || objectStart.Match(head)
		}
	}
}

// ErrEmpty means that a file has no words.
var ErrEmpty = errors.New("it has no text")

// Read returns the document in a file. Its name gives the format where the
// content does not, and the title where the text has none. Errors do not repeat it.
func Read(ctx context.Context, name string, r io.Reader) (Document, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxTextBytes+1))
	if err != nil {
		return Document{}, err
	}
	var o outline
	switch f := formatOf(name, data); {
	case f == unknown:
		err = errors.New("it is not text, Markdown, HTML or PDF")
	case f == pdf:
		err = o.readPDF(ctx, io.MultiReader(bytes.NewReader(data), r))
	case len(data) > MaxTextBytes:
		err = errTooLong
	default:
		err = o.readText(f, data)
	}
	if err != nil {
		return Document{}, err
	}
	d := o.document()
	switch {
	case o.size > MaxTextBytes:
		return Document{}, errTooLong
	case len(d.Sections) > maxSections:
		return Document{}, fmt.Errorf("it has more than %d headings, which is the limit for a document; split it", maxSections)
	case len(d.Sections) == 0:
		return Document{}, ErrEmpty
	}
	base := path.Base(strings.ReplaceAll(name, `\`, "/"))
	d.Title = cmp.Or(d.Title, label(strings.TrimSuffix(base, path.Ext(base))), "Untitled")
	return d, nil
}

var errTooLong = fmt.Errorf("it has more than %d MiB of text, which is the limit for a document; split it", MaxTextBytes>>20)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\f", "\n\n", "\u00a0", " ")

// colours are those of a terminal, in text that was saved from one.
var colours = regexp.MustCompile(`\x1b\[[\d;]*m`)

func (o *outline) readText(f format, data []byte) error {
	decoded, err := lang.Decode(data)
	if f == hypertext {
		decoded, err = asDeclared(decoded, err)
	}
	if err != nil {
		return fmt.Errorf("%w; save the file as UTF-8", err)
	}
	switch text := lineEnds.Replace(colours.ReplaceAllString(string(decoded), "")); f {
	case hypertext:
		return o.readHTML(text)
	case markdown:
		return o.readMarkdown(text)
	default:
		o.readPlain(text)
		return nil
	}
}

package document

import (
	"bytes"
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	markup "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

var toHTML = goldmark.New(
	goldmark.WithExtensions(extension.Table, extension.TaskList),
	goldmark.WithRendererOptions(markup.WithUnsafe(), renderer.WithNodeRenderers(util.Prioritized(asTyped{}, 1))),
)

var (
	frontMatter = regexp.MustCompile(`^\s*(?:---|\+\+\+)[ \t]*\n((?:[\w-][\w -]*[:=].*\n)(?s:.*?))(?:---|\+\+\+|\.\.\.)[ \t]*(?:\n|$)`)
	titleField  = regexp.MustCompile(`(?mi)^title[ \t]*[:=][ \t]*["']?([^|>\s].*?)["']?[ \t]*$`)
	tooNested   = regexp.MustCompile(`^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){50}`)
)

// readMarkdown reads it by way of HTML, which it may contain in any case.
func (o *outline) readMarkdown(text string) error {
	if m := frontMatter.FindStringSubmatch(text); m != nil {
		if title := titleField.FindStringSubmatch(m[1]); title != nil {
			o.title = title[1]
		}
		text = text[len(m[0]):]
	}
	if tangled(text) {
		o.readPlain(text)
		return nil
	}
	var page bytes.Buffer
	if err := toHTML.Convert([]byte(text), &page); err != nil {
		return err
	}
	root, err := parseHTML(page.String())
	if err == nil {
		(&walker{outline: o, addresses: true}).block(root)
	}
	return err
}

// tangled reports whether a text would take the parser minutes or gigabytes. Its cost grows with the square of
// the marks in a paragraph, with a table's columns times its rows, and with a link's address times its uses.
func tangled(text string) bool {
	var marks, cells, address int64
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		var n, columns int64
		for line := range strings.Lines(paragraph) {
			if len(line) > 100 && tooNested.MatchString(line) {
				return true
			}
			if item.MatchString(strings.TrimSpace(line)) || columns > 0 || strings.HasPrefix(line, "#") {
				marks, n = marks+n*n, 0
			}
			if strings.Trim(line, "|-: \t\n") == "" {
				columns = max(columns, int64(strings.Count(line, "|")))
			}
			if strings.Contains(line, "]:") {
				address = max(address, int64(len(line)))
			}
			for _, mark := range [...]string{"[", "*", "_", "`", "<"} {
				n += int64(strings.Count(line, mark))
			}
			cells += columns
		}
		marks += n * n
	}
	return strings.Count(text, "\n") > 1e5 || marks > 1e8 || cells > 3e5 || address*int64(strings.Count(text, "[")) > 1e8
}

// asTyped keeps what only looks like a tag, as in List<String> or <your name>.
type asTyped struct{}

var inlineTag = regexp.MustCompile(`^(?i)<(!--|/?(a|abbr|b|br|code|del|div|em|font|i|img|ins|kbd|mark|p|s|small|span|strong|sub|summary|sup|u)[\s/>])`)

func (asTyped) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindRawHTML, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (_ ast.WalkStatus, err error) {
		if tag := string(n.(*ast.RawHTML).Segments.Value(source)); entering {
			if !inlineTag.MatchString(tag) {
				tag = html.EscapeString(tag)
			}
			_, err = w.WriteString(tag)
		}
		return ast.WalkSkipChildren, err
	})
}

package document

import (
	"bytes"
	"errors"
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
	tooNested   = regexp.MustCompile(`(?m)^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){200}`)
)

// readMarkdown reads it by way of HTML, which it may contain in any case.
func (o *outline) readMarkdown(text string) error {
	if m := frontMatter.FindStringSubmatch(text); m != nil {
		if title := titleField.FindStringSubmatch(m[1]); title != nil {
			o.title = title[1]
		}
		text = text[len(m[0]):]
	}
	// The parser's time grows with the square of these.
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if len(paragraph) > 200 && tooNested.MatchString(paragraph) {
			return errors.New("its lists or quotations are nested more than 200 deep")
		}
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

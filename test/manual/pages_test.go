package manual

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"

	. "hamr/test/harness"
)

// page is what a file of Markdown has that can be checked.
type page struct {
	anchors []string
	links   []string
	listed  []string // the links in its tables
	code    []string // its code spans, and the lines of its shell examples
}

// pages returns README.md and those in docs, by path.
func pages(t *testing.T) map[string]*page {
	all := map[string]*page{"README.md": parse(read(t, "README.md"))}
	Must(t, fs.WalkDir(os.DirFS(root), "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			all[name] = parse(read(t, name))
		}
		return err
	}))
	return all
}

func parse(markdown string) *page {
	p, source := new(page), []byte(markdown)
	var words func(n ast.Node) string
	words = func(n ast.Node) (s string) {
		if leaf, ok := n.(*ast.Text); ok {
			return string(leaf.Value(source))
		}
		for child := n.FirstChild(); child != nil; child = child.NextSibling() {
			s += words(child)
		}
		return s
	}
	inTable := false
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(tree, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if n.Kind() == tables.KindTable {
			inTable = entering
		}
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Heading:
			name := anchor(words(n))
			for i := 1; slices.Contains(p.anchors, name); i++ {
				name = fmt.Sprint(anchor(words(n)), "-", i)
			}
			p.anchors = append(p.anchors, name)
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Link:
			if p.links = append(p.links, string(n.Destination)); inTable {
				p.listed = append(p.listed, string(n.Destination))
			}
		case *ast.CodeSpan:
			p.code = append(p.code, words(n))
		case *ast.FencedCodeBlock:
			language := string(n.Language(source))
			for line := range strings.Lines(strings.ReplaceAll(string(n.Lines().Value(source)), "\\\n", "")) {
				if typed, prompted := strings.CutPrefix(line, "$ "); language == "sh" || language == "console" && prompted {
					p.code = append(p.code, typed)
				}
			}
		}
		return ast.WalkContinue, nil
	})
	return p
}

func TestLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	for name, p := range all {
		for _, link := range p.links {
			u, err := url.Parse(link)
			Must(t, err)
			if u.IsAbs() {
				continue
			}
			target := name
			if u.Path != "" {
				target = path.Join(path.Dir(name), u.Path)
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, link)
			} else if u.Fragment != "" && (all[target] == nil || !slices.Contains(all[target].anchors, u.Fragment)) {
				t.Errorf("%s links to %s, but %s has no such heading", name, link, target)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	all := pages(t)
	for name := range all {
		if name != "README.md" && !slices.Contains(all["README.md"].listed, name) {
			t.Errorf("the table in README.md lacks %s", name)
		}
	}
}

var (
	// A call is hamr where a shell would look for a program, up to the end of that command.
	call   = regexp.MustCompile(`(?:^|[|;&(] *| -- |go run |sudo )(?:\w+=\S* +)*(?:[\w.~/]*/)?hamr +([^|;&)#>]*)`)
	quoted = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	word   = regexp.MustCompile(`^[a-z][a-z-]*$`)
	long   = regexp.MustCompile(`^\[?(--[a-z][\w-]*)`)
)

// foreignFlags are other programs', and stand in the manual without their program's name.
var foreignFlags = []string{"--embeddings", "--messages", "--store", "--texts"}

func TestCommandsAndFlagsExist(t *testing.T) {
	hamr, checked := help(t), 0
	for name, p := range pages(t) {
		for _, line := range p.code {
			line = quoted.ReplaceAllString(strings.TrimSpace(line), "TEXT")
			for _, found := range call.FindAllStringSubmatch(line, -1) {
				if checked++; hamr.lacks(strings.Fields(found[1])) != "" {
					t.Errorf("%s has %q, but %s", name, line, hamr.lacks(strings.Fields(found[1])))
				}
			}
			if f := long.FindStringSubmatch(line); f != nil && !slices.Contains(foreignFlags, f[1]) && !slices.ContainsFunc(hamr.all(), func(c *command) bool { return c.has(f[1]) }) {
				t.Errorf("%s has %s, which no command takes; if it is another program's, add it to foreignFlags", name, f[1])
			}
		}
	}
	if checked == 0 {
		t.Error("found no command in the manual")
	}
}

func (c *command) has(flag string) bool {
	return slices.ContainsFunc(c.flags, func(o option) bool { return o.name == flag })
}

// lacks says what the command does not know of these arguments, if anything.
func (c *command) lacks(arguments []string) string {
	if len(arguments) > 0 && len(c.children) > 0 && word.MatchString(arguments[0]) {
		for _, child := range c.children {
			if child.path == c.path+" "+arguments[0] {
				return child.lacks(arguments[1:])
			}
		}
		return c.path + " has no command " + arguments[0]
	}
	for _, argument := range arguments {
		if f := long.FindStringSubmatch(argument); f != nil && !c.has(f[1]) {
			return c.path + " does not take " + f[1]
		}
	}
	return ""
}

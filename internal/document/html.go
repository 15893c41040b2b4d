package document

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/htmlindex"

	"hamr/internal/lang"
)

var declaration = regexp.MustCompile(`(?i)<(?:meta\s[^>]*charset|\?xml\s[^>]*encoding)\s*=\s*["']?([\w:.-]+)`)

// asDeclared decodes a page by its own charset, given what lang.Decode made of it.
// A page that is valid UTF-8 is that, whatever it says: editors convert, and leave the tag.
func asDeclared(page []byte, notUTF8 error) ([]byte, error) {
	m := declaration.FindSubmatch(page)
	if m == nil {
		return page, notUTF8
	}
	name := strings.ToLower(string(m[1]))
	encoding, err := htmlindex.Get(name)
	if err != nil || strings.HasPrefix(name, "utf") || notUTF8 == nil && name != "iso-2022-jp" {
		return page, notUTF8
	}
	return encoding.NewDecoder().Bytes(page)
}

func parseHTML(page string) (*html.Node, error) {
	const maxTags = 500_000 // each takes about 300 bytes of memory
	if strings.Count(page, "<") > maxTags {
		return nil, fmt.Errorf("it has more than %d tags; split it", maxTags)
	}
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return nil, fmt.Errorf("its markup cannot be read: %w", err)
	}
	return root, nil
}

func (o *outline) readHTML(page string) error {
	root, err := parseHTML(page)
	if err != nil {
		return err
	}
	for n := range root.Descendants() {
		if is(n, "title") && n.Namespace == "" && n.FirstChild != nil && o.title == "" {
			o.title = n.FirstChild.Data
		}
	}
	(&walker{outline: o}).block(root)
	return nil
}

var (
	unread      = lang.Set(`head title script style noscript template nav svg canvas iframe object audio video button select textarea dialog`)
	unreadRoles = lang.Set(`navigation banner contentinfo search menu menubar`)
	// unreadNames are the ids and classes of navigation in pages from before <nav>.
	unreadNames = lang.Set(`nav navbar navigation breadcrumb breadcrumbs headerlink skip-link`)
	blocks      = lang.Set(`address article aside blockquote caption dd details div dl dt fieldset figcaption figure footer form header hr main ol p section summary table td th tr ul`)
	invisible   = regexp.MustCompile(`(?i)display\s*:\s*none|visibility\s*:\s*hidden`)
)

func is(n *html.Node, tags ...string) bool {
	return n.Type == html.ElementNode && slices.Contains(tags, n.Data)
}

func attribute(n *html.Node, key string) string {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

// skipped reports whether an element is no part of the page's own text.
func skipped(n *html.Node) bool {
	if is(n, "footer") {
		return !slices.ContainsFunc(slices.Collect(n.Ancestors()), func(a *html.Node) bool { return is(a, "article", "main", "section", "blockquote") })
	}
	names := strings.Fields(attribute(n, "id") + " " + attribute(n, "class"))
	return unread[n.Data] || unreadRoles[attribute(n, "role")] || invisible.MatchString(attribute(n, "style")) ||
		slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "hidden" && a.Val != "until-found" }) ||
		is(n, "div", "ul", "ol", "a", "table") && slices.ContainsFunc(names, func(name string) bool { return unreadNames[name] })
}

// walker writes a tree into an outline.
type walker struct {
	*outline
	addresses bool            // links keep theirs; in a web page most are noise
	marker    string          // of the list item that the next line begins
	run       strings.Builder // the line so far
}

func (w *walker) flush() {
	if text := unwrap(strings.Split(w.run.String(), "\n")); wordy(text) {
		w.line(w.marker + text)
		w.marker = ""
	}
	w.run.Reset()
}

func (w *walker) block(n *html.Node) {
	w.flush()
	w.children(n)
	w.flush()
}

func (w *walker) children(n *html.Node) {
	number, err := strconv.Atoi(attribute(n, "start"))
	if err != nil {
		number = 1
	}
	for child := range n.ChildNodes() {
		if is(child, "li") {
			w.flush()
			if is(n, "ol") {
				w.marker, number = strconv.Itoa(number)+". ", number+1
			} else {
				w.marker = "- "
			}
		}
		w.node(child)
	}
}

// textOf returns all that an element says, on one line.
func (w *walker) textOf(n *html.Node) string {
	inner := walker{outline: new(outline), addresses: w.addresses}
	inner.block(n)
	var texts []string
	for _, p := range inner.parts {
		texts = append(texts, p.text)
	}
	return oneLine(strings.Join(texts, " "))
}

func (w *walker) node(n *html.Node) {
	switch {
	case n.Type == html.TextNode:
		w.run.WriteString(n.Data)
	case n.Type != html.ElementNode || skipped(n):
	case is(n, "h1", "h2", "h3", "h4", "h5", "h6"):
		w.flush()
		w.heading(int(n.Data[1]-'0'), strings.TrimSuffix((&walker{}).textOf(n), " #"))
	case is(n, "br"):
		w.flush()
	case is(n, "pre"):
		w.flush()
		w.line(verbatim(n))
	case is(n, "table") && tabular(n):
		w.flush()
		w.table(n)
	case is(n, "li"):
		w.block(n)
		w.marker = ""
	case is(n, "input") && attribute(n, "type") == "checkbox":
		if slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "checked" }) {
			w.run.WriteString("[x]")
		} else {
			w.run.WriteString("[ ]")
		}
	case is(n, "a") && w.addresses:
		start := w.run.Len()
		w.children(n)
		if said, address := w.run.String()[min(start, w.run.Len()):], attribute(n, "href"); said != "" && said != address && strings.HasPrefix(address, "http") {
			w.run.WriteString(" (" + address + ")")
		}
	case blocks[n.Data]:
		w.block(n)
	default:
		w.children(n)
	}
}

func verbatim(pre *html.Node) string {
	var text strings.Builder
	for n := range pre.Descendants() {
		if n.Type == html.TextNode && !unread[n.Parent.Data] {
			text.WriteString(n.Data)
		} else if is(n, "br") {
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// tabular reports whether a table holds data, and does not lay out the page.
func tabular(table *html.Node) bool {
	for n := range table.Descendants() {
		if is(n, "table", "h1", "h2", "h3", "h4", "pre") {
			return false
		}
	}
	return true
}

// table writes a line for each row, with the heads of its columns, so that it can be quoted alone.
func (w *walker) table(table *html.Node) {
	var heads []string
	for row := range table.Descendants() {
		if is(row, "caption") {
			w.block(row)
		}
		if !is(row, "tr") || skipped(row) || w.size > MaxTextBytes {
			continue
		}
		var cells []string
		heading := true
		for cell := range row.ChildNodes() {
			if is(cell, "th", "td") {
				cells, heading = append(cells, w.textOf(cell)), heading && (is(cell, "th") || is(row.Parent, "thead"))
			}
		}
		if last := row.Parent == table.LastChild && row.NextSibling == nil; heading && !last {
			heads = cells
			continue
		}
		for i, cell := range cells {
			if len(heads) == len(cells) && heads[i] != "" && cell != "" {
				cells[i] = label(heads[i]) + ": " + cell
			}
		}
		text := strings.Join(slices.DeleteFunc(cells, func(cell string) bool { return cell == "" }), "; ")
		if !strings.HasSuffix(text, ".") {
			text += ";" // a block has the rows on one line
		}
		w.line(text)
	}
}

package document_test

import (
	"context"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	utf "golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"hamr/internal/document"
	_ "hamr/internal/seeded"
)

// outline returns the title, and then each section after its headings in brackets; or the error.
func outline(ctx context.Context, name, file string) string {
	d, err := document.Read(ctx, name, strings.NewReader(file))
	if err != nil {
		return "error: " + err.Error()
	}
	for _, s := range d.Sections {
		d.Title += "\n[" + strings.Join(s.Headings, "/") + "] " + s.Text
	}
	return d.Title
}

var files = []struct{ name, file, want string }{
	{"nested.md", "# Boat\n\nShe is blue.\n\n## Engine\n\n### Oil\n\nChange it\nin *May*.\n\n## Sails\n\nTwo.\n", "Boat\n[] She is blue.\n[Engine/Oil] Change it in May.\n[Sails] Two."},
	{"notes/two tops.md", "# A\n\none\n\n# B\n\ntwo\n", "two tops\n[A] one\n[B] two"},
	{"front.md", "---\ntags: [x]\ntitle: \"Café: plan\"\n---\nSetext\n------\n\nText.\n", "Café: plan\n[Setext] Text."},
	{"rule.md", "---\n\nNot front matter.\n\n---\n\nMore.\n", "rule\n[] Not front matter.\nMore."},
	{"fence.md", "Run:\n\n```sh\n# not a heading\n  make <all>\n```\n", "fence\n[] Run:\n# not a heading\n  make <all>"},
	{"table.md", "| Item | Cost |\n|---|---|\n| Rope | 4 |\n| Oar | |\n", "table\n[] Item: Rope; Cost: 4;\nItem: Oar;"},
	{"list.md", "3. three\n4. four\n   - [x] done\n   - [ ] open\n", "list\n[] 3. three\n4. four\n- [x] done\n- [ ] open"},
	{"tags.md", "[Docs](https://example.com/a) say List<String> or <script>, <b>bold</b><!-- no -->.\n", "tags\n[] Docs (https://example.com/a) say List<String> or <script>, bold."},
	{"bare.md", "## Buy milk\n## Ring Ann\n", "bare\n[Buy milk] Buy milk\n[Ring Ann] Ring Ann"},
	{"README", "# Tool\n\nIt works.\n", "Tool\n[] It works."},
	{"han.md", "船是蓝\n色的。\n", "han\n[] 船是蓝色的。"},
	{"escape.md", "#\u00a0T\n\na\x1b[31m\u202eb", "T\n[] ab"},
	{"tangled.md", "# T\n\n" + strings.Repeat("> ", 300) + "deep", "T\n[] " + strings.Repeat("> ", 300) + "deep"},
	{"page.html", `<html><head><title>Pump &amp; filter</title><style>p{}</style></head><body><nav>Home</nav><div role="navigation">Menu</div>
		<h1>Care<a class="headerlink">#</a></h1><script>alert(1)</script><p>Rinse <b>we</b>ekly.<br>Dry it.</p><p hidden>No.</p><footer>Imprint</footer>`, "Pump & filter\n[Care] Rinse weekly.\nDry it."},
	{"layout.htm", "<table><tr><td><h2>One</h2>a</td><td><h2>Two</h2>b</td></tr></table>", "layout\n[One] a\n[Two] b"},
	{"saved.dat", "<!DOCTYPE html><svg><title>icon</title></svg><p>Known by its content.", "saved\n[] Known by its content."},
	{"stale.html", `<meta charset="iso-8859-1"><p>Köln`, "stale\n[] Köln"},
	{"wrapped.txt", "House rules\n\nQUIET HOURS\nThere is to be no loud music after ten in the evening, and no\ndrilling on Sundays.\n\n2. Bins\n\nGlass: Monday\nPaper: Friday\n",
		"House rules\n[QUIET HOURS] There is to be no loud music after ten in the evening, and no drilling on Sundays.\n[QUIET HOURS/2. Bins] Glass: Monday\nPaper: Friday"},
	{"underlined.txt", "Trip\n====\n\nDay one\n-------\nWe walk.\n", "Trip\n[Day one] We walk."},
	{"shopping.txt", "Milk\n\nEggs\n\nBread\n", "shopping\n[] Milk\nEggs\nBread"},
}

func TestFilesAreSplitAlongTheirHeadingsHoweverTheyWereSaved(t *testing.T) {
	for _, f := range files {
		wide, _ := utf.UTF16(utf.LittleEndian, utf.UseBOM).NewEncoder().String(f.file)
		for form, file := range map[string]string{"plain": f.file, "marked": "\ufeff" + f.file, "CRLF": strings.ReplaceAll(f.file, "\n", "\r\n"), "UTF-16": wide} {
			if got := outline(t.Context(), f.name, file); got != f.want || !document.Is(f.name, []byte(file)) {
				t.Errorf("%s, %s: got\n%s\nwant\n%s", f.name, form, got, f.want)
			}
		}
	}
}

func TestALegacyEncodingIsReadOnlyIfItIsDeclared(t *testing.T) {
	russian, _ := charmap.Windows1251.NewEncoder().String("<p>Привет")
	for file, want := range map[string]string{
		`<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">` + russian: "a\n[] Привет",
		russian:                            "error: line 1 is not UTF-8; save the file as UTF-8",
		"<meta charset=utf-8>\n" + russian: "error: line 2 is not UTF-8; save the file as UTF-8",
	} {
		if got := outline(t.Context(), "a.html", file); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhatIsNoDocumentIsRefused(t *testing.T) {
	for name, file := range map[string]string{
		"a.txt": `{"chats": [`, "b.md": `[{"a": 1}]`, "c": "{\"a\": 1}\n{\"a\": 2}\n", "d.txt": "\x89PNG\r\n\x1a\n\x00\x00", "e.csv": "a,b\n1,2\n", "f.go": "package f\n",
	} {
		if document.Is(name, []byte(file)) {
			t.Errorf("%s is taken for a document", name)
		}
	}
	for file, want := range map[string]string{
		"---": "no text", "caf\xe9": "not UTF-8", strings.Repeat("a ", document.MaxTextBytes/2+1): "8 MiB", strings.Repeat("# a\n\n", 20_001): "20000 headings",
	} {
		if got := outline(t.Context(), "a.txt", file); !strings.HasPrefix(got, "error") || !strings.Contains(got, want) {
			t.Errorf("got %.80q, want an error with %q", got, want)
		}
	}
}

func TestSplittingLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := []string{"word ", "A sentence ends here. ", "\n", "船", strings.Repeat("long ", 90), strings.Repeat("é", 300)}
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 80).Draw(t, "text"), "")
		var joined strings.Builder
		for _, part := range (document.Section{Text: text}).Split() {
			if joined.WriteString(part.Text); len(part.Text) > 1500 || !utf8.ValidString(part.Text) {
				t.Fatalf("a part has %d bytes: %q", len(part.Text), part.Text)
			}
		}
		if strings.Join(strings.Fields(joined.String()), "") != strings.Join(strings.Fields(text), "") {
			t.Fatalf("the parts make %q", joined.String())
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, file := range files {
		f.Add(file.file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		for _, name := range []string{"a.txt", "a.md", "a.html"} {
			d, err := document.Read(t.Context(), name, strings.NewReader(file))
			if err != nil {
				continue
			}
			for _, s := range d.Sections {
				labels := d.Title + strings.Join(s.Headings, "")
				if d.Title == "" || len(s.Split()) == 0 || !utf8.ValidString(labels+s.Text) ||
					strings.ContainsFunc(labels+strings.NewReplacer("\n", "", "\t", "").Replace(s.Text), unicode.IsControl) {
					t.Errorf("%s: %q has the section %q", name, d.Title, s)
				}
			}
		}
	})
}

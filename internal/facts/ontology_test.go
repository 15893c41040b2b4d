package facts

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestTheManualsOntologyWorks(t *testing.T) {
	manual, err := os.ReadFile("../../docs/facts.md")
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(string(manual), "```ini\n")
	text, _, _ = strings.Cut(text, "```")
	o, err := Extend(text)
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{encoder: miniLM(t).encoder}
	if f.Reader, err = o.Fit(t.Context(), f.encoder, ""); err != nil {
		t.Fatal(err)
	}
	older, newer := f.read(t, Message{Text: "My boat is moored at Kilrush."}), f.read(t, Message{Text: "I moved the boat to Dingle."})
	if len(older) != 1 || brief(older[0].Claim) != ".mooring=Kilrush" || relate(o, older, newer) != Replaces {
		t.Errorf("got %+v, then %+v", older, newer)
	}
	if got := o.Mentions("where is my helmsman?"); len(got) != 1 || got[0] != "skipper" {
		t.Errorf("Mentions = %q", got)
	}
	if BuiltIn().Attribute("mooring").Single || !o.Attribute("mooring").Single {
		t.Error("the attribute must be in the extended ontology alone")
	}
}

func TestExtendNamesTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"single: yes":                              "line 1: expected a heading",
		"\n# note\n[atribute x]":                   "line 3: [atribute x] is not",
		"[attribute]":                              "line 1: [attribute] is not",
		"[attribute x]\r\nsingle: true":            `line 2: expected yes or no, not "true"`,
		"[attribute x]\nimportance: NaN":           "line 2: importance is a number from",
		"[attribute x]\ncolour: red":               `line 2: this section takes single,`,
		"[attribute x]\nsays: own <thing>":         "line 2: <thing> is not <any>",
		"[attribute x]\nsays: (a)":                 "line 2: a pattern needs",
		"[attribute x]\nasks: my <name>":           "line 2: asks takes no",
		"[attribute x]\nsays:":                     `line 2: nothing follows "says"`,
		"[attribute x]\nI own a boat":              `line 2: expected "key: value"`,
		"[attribute x]\nrivals: y":                 `line 2: no other attribute "y"`,
		"[attribute home]\nvalues: Porto > Europe": `line 2: "Europe" would lie within itself`,
		"[relation x]\ntype: boat":                 `line 2: no type "boat"`,
		"[relation x]\ncount: 2":                   "line 2: count is one, few or many",
	} {
		if _, err := Extend(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("Extend(%q) = %v, want %s", text, err, want)
		}
	}
}

func TestExtendTakesAnyLineEndCaseAndComments(t *testing.T) {
	o, err := Extend("[Relation skipper] # of a boat\rCount: One\r[attribute mooring]\rSINGLE: Yes\rsays: moor at <name> # or berth\r- I moor at pier #4.")
	if err != nil {
		t.Fatal(err)
	}
	if got := brief(o.Explicit("I moor at Howth")); got != ".mooring=Howth" || !o.Unique("skipper") || o.examples[len(o.examples)-1].text != "I moor at pier #4." {
		t.Errorf("got %s, and the example %+v", got, o.examples[len(o.examples)-1])
	}
}

// A counted embedder gives cheap vectors, and counts its calls.
type counted struct {
	encoder
	id    string
	calls int
}

func (c *counted) ID() string    { return c.id }
func (c *counted) English() bool { return true }

func (c *counted) Bulk(ctx context.Context, texts []string) (vectors [][]float32, _ error) {
	c.calls++
	for _, text := range texts {
		vectors = append(vectors, []float32{float32(len(text)), float32(text[0])})
	}
	return vectors, ctx.Err()
}

func TestFitIsCachedAndRepeatable(t *testing.T) {
	dir, e := t.TempDir(), &counted{id: "a"}
	fit := func(o *Ontology, dir string, calls int) *model {
		t.Helper()
		r, err := o.Fit(t.Context(), e, dir)
		if err != nil || e.calls != calls {
			t.Fatalf("Fit = %v after %d calls, want %d", err, e.calls, calls)
		}
		return r.model
	}
	first := fit(BuiltIn(), dir, 1)
	if !reflect.DeepEqual(first, fit(BuiltIn(), dir, 1)) {
		t.Error("the cached model differs")
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(files) != 1 || os.Truncate(files[0], 1000) != nil {
		t.Fatalf("the cache holds %q", files)
	}
	if !reflect.DeepEqual(first, fit(BuiltIn(), dir, 2)) {
		t.Error("training again gives another model")
	}
	extended, _ := Extend("[not facts]\n- I am a teapot.")
	fit(extended, dir, 3)
	e.id = "b"
	fit(BuiltIn(), dir, 4)
	fit(BuiltIn(), files[0], 5) // a file, where no cache can be

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := BuiltIn().Fit(ctx, e, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("Fit = %v after its context ended", err)
	}
}

package archive_test

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log/slog"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hamr/internal/archive"
	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/recall"
	_ "hamr/internal/seeded"
	"hamr/internal/sqlite"
)

//go:embed testdata/sample.jsonl
var sample string

func init() { _ = flag.Set("rapid.checks", "15") } // the command line can ask for more

var ann = memory.Scope{User: "ann", Space: "main"}

// home is an engine without an embedder, on a new store.
type home struct {
	*engine.Engine
	t        rapid.TB
	ctx      context.Context
	problems []string
}

func newHome(t interface {
	rapid.TB
	Cleanup(func())
},
) *home {
	h := &home{t: t, ctx: context.Background()}
	dir, err := os.MkdirTemp("", "archive")
	h.must(err)
	store, err := sqlite.Open(h.ctx, dir)
	h.must(err)
	h.Engine = engine.New(store, engine.Config{Recall: recall.Options{Budget: 1000}, Now: func() time.Time { return time.Now().UTC() }, Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() {
		h.Close()
		h.must(errors.Join(store.Close(), os.RemoveAll(dir)))
	})
	return h
}

func (h *home) must(err error) {
	if h.t.Helper(); err != nil {
		h.t.Fatal(err)
	}
}

func (h *home) equal(got, want any) {
	if h.t.Helper(); got != want {
		h.t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}

func (h *home) try(lines string) (stored int, err error) {
	h.problems = nil
	err = archive.Restore(h.ctx, h.Engine, archive.Target{Scope: ann}, strings.NewReader(lines), func(s archive.Step) {
		if s.Problem != "" {
			h.problems = append(h.problems, s.Problem)
		}
		for _, n := range s.Stored {
			stored += n
		}
	})
	return stored, err
}

func (h *home) restore(lines string) int {
	h.t.Helper()
	stored, err := h.try(lines)
	h.must(err)
	return stored
}

func (h *home) export(format archive.Format) string {
	var out strings.Builder
	h.must(archive.Export(h.ctx, h.Engine, archive.Selection{}, format, &out))
	return out.String()
}

func (h *home) memories() []memory.Memory {
	all, err := h.List(h.ctx, ann, memory.Filter{Limit: 1000})
	h.must(err)
	return all
}

func (h *home) find(kind memory.Kind, words string) memory.Memory {
	all := h.memories()
	i := slices.IndexFunc(all, func(m memory.Memory) bool { return m.Kind == kind && strings.Contains(m.Text, words) })
	if i < 0 {
		h.t.Fatalf("no %s has %q", kind, words)
	}
	return all[i]
}

func TestEveryFieldComesBack(t *testing.T) {
	h := newHome(t)
	h.equal(h.restore(sample), 13)
	h.must(h.Consolidate(h.ctx, ann))
	h.equal(h.export(archive.JSONL), sample)
	h.equal(h.restore(sample), 0)
	h.equal(h.export(archive.JSONL), sample)
	h.equal(len(h.problems), 0)
}

func TestARunThatBreaksOffAtAnyLineResumes(t *testing.T) {
	lines := slices.Collect(strings.Lines(sample))
	for n := 1; n < len(lines); n++ {
		h := newHome(t)
		first, err := h.try(strings.Join(lines[:n], "") + lines[n][:10])
		h.equal(errors.Is(err, archive.ErrCutOff), true)
		h.equal(first+h.restore(sample), 13)
		h.equal(strings.ReplaceAll(h.export(archive.JSONL), `,"waits":["consolidate"]`, ""), sample)
	}
}

func TestWhatWasMadeBeforeTheRestCameIsNotDoubled(t *testing.T) {
	h := newHome(t)
	messages, _, _ := strings.Cut(sample, `{"kind":"fact"`)
	_, _ = h.try(messages)
	h.must(h.Consolidate(h.ctx, ann))
	h.restore(sample)
	h.equal(strings.Count(h.export(archive.JSONL), `{"kind":"episode"`), 2)
	h.equal(h.find(memory.Episode, "Ann asked").Refined, true)
}

func TestTheOwnersLaterWordStands(t *testing.T) {
	h, other := newHome(t), newHome(t)
	h.restore(sample)
	other.restore(sample)
	_, err := h.Amend(h.ctx, ann, h.find(memory.Fact, "Porto").ID, engine.Amendment{Text: new("I moved to Braga."), Pinned: new(true)})
	h.must(err)
	h.restore(sample)
	other.restore(h.export(archive.JSONL))
	for _, h := range []*home{h, other} {
		h.equal(h.find(memory.Fact, "Braga").Pinned, true)
		result, err := h.Recall(h.ctx, ann, engine.Query{Text: "Tell me of Braga"})
		h.must(err)
		h.equal(strings.Contains(result.Block, "Braga"), true)
	}
}

func TestNothingForgottenReturns(t *testing.T) {
	for words, kind := range map[string]memory.Kind{"Leeds": memory.Fact, "walnuts": memory.Fact, "Tuesdays": memory.Fact, "blight": memory.Message, "1.5 bar": memory.Document} {
		h, next := newHome(t), newHome(t)
		h.restore(sample)
		_, err := h.Forget(h.ctx, ann, engine.Selection{IDs: []memory.ID{h.find(kind, words).ID}}, false)
		h.must(err)
		next.restore(h.export(archive.JSONL)) // it learns what was forgotten
		for _, h := range []*home{h, next} {
			h.equal(h.restore(sample), 0)
			h.equal(strings.Contains(h.export(archive.JSONL), words), false)
		}
	}
}

func TestDamagedLinesAreNamedAndSkipped(t *testing.T) {
	const fact = `{"kind":"fact","memory":"2zzzzzzzzz","time":"2026-03-01T09:00:00Z","role":"user","text":"x",`
	said := regexp.MustCompile(`"memory":("\w+")`).FindStringSubmatch(sample)[1]
	for line, want := range map[string]string{
		`{"kind":"message"`:          "not JSON",
		`[1]`:                        "a line cannot be a JSON array",
		`{"kind":"memo","text":"x"}`: `its kind is "memo"`,
		`{"kind":"fact","text":7}`:   "text cannot be a JSON number",
		`{"kind":"fact"}`:            "no text",
		`{"kind":"fact","text":"x","time":"soon"}`:                     "RFC 3339",
		`{"kind":"fact","text":"x","user":"a/b"}`:                      "slash",
		`{"role":"user","text":"x"}`:                                   "no conversation",
		`{"conversation":"c","role":"tool","text":"x"}`:                "expected user or assistant",
		`{"kind":"episode","text":"x"}`:                                "only an export",
		fact + `"sources":[]}`:                                         "no sources",
		fact + `"explicit":true,"importance":7}`:                       "from 0 to 1",
		fact + `"sources":[{"memory":"1","spans":[[0,1]]}]}`:           "no message",
		fact + `"sources":[{"memory":` + said + `}]}`:                  "one span",
		fact + `"sources":[{"memory":` + said + `,"spans":[[0,99]]}]}`: "spans",
		strings.Repeat("x", 29<<20):                                    "longer than 28 MiB",
	} {
		h := newHome(t)
		h.equal(h.restore(sample+line+"\n\n"+`{"kind":"fact","text":"I keep bees.","mood":"new"}`), 14)
		if len(h.problems) != 1 || !strings.HasPrefix(h.problems[0], "line 20: ") || !strings.Contains(h.problems[0], want) {
			t.Errorf("%.200s: want %q, got %q", line, want, h.problems)
		}
	}
}

func TestMissingLinesAndNewerFormatsAreNoticed(t *testing.T) {
	h := newHome(t)
	stored, err := h.try(strings.Replace(sample, `"version":1`, `"version":2,"lines":"many"`, 1))
	h.equal(stored == 0 && strings.Contains(err.Error(), "upgrade hamr"), true)
	h.restore(regexp.MustCompile(`.*"kind":"topic".*\n`).ReplaceAllString(sample, ""))
	h.equal(strings.Join(h.problems, ""), "line 18: the export had 19 lines, of which 1 are missing")
}

func TestLinesWrittenByHand(t *testing.T) {
	const lines = `{"conversation":"c","role":"user","text":"yes"}
{"conversation":"c","role":"user","text":"yes"}
{"kind":"message","conversation":"c","id":"7","role":"user","text":"My password is hunter2-Xq9!"}
{"kind":"fact","text":"I keep bees.","pinned":true}
`
	h := newHome(t)
	h.equal(h.restore(lines), 4)
	h.equal(h.find(memory.Message, "password").Text, "My password is [secret]")
	bees := h.find(memory.Fact, "bees")
	h.equal(bees.Pinned && bees.Own, true)
	_, err := h.Amend(h.ctx, ann, bees.ID, engine.Amendment{Pinned: new(false)})
	h.must(err)
	h.equal(h.restore(lines), 0)
	h.equal(h.find(memory.Fact, "bees").Pinned, false)
	_, err = h.Forget(h.ctx, ann, engine.Selection{Space: true}, false)
	h.must(err)
	h.equal(h.restore(lines), 0)
}

func TestIs(t *testing.T) {
	for head, want := range map[string]bool{
		sample[:40]: true, "oops\n" + `{"kind":"fact","text":"x"}`: true, `{"conversation":"c","role":"user","text":"cut o`: true,
		`{"type":"entity","name":"x"}`: false, `{"user_name":"A","mes":"x"}`: false, "[\n" + `{"kind":"fact","text":"x"}`: false, "# Notes": false,
		"# Notes\n\nOn lines:\n\n```\n" + `{"kind":"fact","text":"x"}`: false,
	} {
		if archive.Is([]byte(head)) != want {
			t.Errorf("Is(%q) is not %v", head, want)
		}
	}
}

func TestMarkdown(t *testing.T) {
	want, err := os.ReadFile("testdata/sample.md")
	h := newHome(t)
	h.must(err)
	h.restore(sample)
	h.equal(h.export(archive.Markdown), string(want))
}

func TestStoredTextStaysText(t *testing.T) {
	const text = "a\x1b[2J\u009b\u202e\r# One\n- ## Two\nThree\n===\n<script>x</script> \\<b> ![i](u)\n[r]: u\n```go\n# kept <b>\n```\n~~~"
	h := newHome(t)
	quoted, _ := json.Marshal(text)
	h.restore(`{"conversation":"c","role":"user","name":"**x**\n# y","text":` + string(quoted) + "}\n" + `{"kind":"fact","text":"1. <b>\n# z"}`)
	lines, markdown := h.export(archive.JSONL), h.export(archive.Markdown)
	h.equal(strings.ContainsAny(lines+markdown, "\x1b\u009b\u202e\r"), false)
	again := newHome(t)
	again.restore(lines)
	h.equal(again.find(memory.Message, "One").Text, text)
	for _, want := range []string{
		`- 1\. \<b\> \# z`, `**\*\*x\*\* \# y**`,
		"> a[2J\n> \\# One\n> - \\## Two\n> Three\n> \\===\n> \\<script>x\\</script> \\\\\\<b> !\\[i](u)\n> [r]\\: u\n> ```go\n> # kept <b>\n> ```\n> ~~~\n",
	} {
		if !strings.Contains(markdown, want) {
			t.Errorf("want %q in\n%s", want, markdown)
		}
	}
}

// endure restores lines, and then does with them all that hamr does.
func (h *home) endure(lines string) {
	_, _ = h.try(lines)
	recalls := func() {
		for _, query := range []string{"Where do I live?", "Where did I live before?", "What do you know about me?", "What did we say about tomatoes?", "Where were we?", "boiler pressure", "allergic to nuts"} {
			_, err := h.Recall(h.ctx, ann, engine.Query{Text: query, Limit: 20, Derived: true})
			h.must(err)
		}
	}
	recalls()
	h.must(archive.Export(h.ctx, h.Engine, archive.Selection{}, archive.Markdown, io.Discard))
	if h.restore(h.export(archive.JSONL)) > 0 || len(h.problems) > 0 {
		h.t.Fatalf("its own export added something, or was damaged: %q", h.problems)
	}
	h.restore(`{"conversation":"garden","role":"user","time":"2026-03-01T09:05:00Z","text":"And what about the roses by the gate?"}`)
	h.must(h.Consolidate(h.ctx, ann))
	recalls()
	for _, m := range h.memories() {
		_, err := h.Forget(h.ctx, ann, engine.Selection{IDs: []memory.ID{m.ID}}, true)
		h.must(err)
		if m.Kind == memory.Fact {
			_, err = h.Amend(h.ctx, ann, m.ID, engine.Amendment{Pinned: new(true)})
			h.must(err)
		}
	}
	recalls()
	_, err := h.Move(h.ctx, ann, memory.Scope{User: "bob", Space: "main"}, []string{"garden"})
	h.must(err)
	_, err = h.Forget(h.ctx, ann, engine.Selection{Space: true}, false)
	h.must(err)
}

// Most changes to bytes only spoil the JSON. These give fields the values that others have.
func TestNoLineMakesAnythingFailLater(t *testing.T) {
	values := map[string][]string{}
	parse := func() (lines []map[string]json.RawMessage) {
		for text := range strings.Lines(sample) {
			lines = append(lines, nil)
			_ = json.Unmarshal([]byte(text), &lines[len(lines)-1])
		}
		return lines
	}
	for _, line := range parse() {
		for field, value := range line {
			values[field] = append(values[field], string(value))
		}
	}
	for _, field := range []string{"parent", "successor", "topic"} {
		values[field] = values["memory"]
	}
	values["text"] = append(values["text"], `""`, `"                                                     "`, `"éééééééééééééééééééééééé"`, `"....................................................."`)
	values["story"], values["waits"] = []string{"true"}, []string{`["consolidate"]`}
	fields := slices.Sorted(maps.Keys(values))
	rapid.Check(t, func(t *rapid.T) {
		pick := func(n int) int { return int(rapid.Uint64().Draw(t, "") * 0x9e3779b97f4a7c15 >> 32 % uint64(n)) } // rapid favours small numbers
		lines := parse()
		for range 2 + pick(12) {
			line, field := lines[pick(len(lines))], fields[pick(len(fields))]
			if own := slices.Sorted(maps.Keys(line)); pick(3) > 0 {
				field = own[pick(len(own))]
			}
			if line[field] = json.RawMessage(values[field][pick(len(values[field]))]); pick(8) == 0 {
				line[field] = json.RawMessage("null")
			}
		}
		var file bytes.Buffer
		for _, line := range lines {
			_ = json.NewEncoder(&file).Encode(line)
		}
		t.Log(&file)
		newHome(t).endure(file.String())
	})
}

func FuzzRestore(f *testing.F) {
	f.Add(sample)
	f.Add(`{"conversation":"c","role":"user","text":"I live in Leeds."}` + "\n" + `{"kind":"fact","text":"I keep bees."}`)
	f.Fuzz(func(t *testing.T, lines string) {
		archive.Is([]byte(lines))
		newHome(t).endure(lines)
	})
}

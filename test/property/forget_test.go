// Package property tests the engine on random sequences of events.
package property

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hamr/internal/embed"
	"hamr/internal/engine"
	"hamr/internal/hub"
	"hamr/internal/hub/hubtest"
	"hamr/internal/memory"
	"hamr/internal/recall"
	_ "hamr/internal/seeded"
	"hamr/internal/sqlite"
	. "hamr/test/harness"
)

func init() { _ = flag.Set("rapid.checks", "12") } // the command line can ask for more

// A trial is what one user does with an engine. Each statement has names of its
// own, and the model repeats some name that it can see.
type trial struct {
	*engine.Engine
	t        *rapid.T
	dir      string
	store    *sqlite.Store
	embedder embed.Embedder
	config   engine.Config
	stop     func()

	chats     []memory.Chat
	receipts  []string
	names     []string // in lower case
	forgotten []string
}

var (
	owner      = memory.Scope{User: "ann", Space: "main"}
	statements = []string{"I live in %s.", "I moved to %s.", "My sister is called %s.", "I work at %s.", "The kitchen tiles come from %s."}
	questions  = []string{"Where do I live?", "What do you know about me?", "Who is my sister?", "Where did I live before?", "Any news on the kitchen tiles?"}
)

func (l *trial) must(err error) {
	if l.t.Helper(); err != nil {
		l.t.Fatal(err)
	}
}

func (l *trial) start() {
	var err error
	l.store, err = sqlite.Open(context.Background(), l.dir)
	l.must(err)
	l.Engine = l.another()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { l.Run(ctx); done <- l.store.Close() }()
	l.stop = func() { cancel(); l.must(<-done) }
}

func (l *trial) another() *engine.Engine {
	e := engine.New(l.store, l.config)
	l.must(e.Use(context.Background(), l.embedder))
	return e
}

func (l *trial) statement() string {
	name := fmt.Sprintf("Zor%c%cvik", 'a'+len(l.names)/26, 'a'+len(l.names)%26)
	l.names = append(l.names, strings.ToLower(name))
	return fmt.Sprintf(rapid.SampledFrom(statements).Draw(l.t, "statement"), name)
}

func (l *trial) namesIn(text string) []string {
	return slices.DeleteFunc(slices.Clone(l.names), func(name string) bool { return !strings.Contains(strings.ToLower(text), name) })
}

// chat begins or continues one, edits its last message or has that answered again.
func (l *trial) chat(meanwhile func()) {
	i := rapid.IntRange(0, len(l.chats)).Draw(l.t, "chat")
	if i == len(l.chats) {
		l.chats = append(l.chats, memory.Chat{Model: "m", Conversation: rapid.SampledFrom([]string{"", fmt.Sprint("c", i)}).Draw(l.t, "id")})
	}
	c := &l.chats[i]
	typed := rapid.SampledFrom(questions).Draw(l.t, "question")
	if n := rapid.IntRange(0, 2).Draw(l.t, "statements"); n > 0 {
		if typed = l.statement(); n == 2 {
			typed += " " + l.statement()
		}
	}
	if how, last := rapid.SampledFrom([]string{"on", "on", "edit", "again"}).Draw(l.t, "how"), len(c.Messages)-2; how != "on" && last >= 0 {
		// An opening message alone is newly typed, and so remembered.
		if how == "again" && last > 0 {
			typed = c.Messages[last].Text
		}
		c.Messages = c.Messages[:last]
	}
	c.Messages = append(slices.Clone(c.Messages), memory.Said{Role: memory.User, Text: typed})
	turn := l.Begin(context.Background(), owner, *c)
	l.lacksForgotten("the blocks", turn.Blocks)
	reply := fmt.Sprintf("Reply %c.", 'A'+len(l.receipts)%26)
	if seen := l.namesIn(JSON(turn.Blocks) + JSON(c.Messages)); len(seen) > 0 && rapid.Bool().Draw(l.t, "echo") {
		reply += " You told me of Z" + seen[rapid.IntRange(0, 99).Draw(l.t, "name")%len(seen)][1:] + "."
	}
	meanwhile()
	l.Finish(turn, memory.Complete, reply)
	l.t.Logf("chat %d: %v, %q, %q", i, turn.Blocks, typed, reply)
	c.Messages, l.receipts = append(c.Messages, memory.Said{Role: memory.Assistant, Text: reply}), append(l.receipts, turn.Receipt.ID)
}

func (l *trial) memories() []memory.Memory {
	all, err := l.List(context.Background(), owner, memory.Filter{Limit: 1000})
	l.must(err)
	return all
}

func (l *trial) settle() { l.must(l.Consolidate(context.Background(), owner)) }

func (l *trial) pick() (memory.Memory, bool) {
	l.settle() // or the background could remove it
	all, i := l.memories(), rapid.IntRange(0, 999).Draw(l.t, "memory")
	if len(all) == 0 {
		return memory.Memory{}, false
	}
	return all[i%len(all)], true
}

func (l *trial) amend() {
	m, found := l.pick()
	a := engine.Amendment{Pinned: new(rapid.Bool().Draw(l.t, "pin"))}
	var err error
	if m.Kind == memory.Fact && rapid.Bool().Draw(l.t, "edit") {
		a.Text = new(l.statement())
	}
	if !found || rapid.IntRange(0, 3).Draw(l.t, "remember") == 0 {
		m, err = l.Remember(context.Background(), owner, l.statement(), engine.Amendment{Pinned: a.Pinned})
	} else {
		m, err = l.Amend(context.Background(), owner, m.ID, a)
	}
	l.t.Logf("amend %s %q", m.Kind, m.Text)
	l.must(err)
}

// spoken returns the names in the user's messages and the owner's facts.
func (l *trial) spoken() []string {
	return l.namesIn(JSON(slices.DeleteFunc(l.memories(), func(m memory.Memory) bool { return m.Role != memory.User || m.Kind != memory.Message && !m.Own })))
}

func (l *trial) forget() {
	var s engine.Selection
	var target []string
	before := l.spoken()
	if i := rapid.IntRange(-40, 20).Draw(l.t, "search"); i >= 0 && len(before) > 0 { // with the background still at work
		s.Query = before[i%len(before)]
		target = []string{s.Query}
	} else if m, found := l.pick(); !found {
		return
	} else if i%4 == -1 && m.Kind == memory.Message {
		s.Conversation = m.AsSource().Names.Conversation
	} else if s.IDs = []memory.ID{m.ID}; m.Role == memory.User {
		target = l.namesIn(m.Text)
	}
	f, err := l.Forget(context.Background(), owner, s, false)
	l.must(err)
	l.must(f.Pending)
	after := l.spoken()
	lost := slices.DeleteFunc(before, func(name string) bool { return slices.Contains(after, name) })
	l.t.Logf("forget %+v %v: %v", s, target, lost)
	l.forgotten = slices.Concat(l.forgotten, target, lost)
}

func (l *trial) lacksForgotten(what string, v any) {
	for _, name := range l.namesIn(JSON(v)) {
		if slices.Contains(l.forgotten, name) {
			l.t.Fatalf("%s is in %s: %s", name, what, JSON(v))
		}
	}
}

func (l *trial) recalls(e *engine.Engine) (lines []string) {
	now := time.Now().Truncate(time.Hour).Add(2 * time.Hour)
	for _, question := range questions {
		result, err := e.Recall(context.Background(), owner, engine.Query{Text: question, Now: now, Limit: 20, Derived: true})
		l.must(err)
		lines = append(lines, question, result.Block)
		for _, c := range result.Candidates {
			lines = append(lines, fmt.Sprintf("%s %q %s %s", c.ID, c.Text, c.Status, c.Verdict))
		}
	}
	return lines
}

func (l *trial) compare() {
	l.settle()
	rebuilt := l.another()
	defer rebuilt.Close()
	live, fresh := l.recalls(l.Engine), l.recalls(rebuilt)
	if l.lacksForgotten("recall", live); !slices.Equal(live, fresh) {
		l.t.Fatalf("live:\n%s\nrebuilt:\n%s", strings.Join(live, "\n"), strings.Join(fresh, "\n"))
	}
}

func TestNothingForgottenReturnsAndIndexesAgree(t *testing.T) {
	hubtest.MiniLM(t)
	client, err := hub.New(os.Getenv)
	Must(t, err)
	embedder, err := embed.Source{Name: embed.Default, Hub: client}.Open()
	Must(t, err)
	config := engine.Config{
		EmbedderName: embed.Default, Recall: recall.Options{Budget: 1000}, Now: time.Now,
		Log: slog.New(slog.DiscardHandler), CacheDir: filepath.Join(filepath.Dir(client.Dir()), "classifiers"),
	}
	rapid.Check(t, func(rt *rapid.T) {
		l := &trial{t: rt, dir: t.TempDir(), embedder: embedder, config: config}
		l.start()
		defer func() { l.stop() }()
		chat := func() { l.chat(func() {}) }
		steps := []func(){chat, chat, chat, chat, l.forget, l.amend, l.settle, l.compare, func() { l.chat(l.forget) }, func() { l.stop(); l.start() }}
		for range 20 {
			steps[rapid.Uint64().Draw(rt, "step")*0x9e3779b97f4a7c15>>32%uint64(len(steps))]() // rapid favours small numbers
			l.lacksForgotten("the memories", l.memories())
			l.lacksForgotten("the files", OnDisk(t, l.dir, l.forgotten...))
		}
		l.compare()
		for _, id := range l.receipts {
			receipt, err := l.Receipt(context.Background(), owner, id)
			l.must(err)
			l.lacksForgotten("a receipt", receipt)
		}
	})
}

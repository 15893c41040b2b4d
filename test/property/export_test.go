package property

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hamr/internal/archive"
	"hamr/internal/embed"
	"hamr/internal/engine"
	"hamr/internal/hub"
	"hamr/internal/hub/hubtest"
	"hamr/internal/memory"
	"hamr/internal/recall"
	. "hamr/test/harness"
)

// trials returns a source of running trials, each on a new store.
func trials(t *testing.T) func(*rapid.T) *trial {
	hubtest.MiniLM(t)
	client, err := hub.New(os.Getenv)
	Must(t, err)
	model, err := embed.Source{Name: embed.Default, Hub: client}.Open()
	Must(t, err)
	return func(rt *rapid.T) *trial {
		l := &trial{t: rt, dir: t.TempDir(), embedder: model, config: engine.Config{
			EmbedderName: embed.Default, Recall: recall.Options{Budget: 1000}, Now: time.Now,
			Log: slog.New(slog.DiscardHandler), CacheDir: filepath.Join(filepath.Dir(client.Dir()), "classifiers"),
		}}
		l.start()
		rt.Cleanup(l.stop)
		return l
	}
}

// live takes some random steps, and lets the background finish.
func (l *trial) live(n int) {
	chat := func() { l.chat(func() {}) }
	steps := []func(){chat, chat, chat, chat, chat, l.forget, l.amend, l.amend}
	for range n {
		steps[rapid.Uint64().Draw(l.t, "step")*0x9e3779b97f4a7c15>>32%uint64(len(steps))]()
	}
	l.rest(owner)
}

func (l *trial) rest(scope memory.Scope) {
	for waiting := []memory.ID{0}; len(waiting) > 0; {
		var err error
		l.must(l.Consolidate(context.Background(), scope))
		waiting, err = l.store.Jobs(context.Background(), scope, memory.Consolidating, 1)
		l.must(err)
	}
}

func (l *trial) export() string {
	var out strings.Builder
	l.must(archive.Export(context.Background(), l.Engine, archive.Selection(owner), archive.JSONL, &out))
	return out.String()
}

// restore returns how many memories an export added.
func (l *trial) restore(export string) (stored int) {
	l.must(archive.Restore(context.Background(), l.Engine, archive.Target{Scope: owner}, strings.NewReader(export), func(s archive.Step) {
		if s.Problem != "" {
			l.t.Fatalf("%s\n%s", s.Problem, export)
		}
		for _, n := range s.Stored {
			stored += n
		}
	}))
	l.rest(owner)
	return stored
}

func (l *trial) same(what, got, want string) {
	if l.t.Helper(); got != want {
		only := func(a, b string) string {
			return strings.Join(slices.DeleteFunc(strings.Split(a, "\n"), func(line string) bool { return strings.Contains(b, line) }), "\n")
		}
		l.t.Fatalf("%s has:\n%s\nand lacks:\n%s", what, only(got, want), only(want, got))
	}
}

// distinct returns the messages and the marked facts, and fails if anything was made twice from the same words.
func (l *trial) distinct() string {
	var lines []string
	made := map[string]bool{}
	for _, m := range l.memories() {
		if m.Kind == memory.Message || m.Own {
			lines = append(lines, JSON([]any{m.Kind, m.Text, m.Time, m.Pinned, m.Recallable()}))
		}
		for _, s := range m.Sources {
			if m.Kind == memory.Episode {
				s.Spans = nil
			}
			key := string(m.Kind) + JSON(s)
			if made[key] && m.Kind != memory.Topic {
				l.t.Fatalf("a second %s: %s", m.Kind, JSON(m))
			}
			made[key] = true
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestAnExportRestoresAllAndNothingForgotten(t *testing.T) {
	begin := trials(t)
	rapid.Check(t, func(rt *rapid.T) {
		l, copied := begin(rt), begin(rt)
		l.live(12)
		older := l.export()
		l.lacksForgotten("the export", older)
		copied.restore(older)
		l.same("the copy's export", copied.export(), older)
		l.same("the copy", JSON(withoutDigests(copied.memories())), JSON(withoutDigests(l.memories())))
		l.same("the copy's recall", strings.Join(copied.recalls(copied.Engine), "\n"), strings.Join(l.recalls(l.Engine), "\n"))
		if stored := copied.restore(older); stored > 0 {
			rt.Fatalf("a second run stored %d", stored)
		}

		l.live(6)
		newer := l.export()
		l.restore(older)
		l.same("the origin, after an older export,", l.export(), newer)

		copied.restore(newer)
		if got := copied.distinct(); strings.Count(newer, `forgotten"`) == strings.Count(older, `forgotten"`) { // an import erases nothing
			l.same("the copy, after a later export,", got, l.distinct())
		}
	})
}

func withoutDigests(all []memory.Memory) []memory.Memory {
	for i := range all {
		if all[i].Digest = (memory.Digest{}); all[i].Conversation.Key != "" {
			all[i].Conversation.ID = 0
		}
	}
	return all
}

func TestConversationsMoveAwayAndBack(t *testing.T) {
	begin, away, ctx := trials(t), memory.Scope{User: "bea", Space: "work"}, context.Background()
	rapid.Check(t, func(rt *rapid.T) {
		l := begin(rt)
		l.live(12)
		before := l.distinct()
		var names []string
		for _, m := range l.memories() {
			if m.Kind == memory.Message && rapid.IntRange(0, 3).Draw(rt, "moves") == 0 {
				names = append(names, m.AsSource().Names.Conversation)
			}
		}
		_, err := l.Move(ctx, owner, away, names)
		l.must(err)
		l.rest(away)
		l.compare()
		for _, m := range l.memories() {
			for _, s := range append(m.Sources, m.AsSource()) {
				if names == nil || slices.Contains(names, s.Names.Conversation) {
					rt.Fatalf("it stayed: %s", JSON(m))
				}
			}
		}
		_, err = l.Move(ctx, away, owner, nil)
		l.must(err)
		l.rest(owner)
		l.same("the origin", l.distinct(), before)
		l.live(4) // the chats go on
		l.compare()
		l.lacksForgotten("the files", OnDisk(t, l.dir, l.forgotten...))
	})
}

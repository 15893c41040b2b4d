package e2e

import (
	"fmt"
	"net/http"
	"testing"

	. "hamr/test/harness"
)

func TestAnExportRestoresIntoARunningServer(t *testing.T) {
	t.Parallel()
	up, home, next := NewUpstream(t), NewHome(t).WithEmbedder(), NewHome(t).WithEmbedder()
	old := home.Serve(up.URL).At("/u/ann")
	old.TellAt("2026-01-05T10:00:00Z", "I live in Leeds. My sister is called Odile.", "Noted.")
	old.TellAt("2026-03-05T10:00:00Z", "I moved to Porto.", "How exciting.")
	up.Says("Rye is best.")
	old.Chat("Which flour suits a sourdough starter?")
	old.Chat("Which flour suits a sourdough starter?", "Rye is best.", "How often do I feed it?")
	old.Chat("Which flour suits a sourdough starter?", "Rye is best.", "How warm should it be kept?")
	old.Tell("My locker is at Quillfeather gym.")
	old.Post("/hamr/v1/memories", `{"text": "I am allergic to sesame.", "pinned": true}`)
	home.Run("import", "--user", "ann", home.Write("boiler.md", "# Boiler\n\n## Pressure\n\nKeep it between 1 and 1.5 bar.\n"))
	old.Settled()
	old.Do(http.MethodPatch, "/hamr/v1/memories/"+old.IDOf("fact", "Odile"), `{"text": "My sister is called Odette.", "helpful": true}`)
	old.Do(http.MethodPatch, "/hamr/v1/user", `{"display_name": "Ann Okafor"}`)
	old.Post("/hamr/v1/identities", `{"name": "ann-phone"}`)
	old.Forget(M{"query": "Quillfeather"})
	before := old.Settled()
	Contains(t, before, `"abandoned"`, `"outdated"`, `"successor"`, "Odette", `"document"`)

	export := home.Run("export", "--user", "ann")
	Equal(t, old.Get("/hamr/v1/export").Body, export)
	restored := next.Serve(up.URL).At("/u/ann-phone")
	file := next.Write("memory.jsonl", export)
	next.Run("import", file)
	Equal(t, restored.Settled(), before)
	Equal(t, next.Run("export", "--user", "ann"), export)
	for _, query := range []string{"Where do I live?", "Who is my sister?", "What pressure should the boiler have?"} {
		Equal(t, restored.Block(query), old.Block(query))
	}
	next.Run("import", file)
	Equal(t, restored.Settled(), before)

	// The chat goes on where it was.
	restored.Chat("Which flour suits a sourdough starter?", "Rye is best.", "How warm should it be kept?", "Rye is best.", "Thanks")
	Contains(t, restored.Transcript(), "How warm should it be kept?; Rye is best.; Thanks")
}

func TestAnExportHasOnlyWhatWasAskedFor(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	s := home.Serve(NewUpstream(t).URL)
	s.Tell("apples")
	s.At("/s/work").Tell("budgets")
	s.At("/u/bob").Tell("cycling")
	home.Run("space", "--space", "dragons", "--story")

	out, _ := home.Answer("", "export")
	Contains(t, out, "apples", "other spaces (work)", "--all-spaces", "1 other user")
	Lacks(t, out, "budgets", "cycling")
	out, _ = home.Answer("", "export", "--user", "default", "--space", "work")
	Lacks(t, out, "apples", "Left out")
	Contains(t, home.Fail("export", "--format", "csv"), "expected jsonl or markdown")
	Contains(t, home.Fail("export", "memory.jsonl"), "hamr export > memory.jsonl")

	all := s.Get("/hamr/v1/export?all=user&format=markdown")
	Contains(t, all.Body, "# Memory of default\n", "apples", "budgets")
	Lacks(t, all.Body+s.Get("/hamr/v1/export?all=user").Body, "cycling", "bob")
	Contains(t, all.Header.Get("Content-Disposition"), "attachment", ".md")
	Equal(t, s.Do(http.MethodGet, "/hamr/v1/export?all=everyone", "").Status, http.StatusUnprocessableEntity)

	everyone, next := home.Run("export", "--all-users"), NewHome(t)
	next.Run("import", next.Write("all.jsonl", everyone))
	Equal(t, next.Run("export", "--all-users"), everyone)
	Contains(t, next.Run("space", "--space", "dragons"), "is a story")

	named := NewHome(t)
	named.Run("import", "--user", "carol", named.Write("all.jsonl", everyone))
	Lacks(t, named.Run("export", "--user", "carol", "--all-spaces"), "cycling", "apples")
	Contains(t, named.Run("export", "--user", "bob"), "cycling")
}

func TestAWipedSpaceIsRestoredOnlyOnPurpose(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	s := home.Serve(NewUpstream(t).URL)
	s.TellAt("2026-01-05T10:00:00Z", "The spare key is under the heron.")
	home.Run("remember", "I keep bees.")
	before, file := s.Settled(), home.Write("memory.jsonl", home.Run("export"))
	home.Run("forget", "--all", "--yes")
	home.Run("import", file)
	Lacks(t, home.Run("export"), "heron", "bees")
	home.Erased("heron", "bees")

	home.Run("move", "--all", "--to-space", "wiped")
	home.Run("import", file)
	Equal(t, s.Settled(), before)
}

func TestALiveStreamIsRecalledLineByLine(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	s := home.Serve(NewUpstream(t).URL)
	stream := home.Feed("import", "-")
	for word, line := range map[string]string{
		"heron": `{"conversation": "c", "role": "user", "text": "The spare key is under the heron."}`,
		"bees":  `{"kind": "fact", "text": "I keep bees."}`,
		"kayak": `{"kind": "message", "conversation": "d", "role": "user", "text": "My kayak is yellow."}`,
	} {
		fmt.Fprintln(stream, line)
		Eventually(t, word, func() bool { return s.Recall(word).Get("results.#").Int() > 0 })
	}
	Must(t, stream.Close())
}

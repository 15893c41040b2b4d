package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

// zipOf takes names and contents by turns.
func zipOf(t *testing.T, files ...string) string {
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for f := range slices.Chunk(files, 2) {
		w, err := z.Create(f[0])
		Must(t, err)
		fmt.Fprint(w, f[1])
	}
	Must(t, z.Close())
	return out.String()
}

func tarGzOf(t *testing.T, name, content string) string {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	w := tar.NewWriter(z)
	Must(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
	fmt.Fprint(w, content)
	Must(t, w.Close())
	Must(t, z.Close())
	return out.String()
}

func asUTF16(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func TestImportOfFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	h := NewHome(t)
	temporary := t.TempDir()
	s := h.With("TMPDIR=" + temporary).Serve(NewUpstream(t).URL)
	export := exported(t, "chatgpt.json")
	lines := strings.Split(export, "\n")
	whole := []string{
		"export/conversations-000.json", "[" + strings.TrimSuffix(lines[1], ",") + "]", "export/conversations-001.json", "[" + lines[2] + lines[3] + "]",
		"export/chat.html", "<html><body>Round we go?</body></html>", "export/user.json", `{"id": "user-1"}`, "export/message_feedback.json", "[]",
		"export/file-Ab3-notes.txt", "An attachment.", "export/photo.png", "\x89PNG\r\n\x1a\n\x00\x00",
		"export/.DS_Store", "\x00\x00\x00\x01Bud1", "__MACOSX/export/._conversations-000.json", "\x00\x05\x16\x07",
	}
	check := func(t *testing.T, user string, report gjson.Result) {
		Equal(t, report.Get("formats").Raw+report.Get("problems").Raw, `["ChatGPT"][]`)
		Equal(t, s.As(t, user).Transcript(), "I moved to Tromsø. Which tyres?; Studded ones, from Nokian. | Round we go?; And round.")
	}
	for name, content := range map[string]string{
		"zip": zipOf(t, whole...), "zip in a zip": zipOf(t, "inner.zip", zipOf(t, whole...)), "tar.gz": tarGzOf(t, "./a/b", export),
		"marked": "\ufeff" + export, "little": asUTF16(export, binary.LittleEndian), "big": zipOf(t, `a\b.json`, asUTF16(export, binary.BigEndian)),
		"wrapped": `{"user": {"id": 1}, "conversations": ` + export + `, "more": [{"a": 1}]}`, "lines": strings.ReplaceAll(strings.Trim(export, "[]\n"), ",\n", "\n"),
	} {
		t.Run(name, func(t *testing.T) { check(t, name, upload(s.As(t, name), "export", content)) })
	}
	for f := range slices.Chunk(whole, 2) {
		h.Write("folder/"+f[0], f[1])
	}
	check(t, "folder", gjson.Parse(h.Run("import", "--json", "--user", "folder", "folder")).Get("@ugly"))
	out, _ := h.Answer(zipOf(t, whole...), "import", "--user", "piped", "-")
	Contains(t, out, "Imported 4 messages, 3 facts", "not to be remembered: 1", "Keywords find it now")
	left, err := os.ReadDir(temporary)
	Must(t, err)
	Equal(t, len(left), 0)
}

func TestImportOfNotes(t *testing.T) {
	t.Parallel()
	h := NewHome(t)
	s := h.Serve(NewUpstream(t).URL)
	names := func() string {
		ids := s.Get("/hamr/v1/documents").Get("documents.#.id").String()
		return strings.Join(slices.Sorted(slices.Values(strings.Split(strings.Trim(ids, "[]"), ","))), " ")
	}
	h.Write("notes/boiler.md", "[Manual](x) says to bleed the boiler in October.")
	h.Write("notes/garden/README.md", "# Garden\n\nPrune the quince in March.")
	h.Write("notes/.obsidian/help.md", "Not a note.")
	h.Write("notes/data.json", `{"a": 1}`)
	h.Write("notes/empty.md", "")
	Contains(t, h.Run("import", "notes"), "2 documents read", "side files: 2 (notes/data.json, notes/empty.md)")
	Equal(t, names(), `"document:notes/boiler.md" "document:notes/garden/README.md"`)
	Contains(t, upload(s.Client, "notes.zip", zipOf(t, "notes/boiler.md", "Bleed the boiler in November.")).Get("notes").Raw, "replaced")
	Lacks(t, h.Run("search", "boiler"), "October")

	// Without a name, each would replace the one before.
	out, ok := h.Answer("Oil the hinges.", "import", "-")
	Equal(t, ok, false)
	Contains(t, out, "give it a name")
	h.Answer("Oil the hinges.", "import", "--name", "doors.txt", "-")
	Contains(t, names(), "document:doors.txt")
}

func TestImportSkipsAndNamesDamage(t *testing.T) {
	t.Parallel()
	h := NewHome(t)
	chat := func(id string) string {
		return `{"uuid": "` + id + `", "name": "Chat\u001b[2J ` + id + `", "chat_messages": [{"uuid": "m", "sender": "human", "text": "Words of ` + id + `"}]}`
	}
	bad := chat("bad")
	for name, damaged := range map[string]string{
		"wrong type": strings.Replace(bad, `"Words of bad"`, "7", 1), "no list": `{"uuid": "bad", "chat_messages": "none"}`, "no messages": `{"uuid": "bad"}`,
		"lost quote": strings.Replace(bad, `bad"}`, "bad}", 1), "lost brace": strings.TrimSuffix(bad, "}"), "lost bracket": strings.Replace(bad, "]}", "}", 1),
		"bare word": strings.Replace(bad, `"human"`, "human", 1), "Latin-1": strings.Replace(bad, "Words", "W\xf6rds", 1),
		"deep": strings.Replace(bad, `"m"`, strings.Repeat("[", 5000)+strings.Repeat("]", 5000), 1),
	} {
		out, ok := h.Answer("["+strings.Join([]string{damaged, chat("a"), damaged, damaged, chat("b")}, ",")+"]", "import", "--user", name, "-")
		if !ok || strings.Count(out, "(bad)") != 3 || !strings.Contains(out, "Imported 2 messages") || strings.Contains(out, "\x1b") {
			t.Errorf("%s: %s", name, out)
		}
	}
	out, _ := h.Answer("["+chat("a")+",\nnull,\n"+chat("b")+",\n"+bad[:90], "import", "-")
	Contains(t, out, "line 2: it is not a JSON object", `line 4, "Chat\x1b[2J bad" (bad): the file is cut off`, "Imported 2 messages")
	out, _ = h.Answer("["+chat("a")+",", "import", "-")
	Contains(t, out, "cut off")
	Contains(t, h.Fail("import", h.Write("wreck", bad[:90])), "nothing in it could be read")

	out, _ = h.Answer("["+strings.Replace(chat("d"), "human", "Human", 1)+","+strings.Replace(chat("e"), "human", "alien", 1)+"]", "import", "-")
	Contains(t, out, `conversation e, message m: its speaker, "alien", is unknown`, "Imported 1 message ")
	out, _ = h.Answer(`[{"id": 1, "memory": "Away", "expiration_date": "01/02/2020"}, {"id": 2, "memory": "Back", "created_at": "01/02/2020"}]`, "import", "-")
	Contains(t, out, `"01/02/2020", is not a date`, "Some times in standard input could not be read", "Imported 1 fact ")

	// The sound inside of a damaged chat must not pass for a chat of nobody's.
	chats := `[{"id": "a", "user_id": "ines", "chat": ` + JSON(webUIChat("a", "", 1000, "Hers")["chat"]) + ` oops}, ` + JSON(webUIChat("b", "piet", 1000, "His")) + "]"
	out, _ = h.Answer(chats, "import", "-")
	Contains(t, out, "(a): its JSON is broken", "Imported 1 message ", `Written to user "piet"`)

	out, _ = h.Answer(zipOf(t, "conversations-000.json", "["+chat("c")+"]", "conversations-001.json", "\x00\x00"), "import", "-")
	Contains(t, out, "skipped standard input/conversations-001.json", "Imported 1 message ")

	// A lost line does not take the messages before it along.
	llama := strings.Replace(exported(t, "llamacpp.jsonl"), `"currNode":"a"`, `"currNode":"z"`, 1) +
		`{"type":"message","message":{"id":"z","parent":"b","role":"user","content":"Thanks","timestamp":1720000009000}}`
	out, _ = h.Answer(strings.Replace(llama, `discarded reply."`, "", 1), "import", "-")
	Contains(t, out, "line 5", "Imported 2 messages")
}

func TestImportRefusals(t *testing.T) {
	t.Parallel()
	h := NewHome(t)
	s := h.Serve(NewUpstream(t).URL)
	claiming := func(size uint64) string {
		var out bytes.Buffer
		z := zip.NewWriter(&out)
		content := exported(t, "claude.json")
		w, err := z.CreateRaw(&zip.FileHeader{Name: "a.json", CompressedSize64: uint64(len(content)), UncompressedSize64: size})
		Must(t, err)
		fmt.Fprint(w, content)
		Must(t, z.Close())
		return out.String()
	}
	nested := exported(t, "claude.json")
	for range 5 {
		nested = zipOf(t, "again.zip", nested)
	}
	const manifest = `{"data_files": [{"export_url": "https://example.com/1", "filename": "conversations-000.zip"}]}`
	for _, c := range []struct {
		content string
		status  int
		says    string
	}{
		{`{"settings": {"theme": "dark"}}`, 415, "SillyTavern, mem0"},
		{"\x00\x01\x02", 415, "ChatGPT, Claude"},
		{zipOf(t, "a.png", "\x89PNG\x00"), 415, "ChatGPT, Claude"},
		{zipOf(t, "[Content_Types].xml", "<Types/>", "a.html", "<html>Hi"), 415, "no format"},
		{"", 422, "empty"},
		{zipOf(t, "manifest.json", manifest), 422, "download conversations-000.zip"},
		{exported(t, "class.pkl"), 422, "names a Python class"},
		{exported(t, "proxy-4.pkl")[:100], 422, "cut off"},
		{zipOf(t, "a", exported(t, "claude.json"))[:200], 422, "download it again"},
		{claiming(10), 422, "zip"},
		{claiming(5 << 30), 413, "limit of 2048 MiB"},
		{nested, 413, "nested"},
	} {
		reply := s.Do(http.MethodPost, "/hamr/v1/import?name=a.txt", c.content)
		Equal(t, fmt.Sprint(reply.Status, reply.Header.Get("Content-Type")), fmt.Sprint(c.status, "application/problem+json"))
		Contains(t, reply.Get("detail").Str, c.says)
	}
	Equal(t, s.Transcript(), "")
	Equal(t, s.Do(http.MethodGet, "/hamr/v1/import", "").Status, http.StatusMethodNotAllowed)

	out := h.Fail("import", "missing", h.Write("odd\x1b.json", "{}"), h.Write("good", exported(t, "claude.json")))
	Contains(t, out, "missing: no such file", "odd .json: this is in no format", "Imported 4 messages")
	Lacks(t, out, "\x1b", filepath.Join(h.Dir, "good"))
}

func TestImportOfALiveStream(t *testing.T) {
	t.Parallel()
	h := NewHome(t)
	s := h.Serve(NewUpstream(t).URL)
	stream := h.Feed("import", "-")
	for i, word := range []string{"heron", "bittern"} {
		_, err := io.WriteString(stream, JSON(M{"kind": "message", "conversation": "birds", "id": word, "role": "user", "text": "I saw a " + word})+"\n")
		Must(t, err)
		Eventually(t, "the line", func() bool { return s.Status("messages").Int() > int64(i) })
		Contains(t, s.Recall(word).Body, "I saw a "+word)
	}
	Must(t, stream.Close())
}

func TestImportExpandsWhatTheShellDidNot(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	home.Write("bees.md", "The hives stand by the pond.")
	home.Write("boat.md", "The boat is moored at the mill.")
	home.Write("[old].txt", "The cello was my aunt's.")
	home.With("HOME="+home.Dir, "USERPROFILE="+home.Dir)
	Contains(t, home.Run("import", "~/*.md", "[old].txt"), "3 documents")
	Contains(t, home.Fail("import", "*.pdf"), "*.pdf")
}

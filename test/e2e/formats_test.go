package e2e

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

// formats has a folder for each released format, which TestWriteFormat made and nobody changes:
//
//	data/          the data directory
//	backup/        a backup of it
//	export.jsonl   an export of all its users
//	older.jsonl    one of ann's main space, from before anything was forgotten
//	expected.json  its keys, and what the API answered
const formats = "testdata/formats"

type expected struct {
	Keys    map[string]string `json:"keys"`    // by label
	Replies map[string]any    `json:"replies"` // by path
}

// What the checks rely on. Every format's folder has these, so they never change.
const (
	keptDog      = "My dog is called Biscuit."
	keptQuestion = "What is my dog called?"
	keptAnswer   = "Your dog is Biscuit."
	keptPending  = "I am allergic to walnuts."
	lostMessage  = "My safe is behind the Vermeer print."
	lostReply    = "A good place."
)

var lostWords = []string{"Vermeer", "Zanzibar", "quokka", "flibbertigibbet"} // of a message, a fact, a note and a rule

// currentFormat names the folder for what this hamr writes.
func currentFormat(t *testing.T) string {
	home := NewHome(t).WithoutPostgres()
	home.Run("remember", keptDog)
	header, _, _ := strings.Cut(home.Run("export"), "\n")
	return filepath.Join(formats, fmt.Sprintf("store-%s-export-%d", selected(t, home.DB(), `PRAGMA user_version`)[0], gjson.Get(header, "version").Int()))
}

func selected(t *testing.T, db *sql.DB, query string) (values []string) {
	t.Helper()
	rows, err := db.Query(query)
	Must(t, err)
	defer rows.Close()
	for rows.Next() {
		var v string
		Must(t, rows.Scan(&v))
		values = append(values, v)
	}
	Must(t, rows.Err())
	return values
}

func TestTheCurrentFormatIsKept(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(currentFormat(t)); err != nil {
		t.Fatalf("%v; add what is new to TestWriteFormat, and run: go test ./test/e2e -run TestWriteFormat -write-format", err)
	}
}

func TestEveryFormatOpensWhole(t *testing.T) {
	t.Parallel()
	folders, err := os.ReadDir(formats)
	Must(t, err)
	for _, folder := range folders {
		dir, err := filepath.Abs(filepath.Join(formats, folder.Name()))
		Must(t, err)
		var want expected
		Must(t, json.Unmarshal(bytesOf(t, filepath.Join(dir, "expected.json")), &want))
		run := func(name string, test func(t *testing.T, home *Home)) {
			t.Run(folder.Name()+"/"+name, func(t *testing.T) {
				t.Parallel()
				test(t, NewHome(t).WithEmbedder())
			})
		}
		run("columns", func(t *testing.T, home *Home) {
			Must(t, os.CopyFS(home.DataDir, os.DirFS(filepath.Join(dir, "data"))))
			usesEveryColumn(t, home.WithoutPostgres().DB())
		})
		run("data", func(t *testing.T, home *Home) {
			Must(t, os.CopyFS(home.DataDir, os.DirFS(filepath.Join(dir, "data"))))
			if home.Database != "" {
				home.Run("copy", home.DataDir, home.Database)
			}
			isWhole(t, home, dir, want)
		})
		run("backup", func(t *testing.T, home *Home) {
			home.OnSQLite().Run("restore", "--yes", filepath.Join(dir, "backup"))
			isWhole(t, home, dir, want)
		})
		run("export", func(t *testing.T, home *Home) {
			home.Run("import", "--wait", filepath.Join(dir, "export.jsonl"))
			s := home.Serve(NewUpstream(t).URL)
			exported := regexp.MustCompile(`/v1/(memories|notes|rules|space|shared|documents|entities|conversations)`)
			for path, reply := range want.Replies {
				if exported.MatchString(path) {
					within(t, path, fetch(s.Client, path), reply, "version") // a note gets a new one
				}
			}
			Contains(t, s.At("/u/carol").Block("What am I allergic to?"), keptPending)
			staysForgotten(t, home, dir)
		})
	}
}

// usesEveryColumn keeps a folder from passing because it holds little.
func usesEveryColumn(t *testing.T, db *sql.DB) {
	excused := map[string]string{
		"jobs.leased_until": "only a process that is at work holds a lease",
		"scopes.held_until": "only an import under way sets it",
	}
	for _, name := range selected(t, db, `SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'`) {
		table, field, _ := strings.Cut(name, ".")
		used := selected(t, db, fmt.Sprintf(`SELECT 1 FROM %s WHERE %q NOT IN (0, '', x'', '{}') LIMIT 1`, table, field))
		if len(used) == 0 && excused[name] == "" {
			t.Errorf("no row has a value in %s; have TestWriteFormat store one, or give the reason here", name)
		}
	}
}

func isWhole(t *testing.T, home *Home, dir string, want expected) {
	up := NewUpstream(t)
	s := home.Serve(up.URL, "--trust", "none")
	admin, ann := s.Keyed(want.Keys["admin"]), s.Keyed(want.Keys["ann"])
	for path, reply := range want.Replies {
		within(t, path, fetch(admin, path), reply, "")
	}

	// Keys keep their rights.
	Equal(t, ann.At("/u/bob").Do("GET", "/hamr/v1/status", "").Status, 403)
	Equal(t, s.Keyed(want.Keys["reader"]).Do("POST", "/hamr/v1/memories", `{"text": "I sing."}`).Status, 403)
	Equal(t, s.Keyed(want.Keys["revoked"]).Do("GET", "/hamr/v1/status", "").Status, 401)

	// The first has no word of the question, so only its vector finds it.
	Contains(t, ann.Recall("Which pet?").Get("results.0.text").Str, "Biscuit")
	Contains(t, ann.Block("When is the rent payable?"), "third day")
	Contains(t, ann.Block("What is my door code?"), "4711")
	Contains(t, admin.At("/u/annie").Block("Where do I live?"), "Porto")
	Contains(t, admin.At("/u/bob/s/@family").Block("Where is the spare key?"), "flowerpot")
	Lacks(t, admin.At("/u/bob").Recall(keptQuestion).Body, "Biscuit")

	// The jobs that waited are done.
	carol := admin.At("/u/carol")
	Eventually(t, "the jobs", func() bool { return carol.Status("pending").Int() == 0 && carol.Status("facts").Int() > 0 })
	carol.IDOf("fact", "walnuts")

	// A chat goes on in its conversation, with its earlier block, the hook's feedback and the ban.
	conversationOf := func(words string) string {
		return ann.Get("/hamr/v1/memories/" + ann.IDOf("message", words)).Get("sources.0.conversation").Str
	}
	before, talk := ann.Status("messages").Int(), ann.Talk(up, DialectOf("/api/chat"), false)
	reply := talk.Say("Twice a day. Speaking as an AI, I cannot walk.", keptQuestion, keptAnswer, "How often should he go out?")
	Contains(t, talk.Sent()[0], keptDog)
	Contains(t, talk.Sent()[2], "Say more.")
	Contains(t, reply.Body, "Twice a day.")
	Lacks(t, reply.Body, "as an AI")
	Equal(t, ann.Status("messages").Int(), before+2)
	Equal(t, conversationOf("go out"), conversationOf(keptQuestion))

	// Only its keyed hash can tell that a resent message was forgotten, and that this reply repeats it.
	reply = talk.Say("It is behind the Vermeer print.", lostMessage, lostReply, "Where is it again?")
	if ann.Receipt(reply.Header).Get("unstored").Str == "" {
		t.Error("a reply that repeats a forgotten message was stored")
	}
	staysForgotten(t, home, dir)

	ann.Forget(M{"query": "Biscuit"})
	home.Erased("Biscuit")
}

func staysForgotten(t *testing.T, home *Home, dir string) {
	older := filepath.Join(dir, "older.jsonl")
	Contains(t, string(bytesOf(t, older)), lostWords...)
	home.Run("import", older)
	home.Erased(lostWords...)
}

// fetch returns what the API answers; of the change log, its first events.
func fetch(c Client, path string) (reply any) {
	c.T.Helper()
	if !strings.HasSuffix(path, "/changes") {
		return gjson.Parse(c.Get(path).Body).Value()
	}
	stream, err := c.Open("GET", path, nil)
	Must(c.T, err)
	defer stream.Body.Close()
	var events []any
	for lines := bufio.NewScanner(stream.Body); len(events) < 20 && lines.Scan(); {
		if data, found := strings.CutPrefix(lines.Text(), "data: "); found {
			events = append(events, gjson.Parse(data).Value())
		}
	}
	return events
}

// within fails unless got has all that want has, save for one field. Its objects may have more.
func within(t *testing.T, where string, got, want any, except string) {
	t.Helper()
	switch want := want.(type) {
	case M:
		if got, ok := got.(M); ok {
			for name := range want {
				if name != except {
					within(t, where+" "+name, got[name], want[name], except)
				}
			}
			return
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				within(t, fmt.Sprint(where, " ", i), got[i], want[i], except)
			}
			return
		}
	case string:
		if got, ok := got.(string); ok && (got == want || sameTime(got, want)) {
			return
		}
	default:
		if got == want {
			return
		}
	}
	t.Errorf("%s:\ngot  %.500s\nwant %.500s", where, JSON(got), JSON(want))
}

// sameTime goes by microseconds, which is what the store promises.
func sameTime(a, b string) bool {
	at, errA := time.Parse(time.RFC3339, a)
	bt, errB := time.Parse(time.RFC3339, b)
	return errA == nil && errB == nil && at.UnixMicro() == bt.UnixMicro()
}

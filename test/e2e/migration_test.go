package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"hamr/internal/memory"
	. "hamr/test/harness"
)

func TestFormatOneOpensWhole(t *testing.T) {
	t.Parallel()
	home, up := NewHome(t).OnSQLite().WithEmbedder(), NewUpstream(t)
	schema, err := os.ReadFile("../../internal/sqlite/migrations/0001_memories.sql")
	Must(t, err)
	Must(t, os.MkdirAll(home.DataDir, 0o700))
	db := home.DB()
	execute(t, db, string(schema)+`PRAGMA application_id = 0x68616d72; PRAGMA user_version = 1;
		INSERT INTO scopes VALUES (1, 'default', 'main', 6, 4);
		INSERT INTO conversations VALUES (1, 1, NULL), (1, 4, NULL);
		INSERT INTO changes VALUES (1, 1, 'stored', 2), (1, 2, 'stored', 3), (1, 3, 'stored', 5), (1, 4, 'stored', 6);
		INSERT INTO receipts VALUES (1, 'r', 0, 5, 0, 'The old block: Rowan Street', '{"outcome": "complete"}');
		INSERT INTO quotes VALUES (1, 2, 'r');`)
	chat := []string{"What is the nearest park?", "The one by the river."}
	for _, m := range []struct {
		id, conversation, parent int
		role                     memory.Role
		text                     string
	}{{2, 1, 0, memory.User, address}, {3, 1, 2, memory.Assistant, greeting}, {5, 4, 0, memory.User, chat[0]}, {6, 4, 5, memory.Assistant, chat[1]}} {
		execute(t, db, fmt.Sprintf(`INSERT INTO memories VALUES (1, %[1]d, 'message', 1735725600000000 + %[1]d, 'current', 0.5, %d, %d, NULL, '%s', '', 'm', 0, x'%x', '%s');
			INSERT INTO jobs VALUES (1, 'embed', %[1]d, 0, 0)`, m.id, m.conversation, m.parent, m.role, memory.DigestOf(m.role, m.text), m.text))
	}
	Must(t, db.Close())

	s := home.Serve(up.URL)
	Contains(t, s.Get("/hamr/v1/receipts/r").Body, "The old block")
	s.Chat(append(chat, "Is it open late?")...)
	Contains(t, up.Last().Body, "The old block")
	Equal(t, s.Transcript(), address+"; "+greeting+" | "+chat[0]+"; "+chat[1]+"; Is it open late?; Noted.")
	everything(s.Client)
	s.IDOf("episode", "Rowan")
	_, err = os.Stat(filepath.Join(home.DataDir, "hamr.db.v1.backup"))
	Must(t, err)
	s.Forget(M{"ids": []string{s.IDOf("fact", "Rowan")}})
	home.Erased("rowan")
}

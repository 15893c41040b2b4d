package e2e

import (
	"net/http"
	"testing"

	. "hamr/test/harness"
)

func TestUsersGoByTheirDisplayNames(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	h := home.Serve(NewUpstream(t).URL)
	account := h.With("X-OpenWebUI-User-Id", "7c1e").With("X-OpenWebUI-User-Name", "Zo%C3%AB%20Quill")
	account.Chat("My locker code is 4417.")
	h.At("/u/bob/s/boats").Tell("The dinghy is teal.")
	users := func() string {
		return column(h.Get("/hamr/v1/users"), "users.#.[name,display_name,spaces.0.name,spaces.0.messages]")
	}
	Equal(t, users(), `["7c1e","Zoë Quill","main",2] | ["bob","","boats",1]`)

	home.Run("users", "rename", "--user", "7c1e", "Zelda Marsh")
	account.Chat("And my bike is red.")
	Contains(t, users(), "Zelda Marsh") // the owner's choice stands

	home.Run("users", "link", "--user", "7c1e", "zmarsh", "--yes")
	home.Run("forget", "--user", "7c1e", "--all-spaces", "--yes")
	Lacks(t, users(), "Zelda")
	home.Erased("Zelda", "Quill", "zmarsh")
}

func TestLinkedIdentitiesShareOneMemory(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	up := NewUpstream(t)
	h := home.Serve(up.URL)
	alice, account := h.At("/u/alice"), h.With("X-OpenWebUI-User-Id", "7c1e").With("X-OpenWebUI-User-Name", "Alice")
	alice.Tell("My locker code is 4417.")
	account.Chat("My bicycle is a red Brompton.")
	account.At("/s/boats").Tell("The dinghy is teal.")
	h.At("/u/bob").Tell("My locker code is 9090.")

	Equal(t, alice.Post("/hamr/v1/identities", `{"name": "7c1e", "preview": true}`).Get("counts.message").Int(), 3)
	Equal(t, alice.Block("Which bicycle is mine?"), "")
	Contains(t, home.Fail("users", "link", "--user", "alice", "7c1e"), "3 messages", "nothing was linked")
	home.Run("users", "link", "--user", "alice", "7c1e", "--yes")
	Contains(t, alice.Block("Which bicycle is mine?"), "Brompton")
	Contains(t, alice.At("/s/boats").Block("What colour is the dinghy?"), "teal")
	Equal(t, column(h.Get("/hamr/v1/users"), "users.#.[name,display_name,identities]"), `["alice","Alice",["7c1e"]] | ["bob","",[]]`)

	// Every way of naming a user follows the link.
	Contains(t, account.Given("What is my locker code?"), "4417")
	h.Post("/v1/chat/completions", JSON(M{"model": "m", "user": "7c1e", "messages": Messages("Tell me my locker code")}))
	Contains(t, up.Last().Body, "4417")
	Lacks(t, up.Last().Body, "9090")
	Contains(t, home.Run("search", "--user", "7c1e", "locker code"), "4417")

	refused := func(c Client, name string) string {
		r := c.Do(http.MethodPost, "/hamr/v1/identities", JSON(M{"name": name}))
		Equal(t, r.Status, http.StatusUnprocessableEntity)
		return r.Get("detail").Str
	}
	Contains(t, refused(h.At("/u/bob"), "7c1e"), "unlink it there first")
	Contains(t, refused(account, "alice"), "is this user") // it would close a ring
	Contains(t, refused(alice, "a/b"), "slash")
	Equal(t, h.At("/u/bob").Do(http.MethodDelete, "/hamr/v1/identities/7c1e", "").Status, http.StatusNotFound)

	Equal(t, alice.Do(http.MethodDelete, "/hamr/v1/identities/7c1e", "").Status, http.StatusOK)
	Equal(t, account.Status("messages").Int(), 0)
	Contains(t, alice.Block("Which bicycle is mine?"), "Brompton")
}

//go:build browser

package browser

import (
	"testing"

	. "hamr/test/harness"
)

func TestNotes(t *testing.T) {
	s := NewHome(t).Serve(NewUpstream(t).URL)
	s.Do("PUT", "/hamr/v1/notes/game/hp?conversation=c1", `{"value": 12, "ttl": 3600}`)
	b := open(t, s.URL+"/hamr/#/notes")
	b.click("Add a note")
	b.fill("Key", "door/code")
	b.fill("Value", "<b>4711</b>")
	b.click("Save")
	b.sees("door/code", "<b>4711</b>", "Only in c1")
	Equal(t, s.Get("/hamr/v1/notes/default/door%2Fcode").Get("value").Str, "<b>4711</b>")

	b.clickIn("game", "Edit")
	b.fill("Value", "987")
	b.click("Save")
	b.sees("987")
	edited := s.Get("/hamr/v1/notes/game/hp?conversation=c1")
	Equal(t, edited.Get("value").Raw, "987")
	Equal(t, edited.Get("expires").Exists(), true)

	b.clickIn("door/code", "Delete")
	b.misses("4711")
	b.click("Undo")
	b.clickIn("door/code", "Forget")
	b.sees("This erases 1 note")
	b.click("Forget for good")
	b.sees("Forgot 1 note")
	Equal(t, s.Get("/hamr/v1/notes?all=true").Get("notes.#.key").Raw, `["hp"]`)
}

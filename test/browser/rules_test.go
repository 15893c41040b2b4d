//go:build browser

package browser

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	. "hamr/test/harness"
)

// hookSaying returns the address of a hook that always gives one answer.
func hookSaying(t *testing.T, answer string) string {
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) }))
	t.Cleanup(hook.Close)
	return hook.URL
}

func TestRules(t *testing.T) {
	up := NewUpstream(t)
	s := NewHome(t).Serve(up.URL)
	b := open(t, s.URL+"/hamr/#/rules")
	b.expect("422")
	b.sees("No rules yet")
	b.click("Add a rule")
	b.click("Pattern")
	b.fill("Regular expression", "(banana")
	b.click("Save")
	b.sees("missing closing )")
	b.click("Ban")
	b.fill("Phrase", "banana")
	b.click("Save")
	b.sees("Saved.", "Every conversation")
	Equal(t, s.Get("/hamr/v1/rules").Get("rules.#.[kind,text]").Raw, `[["ban","banana"]]`)

	b.click("Violations")
	b.sees("No violations")
	up.Says("Take bread. Take a banana.")
	s.Chat("What shall I pack?")
	b.sees("Wrote a banned phrase", "banana")
	b.clickIn("Wrote a banned phrase", "Receipt")
	b.sees("What shall I pack?", "The reply and the rules", "banana")

	b.click("Rules")
	b.clickIn("banana", "Delete")
	b.sees("No rules yet")
	b.click("Undo")
	b.clickIn("banana", "Forget")
	b.sees("This erases 1 rule")
	b.click("Forget for good")
	b.sees("Forgot 1 rule")
	b.click("Violations")
	b.sees("has been removed")
	b.misses("banana")
}

func TestAReceiptShowsTheReplysConduct(t *testing.T) {
	up := NewUpstream(t)
	hooks := hookSaying(t, `{"violation": "Too curt"}`) + "," + hookSaying(t, "no JSON")
	s := NewHome(t).WithEmbedder().Serve(up.URL, "--tools", "--hook", hooks)
	s.Tell("My tortoise is called Quillon.")
	s.AddRule("goal", "Plan a week in Lisbon")
	up.Plays(Calling("hamr_recall", `{"query":"What is my tortoise called?"}`), Round{Text: "Tortoises eat dandelions, clover and other weeds from the garden."})
	receipt := s.Receipt(s.Post("/api/chat", JSON(M{"model": "m", "stream": false, "messages": Messages("What does he eat?")})).Header)
	b := open(t, s.URL+"/hamr/#/receipts/"+receipt.Get("id").Str)
	b.sees("Drift from the goal", "Reported by a hook", "Too curt", "Hook 2 failed before the request", "Searched its memory", "My tortoise is called Quillon.")
	Equal(t, value[bool](b, `Math.abs(document.querySelector(".drift b:last-child").innerText - `+receipt.Get("drift").Raw+`) < 0.006`), true)
}

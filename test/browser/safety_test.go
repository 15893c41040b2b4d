//go:build browser

package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	. "hamr/test/harness"
)

// markup would add an element or end an attribute if it were not kept as text. Names may have no slash.
const markup = `"'><img src=x onerror=alert(1)><b id=planted>${1}`

// TestEveryPage fills each place with markup and with words too long for a line, and
// looks at it on a wide light screen and on a dark phone.
func TestEveryPage(t *testing.T) {
	axe, err := os.ReadFile("../../internal/inspector/node_modules/axe-core/axe.min.js")
	if err != nil {
		t.Fatalf("%v; run npm ci in internal/inspector", err)
	}
	text := markup + `</p><script>alert(2)</script> [a](javascript:alert(3)) ` + strings.Repeat("W", 90)
	home, up := NewHome(t), NewUpstream(t)
	s := home.Serve(up.URL, "--hook", hookSaying(t, JSON(M{"violation": text}))+","+hookSaying(t, markup)).At("/u/" + url.PathEscape(markup) + "/s/" + url.PathEscape(markup))
	s.Do("PATCH", "/hamr/v1/user", JSON(M{"display_name": markup}))
	s.Post("/hamr/v1/identities", JSON(M{"name": markup + "2"}))
	s.Post("/hamr/v1/conversations", JSON(M{"conversations": []M{{"id": text, "messages": []M{
		{"role": "user", "name": markup, "content": "My kayak is called " + text},
	}}}}))
	fact := s.Post("/hamr/v1/memories", JSON(M{"text": "My sister Odile lives in Lyon. " + text, "pinned": true})).Get("id").Str
	s.Do("PATCH", "/hamr/v1/memories/"+fact, JSON(M{"text": "My sister Odile lives in Nice. " + text}))
	s.Post("/hamr/v1/import?name="+url.QueryEscape(markup+".txt"), text)
	for _, kind := range []string{"goal", "ban", "grounding"} {
		s.With("X-Hamr-Conversation", text).AddRule(kind, text)
	}
	s.AddRule("pattern", "W{80}|"+regexp.QuoteMeta(text))
	s.Do("PUT", "/hamr/v1/notes/default/"+url.PathEscape(text), JSON(M{"value": text}))
	up.Says(text)
	receipt := s.Post("/api/chat", JSON(M{"model": markup, "messages": Messages("What is my kayak called? " + text)})).Header.Get("X-Hamr-Receipt")
	s.Post("/hamr/v1/consolidate", "")
	export := home.Write(markup+".json", claudeExport(text, markup))

	places := []struct {
		hash string
		then []string // to click
	}{
		{hash: "connect"}, {"connect", []string{"Space: "}},
		{hash: "about"}, {hash: "about?memory=" + fact}, {"about?memory=" + fact, []string{"Forget"}},
		{hash: "timeline"}, {hash: "timeline?q=" + url.QueryEscape(markup)},
		{hash: "timeline/" + url.PathEscape(text)}, {"timeline/" + url.PathEscape(text), []string{"Move"}},
		{hash: "documents"}, {"documents", []string{"onerror=alert(1)><b id=planted>${1}"}},
		{hash: "notes"}, {hash: "rules"}, {"rules", []string{"Add a rule"}}, {hash: "rules/violations"},
		{hash: "receipts"}, {"receipts/" + receipt, []string{"Is anything relevant", "Score"}},
		{hash: "try?q=kayak+" + url.QueryEscape(markup)},
		{hash: "graph?node=entity:odile"}, {hash: "data"},
	}
	b := open(t, s.URL+"/hamr/")
	for _, screen := range []struct {
		theme string
		width int64
	}{{"light", 1280}, {"dark", 360}} {
		b.visit(s.URL + "/hamr/")
		b.do(chromedp.EmulateViewport(screen.width, 800))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
			{Name: "prefers-color-scheme", Value: screen.theme}, {Name: "prefers-reduced-motion", Value: "reduce"},
		}})
		Must(t, err)
		value[bool](b, "(function () {"+string(axe)+"\n}).call(window) ?? true")
		for _, place := range places {
			for _, hash := range []string{"#/nowhere", "#/" + place.hash} {
				value[bool](b, "await new Promise((go) => { onhashchange = () => setTimeout(go, 0, true); location.hash = "+JSON(hash)+" })")
			}
			for _, label := range place.then {
				b.click(label)
			}
			if place.hash == "data" {
				b.drop(export)
				b.sees("could not be read")
			}
			b.settles()
			where := fmt.Sprintf("%s, %.30s %s", screen.theme, place.hash, place.then)
			bare := place.hash == "connect" || slices.Contains(place.then, "Add a rule") // they show nothing that is stored
			if !bare && !value[bool](b, `(shown("main")[0] ?? front()).innerText.includes("<b id=planted>")`) {
				t.Errorf("%s: the text is not shown as it is", where)
			}
			if value[bool](b, `document.querySelector("#planted, [onerror], body script, [href^=javascript]") !== null`) {
				t.Errorf("%s: text became markup", where)
			}
			if value[bool](b, `[document.documentElement, front()].some((e) => e.scrollWidth > e.clientWidth)`) {
				t.Errorf("%s: wider than the screen", where)
			}
			for _, fault := range value[[]string](b, `(await axe.run({preload: false, resultTypes: ["violations"]})).violations.map(
				(v) => v.nodes[0].html.slice(0, 200) + ": " + v.nodes[0].failureSummary)`) {
				t.Errorf("%s: %s", where, fault)
			}
		}
	}
}

func TestOtherSitesCanOnlyLink(t *testing.T) {
	s := NewHome(t).Serve(NewUpstream(t).URL)
	s.Tell("My kayak is yellow.")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><h1>Elsewhere</h1><iframe src="%s/hamr/"></iframe><img src="%[1]s/hamr/icon.svg">
			<script src="%[1]s/hamr/app/early.js"></script>
			<a href="%[1]s/hamr/v1/export">Export</a> <a href="%[1]s/hamr/#/timeline">Inspector</a>`, s.URL)
	}))
	defer other.Close()

	b := open(t, s.URL+"/hamr/")
	b.expect("403", "CORS", "ERR_FAILED", "ERR_BLOCKED_BY_RESPONSE")
	// Another port is the same site to a browser, and another name is not.
	for _, address := range []string{other.URL, strings.Replace(other.URL, "127.0.0.1", "localhost", 1)} {
		refused := func() int { return strings.Count(s.Log(), "refused a request") }
		before := refused()
		b.visit(address)
		Equal(t, value[bool](b, "document.images[0].naturalWidth > 0 || 'theme' in document.documentElement.dataset"), false)
		for _, call := range []string{`memories"`, `memories", {mode: "no-cors"}`, `forget", {mode: "no-cors", method: "POST", body: '{"all": "user"}'}`} {
			Equal(t, value[string](b, `await fetch("`+s.URL+`/hamr/v1/`+call+`).then((r) => r.text(), () => "")`), "")
		}
		Eventually(t, "hamr to refuse the frame, the image, the script and the calls", func() bool { return refused()-before == 6 })
		b.click("Export")
		b.sees("may not call hamr's own routes")

		b.visit(address)
		b.click("Inspector")
		b.sees("My kayak is yellow.")
	}
}

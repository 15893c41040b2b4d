package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"hamr/internal/api"
	"hamr/internal/clients"
	"hamr/internal/memory"
	"hamr/internal/store"
)

// cause is why requests went without memory. Receipts say it in a sentence, which may
// quote the request, so a cause is known by some words of that and told in its own.
type cause struct {
	signs  []string
	text   string // after a count
	fix    string // empty if it is by design
	advice string // words of the server's advice that says the same
}

var (
	completions = &cause{[]string{"are completions"}, "as raw completions, which are not chats",
		"set the client to use /v1/chat/completions or /api/chat (in SillyTavern, choose the API Chat Completion)", "raw completions"}
	unanswered = &cause{nil, "that the upstream refused or did not answer", "send the same request straight to the model server, and see its log", ""}
	other      = &cause{nil, "passed on for other reasons", "", ""}

	causes = []*cause{
		completions,
		{[]string{"side task"}, "for side tasks", "", ""},
		{[]string{"chat command"}, "for chat commands", "", ""},
		{[]string{"is off"}, "with memory off", "", ""},
		{[]string{"runs in the cloud"}, "for a cloud model", "to send your memories to Ollama's cloud, start hamr with --cloud", ""},
		{[]string{"no room in", "too long with memory"}, "that filled the model's window", widen("", 16384) + ", or have the client send fewer tools", "fills the model's window"},
		{[]string{"the body", "message is larger"}, "with a body that hamr could not read", `have the client send plain JSON, not compressed; "hamr receipts" shows what was wrong`, ""},
		{[]string{"--webui-secret", "token from Open WebUI"}, "from a user who could not be verified",
			"set HAMR_WEBUI_SECRET to Open WebUI's FORWARD_USER_INFO_HEADER_JWT_SECRET, and compare the two clocks", "chats get no memory"},
		{[]string{"[hamr space:"}, "with a bad [hamr space: NAME]", "correct that name in the system prompt", "[hamr space:"},
		{[]string{"recall failed"}, "for which recall failed", "hamr's log says why", ""},
	}
)

// causeOf returns nil for a request that went through memory.
func causeOf(request store.Request) *cause {
	for _, c := range causes {
		if slices.ContainsFunc(c.signs, func(sign string) bool { return strings.Contains(request.Skipped, sign) }) {
			return c
		}
	}
	switch {
	case request.Skipped != "":
		return other
	case request.Outcome == memory.Refused || request.Outcome == memory.Unreachable:
		return unanswered
	}
	return nil
}

// client is what has come from one.
type client struct {
	last    time.Time
	chats   int            // that went through memory
	newest  *store.Request // of those
	users   map[string]bool
	without map[*cause]int
	lastOf  map[*cause]time.Time
}

// stale is the age after which a cause is taken to be put right.
const stale = 7 * 24 * time.Hour

// tally sums up requests, which come newest first, by client.
func (d *doctor) tally(requests []store.Request) map[string]*client {
	all := map[string]*client{}
	named := func(name string, last time.Time) *client {
		if all[name] == nil {
			all[name] = &client{last: last, users: map[string]bool{}, without: map[*cause]int{}, lastOf: map[*cause]time.Time{}}
		}
		return all[name]
	}
	for _, request := range requests {
		c := named(cmp.Or(request.Client, clients.Unknown), request.Time) // an older hamr named none
		c.users[cmp.Or(request.User, request.Author)] = true
		if why := causeOf(request); why != nil {
			c.without[why]++
			c.lastOf[why] = cmp.Or(c.lastOf[why], request.Time)
		} else {
			c.chats, c.newest = c.chats+1, cmp.Or(c.newest, &request)
		}
	}
	if d.survey != nil { // most routes for completions leave no receipt
		for name, count := range d.survey.Bypassers {
			c := named(name, time.Time{})
			c.without[completions], c.lastOf[completions] = max(c.without[completions], count), time.Now()
		}
	}
	return all
}

// clients reports who has come through, and what of theirs went without memory.
func (d *doctor) clients(requests []store.Request, r *report) {
	all := d.tally(requests)
	var told []string // words of the advice that has been given
	if len(requests) == 0 {
		address := cmp.Or(d.client.URL, api.Local(d.Scheme, d.Listen).URL)
		if d.Listen == "" {
			address = "hamr's address"
		}
		r.note("no chat has come through yet", fmt.Sprintf("point your client at %s instead of the model server (OpenAI clients: with /v1 after it)", address))
	}
	for _, name := range slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Or(all[b].last.Compare(all[a].last), cmp.Compare(a, b)) }) {
		c, notes := all[name], report{check: r.check}
		parts := []string{memory.Count(c.chats, "chat") + " through memory"}
		for _, why := range append(slices.Clip(causes), unanswered, other) {
			switch count := c.without[why]; {
			case count == 0:
			case why.fix == "" || time.Since(c.lastOf[why]) > stale || why == unanswered && c.newest != nil && c.newest.Time.After(c.lastOf[why]):
				parts = append(parts, fmt.Sprint(count, " ", why.text))
			default:
				notes.note(fmt.Sprintf("%s went without memory in %s %s", name, memory.Count(count, "request"), why.text), why.fix)
				told = append(told, why.advice)
			}
		}
		if c.newest != nil && time.Since(c.newest.Time) < stale {
			told = append(told, d.lastChat(name, c.newest, &notes))
		}
		if c.chats > 0 || len(parts) > 1 {
			r.ok(fmt.Sprintf("%s: %s (%s, last on %s)", name, strings.Join(parts, ", "), memory.Count(len(c.users), "user"), c.last.In(d.Zone).Format("2006-01-02 15:04")))
		}
		r.findings = append(r.findings, notes.findings...)
	}
	d.advice(told, r)
}

// lastChat reports what a client's newest chat shows of its settings. It returns words of the advice that says the same.
func (d *doctor) lastChat(name string, chat *store.Request, r *report) (advice string) {
	if squeeze := d.squeeze(chat.Window); squeeze != "" {
		r.note(fmt.Sprintf("%s last chatted in a window of %d tokens, %s", name, chat.Window, squeeze), widen("", d.roomyWindow()))
	} else if chat.Window == 0 && chat.Client != "" && d.survey != nil {
		r.note(name+" last chatted in a window of unknown size, so long chats are folded only once the upstream refuses them", tellWindow)
	}
	if !clients.Shared(name) || chat.User != memory.DefaultUser {
		return ""
	}
	fix := "start Open WebUI with ENABLE_FORWARD_USER_INFO_HEADERS=true"
	if name == "LibreChat" {
		fix = "add the header X-Hamr-User: {{LIBRECHAT_USER_ID}} to the endpoint in librechat.yaml"
	}
	r.note(name+" does not say who is chatting, so all its accounts share one memory", fix)
	return name + " does not say"
}

// quoted matches where advice repeats a client's words.
var quoted = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// advice passes on the running server's, save what has been told already.
func (d *doctor) advice(told []string, r *report) {
	all := d.status.Advice
	if d.survey != nil {
		all = d.survey.Advice
	}
	for _, advice := range all {
		if !slices.ContainsFunc(told, func(words string) bool { return words != "" && strings.Contains(advice, words) }) {
			r.told(Note, quoted.ReplaceAllString(advice, "a name"), "hamr's log names the user and the space")
		}
	}
}

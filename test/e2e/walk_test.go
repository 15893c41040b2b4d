package e2e

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"hamr/internal/dialect"
	. "hamr/test/harness"
)

// secretWord is in all that the walk's owner has stored, and in none of its requests.
const secretWord = "zyxomma"

// A step is a request that works for the owner of a scope.
type step struct {
	does int
	// In both, {fact} and the like stand for the owner's ids. A route's own path serves if it has no parameters.
	path, body string
}

// What a step does for the owner.
const (
	answers     = iota // nothing that is private
	shows              // what is private
	changes            // the scope
	administers        // more than one scope
)

// steps has each route of the API and each of MCP's tools and resources.
var steps = map[string]step{
	"GET /status":                     {answers, "", ""},
	"POST /conversations":             {changes, "", `{"conversations": [{"id": "chat", "messages": [{"role": "user", "content": "More."}]}]}`},
	"GET /conversations":              {shows, "", ""},
	"POST /recall":                    {shows, "", `{"query": "cello", "explain": true}`},
	"GET /memories":                   {shows, "", ""},
	"POST /memories":                  {changes, "", `{"text": "I like tea."}`},
	"GET /memories/{id}":              {shows, "/memories/{fact}", ""},
	"PATCH /memories/{id}":            {changes, "/memories/{fact}", `{"pinned": true}`},
	"DELETE /memories/{id}":           {changes, "/memories/{fact}", ""},
	"POST /forget":                    {changes, "", `{"query": "cello"}`},
	"POST /consolidate":               {changes, "", ""},
	"GET /entities":                   {shows, "", ""},
	"GET /graph":                      {shows, "", ""},
	"GET /search":                     {shows, "/search?ids={fact}", ""},
	"GET /attributes":                 {answers, "", ""},
	"GET /documents":                  {shows, "", ""},
	"GET /users":                      {answers, "", ""},
	"PATCH /user":                     {changes, "", `{"display_name": "Somebody"}`},
	"POST /identities":                {administers, "", `{"name": "alias"}`},
	"DELETE /identities/{name}":       {administers, "/identities/{alias}", ""},
	"GET /receipts":                   {shows, "", ""},
	"GET /receipts/{id}":              {shows, "/receipts/{receipt}", ""},
	"GET /space":                      {answers, "", ""},
	"PATCH /space":                    {changes, "", `{"story": true}`},
	"POST /embeddings":                {answers, "", `{"input": "cello"}`},
	"GET /changes":                    {shows, "", ""},
	"POST /import":                    {changes, "/import?name=manual.md", "# Another manual\n\nIt replaces the first."},
	"GET /export":                     {shows, "", ""},
	"POST /move":                      {changes, "", `{"conversations": ["chat"], "space": "elsewhere"}`},
	"GET /notes":                      {shows, "/notes?all=true", ""},
	"GET /notes/{namespace}":          {shows, "/notes/default", ""},
	"GET /notes/{namespace}/{key}":    {shows, "/notes/default/door", ""},
	"PUT /notes/{namespace}/{key}":    {changes, "/notes/default/door", `{"value": 1}`},
	"DELETE /notes/{namespace}/{key}": {changes, "/notes/default/door", ""},
	"GET /rules":                      {shows, "", ""},
	"POST /rules":                     {changes, "", `{"kind": "ban", "text": "tuba"}`},
	"GET /rules/{id}":                 {shows, "/rules/{rule}", ""},
	"DELETE /rules/{id}":              {changes, "/rules/{rule}", ""},
	"GET /violations":                 {shows, "", ""},
	"GET /hamr/metrics":               {administers, "", ""},

	"GET /shared":                           {answers, "", ""},
	"PUT /shared/{space}/members/{user}":    {administers, "/shared/@team/members/eve", `{"right": "moderate"}`},
	"DELETE /shared/{space}/members/{user}": {administers, "/shared/@team/members/ann", ""},
	"PUT /shared/{space}/everybody":         {administers, "/shared/@team/everybody", ""},
	"DELETE /shared/{space}/everybody":      {administers, "/shared/@handbook/everybody", ""},

	"tool recall":                {shows, "", `{"query": "cello"}`},
	"tool remember":              {changes, "", `{"text": "I like jam."}`},
	"tool forget":                {changes, "", `{"id": "{fact}"}`},
	"tool neighbours":            {shows, "", `{"name": "sister"}`},
	"tool get_notes":             {shows, "", `{}`},
	"tool set_note":              {changes, "", `{"key": "door", "value": "2"}`},
	"tool delete_note":           {changes, "", `{"key": "door"}`},
	"resource hamr://facts/core": {shows, "", ""},
}

// walker takes steps on one server.
type walker struct {
	*testing.T
	home   *Home
	server *Server
	admin  Client
	up     *Upstream
	all    map[string]step
}

// newWalker asks the server what it serves, and fails unless there is a step for just that.
func newWalker(t *testing.T) walker {
	t.Parallel()
	home, up := NewHome(t).WithEmbedder(), NewUpstream(t)
	s := home.Serve(up.URL, "--trust", "none", "--agents-forget-all")
	w := walker{t, home, s, s.Keyed(home.Key("--admin")), up, maps.Clone(steps)}
	var served []string
	for path, methods := range w.admin.Get("/hamr/openapi.json").Get("paths").Map() {
		for method := range methods.Map() {
			served = append(served, strings.ToUpper(method)+" "+strings.TrimPrefix(path, "/hamr/v1"))
		}
	}
	agent := w.admin.MCP()
	for tool, err := range agent.Tools(t.Context(), nil) {
		Must(t, err)
		served = append(served, "tool "+tool.Name)
	}
	for resource, err := range agent.Resources(t.Context(), nil) {
		Must(t, err)
		served = append(served, "resource "+resource.URI)
	}
	for _, name := range slices.AppendSeq(served, maps.Keys(steps)) {
		if _, walked := steps[name]; walked != slices.Contains(served, name) {
			t.Errorf("%s: it has a step: %v; it is served: %v", name, walked, !walked)
		}
	}
	for _, path := range dialect.Routes() {
		i := slices.IndexFunc(Dialects, func(d Dialect) bool { return strings.HasSuffix(d.Path, path) })
		if i < 0 {
			t.Fatalf("the harness has no dialect for %s", path)
		}
		w.all["chat "+path] = step{shows, path, Dialects[i].Request("m", false, "What is my cello called?")}
	}
	return w
}

// fill stores something of every kind, and returns what puts its ids into a step.
func (w walker) fill(c Client, user string) *strings.Replacer {
	w.Helper()
	name := strings.ToUpper(secretWord[:1]) + secretWord[1:]
	fact := c.Post("/hamr/v1/memories", JSON(M{"text": "My cello is called " + name + "."})).Get("id").Str
	c.Post("/hamr/v1/import?name=manual.md", "# "+name+"\n\nTune the cello daily.")
	for _, key := range []string{"door", secretWord} {
		Equal(w, c.Do("PUT", "/hamr/v1/notes/default/"+key, JSON(M{"value": secretWord})).Status, 200)
	}
	rule := c.AddRule("ban", secretWord+" sale")
	w.up.Says("It is a " + secretWord + " sale.")
	chat := c.With("X-Hamr-Conversation", "chat").Chat("I live in " + name + ". My sister " + name + " plays my cello.")
	w.up.Says("Noted.")
	Eventually(w, "the vectors", func() bool { return c.Status("pending").Int() == 0 })
	c.Settled()
	w.admin.At("/u/"+user).Post("/hamr/v1/identities", JSON(M{"name": user + "-alias"}))
	return strings.NewReplacer("{fact}", fact, "{rule}", rule, "{receipt}", chat.Header.Get("X-Hamr-Receipt"), "{alias}", user+"-alias")
}

// take returns a step's status, and all that its caller and the upstream get to see, in lower case. A tool's error counts as 422, unless it names a status.
func (w walker) take(c Client, name string, ids *strings.Replacer) (status int, seen string) {
	w.Helper()
	method, path, _ := strings.Cut(name, " ")
	s, rpc := w.all[name], `{"jsonrpc": "2.0", "id": 1, "method": %q, "params": %s}`
	body := ids.Replace(s.body)
	switch method {
	case "tool":
		method, path, body = "POST", "/hamr/mcp", fmt.Sprintf(rpc, "tools/call", `{"name": "`+path+`", "arguments": `+body+`}`)
	case "resource":
		method, path, body = "POST", "/hamr/mcp", fmt.Sprintf(rpc, "resources/read", JSON(M{"uri": path}))
	case "chat":
		method = "POST"
	default:
		if s.path != "" {
			path = ids.Replace(s.path)
		}
		if !strings.HasPrefix(path, "/hamr/") {
			path = "/hamr/v1" + path
		}
	}
	before := w.up.Last()
	reply, err := c.With("Content-Type", "application/json").With("Accept", "application/json, text/event-stream").Open(method, path, strings.NewReader(body))
	Must(w, err)
	defer reply.Body.Close()
	data := make([]byte, 1<<20)
	if name == "GET /changes" { // its first write has all that has happened, and it never ends
		n, _ := reply.Body.Read(data)
		data = data[:n]
	} else if data, err = io.ReadAll(reply.Body); err != nil {
		w.Fatal(err)
	}
	if status, seen = reply.StatusCode, string(data); w.up.Last() != before {
		seen += w.up.Last().Body
	}
	if strings.Contains(seen, `"isError":true`) {
		status = map[bool]int{false: 422, true: 403}[strings.Contains(seen, "(403)")]
	}
	return status, strings.ToLower(seen)
}

// state is all that a scope holds, and who may reach it.
func (w walker) state(c Client) string {
	return afterHeader(c.Get("/hamr/v1/export").Body) + c.Get("/hamr/v1/space").Body + c.Get("/hamr/v1/shared").Get("spaces.#.[everybody,members.#.[user,right]]").Raw
}

func TestEveryStepWorksForItsOwner(t *testing.T) {
	w := newWalker(t)
	w.home.Run("shared", "add", "@team", "ann")
	w.home.Run("shared", "add", "@handbook", "--everybody")
	var ids *strings.Replacer
	var owner Client
	for i, name := range slices.Sorted(maps.Keys(w.all)) {
		user := fmt.Sprint("user", i)
		if ids == nil {
			owner = w.admin.At("/u/" + user)
			ids = w.fill(owner, user)
		}
		status, seen := w.take(owner, name, ids)
		if does := w.all[name].does; status >= 300 || does == shows && !strings.Contains(seen, secretWord) {
			t.Errorf("%s: %d %.300s", name, status, seen)
		} else if does >= changes {
			ids = nil
		}
	}
}

func TestNoStepCrossesAScope(t *testing.T) {
	w := newWalker(t)
	s, home := w.server, w.home
	home.Run("shared", "add", "@team", "ann", "--right", "moderate")
	home.Run("shared", "add", "@team", "rex", "--right", "read")
	ann, eve, front := s.Keyed(home.Key("ann")), s.Keyed(home.Key("eve")), s.Keyed(home.Key("--front-end"))
	team, reader := ann.At("/s/@team"), s.Keyed(home.Key("rex")).At("/s/@team")
	own, shared := w.fill(ann, "ann"), w.fill(team, "ann")
	before := w.state(ann) + w.state(team)

	const (
		elsewhere = 0   // it is let into a scope of its own
		reading   = 200 // it may look, and change nothing
	)
	for caller, c := range map[string]struct {
		Client
		ids   *strings.Replacer
		wants int // or the status of every step
	}{
		"no key":                            {s.At("/u/ann"), own, 401},
		"a wrong key":                       {s.Keyed("hamr_wrong").At("/u/ann"), own, 401},
		"another user":                      {eve.With("X-OpenWebUI-User-Id", "ann"), own, elsewhere},
		"another user, by prefix":           {eve.At("/u/ann"), own, 403},
		"another user, by header":           {eve.With("X-Hamr-User", "ann"), own, 403},
		"a front end, for another user":     {front.At("/u/Ann"), own, elsewhere},
		"another space":                     {ann.At("/s/other"), own, elsewhere},
		"a read-only key":                   {s.Keyed(home.Key("ann", "--read-only")), own, reading},
		"a read-only front end":             {s.Keyed(home.Key("--front-end", "--read-only")).At("/u/ann"), own, reading},
		"no member":                         {eve.At("/s/@team"), shared, 403},
		"no member, reading beside":         {eve.With("X-Hamr-Read", "@team"), shared, 403},
		"no member, through a front end":    {front.At("/u/eve/s/@team"), shared, 403},
		"a member, outside the space":       {front.At("/u/rex"), shared, elsewhere},
		"a member who reads":                {reader, shared, reading},
		"a moderator, with a read-only key": {s.Keyed(home.Key("ann", "--read-only")).At("/s/@team"), shared, reading},
	} {
		for name, step := range w.all {
			if name == "PATCH /user" && caller == "another space" {
				continue // a user has one name in all of them
			}
			status, seen := w.take(c.Client, name, c.ids)
			want := c.wants
			if want <= reading && step.does == administers || want == reading && step.does == changes {
				want = 403
			}
			if want > reading && status != want || status >= 500 || c.wants != reading && strings.Contains(seen, secretWord) {
				t.Errorf("%s, %s: %d %.300s", caller, name, status, seen)
			}
		}
		if after := w.state(ann) + w.state(team); after != before {
			t.Fatalf("%s changed\n%s\ninto\n%s", caller, before, after)
		}
	}
	Equal(t, slices.Contains(strings.Split(eve.Get("/hamr/v1/users").Body+eve.Get("/hamr/v1/shared").Body, `"`), "ann"), false)
}

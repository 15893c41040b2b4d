package e2e

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"hamr/internal/upstream"
	. "hamr/test/harness"
)

const (
	boilerSaid    = "The boiler at Quayside leaks, and my ticket is TK-48213."
	boilerSummary = "The user reported a leaking boiler at Quayside, under ticket TK-48213."
	loadedModel   = `{"models":[{"name":"m:latest","context_length":4096}]}`
)

var boilerAnswer = JSON(M{"summary": boilerSummary, "title": "Leaking boiler"})

// scribe is a scripted memory model. Unless a script matches its prompt, it quotes a conversation and confirms a fact.
type scribe struct {
	*Upstream
	mu      sync.Mutex
	calls   []Received
	scripts map[string]http.HandlerFunc // by a part of the request
}

func newScribe(t *testing.T) *scribe {
	t.Parallel()
	m := &scribe{Upstream: NewUpstream(t), scripts: map[string]http.HandlerFunc{}}
	m.Tells("/api/ps", loadedModel)
	m.Does(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		script := answering("Noted.")
		m.mu.Lock()
		if r.UserAgent() == upstream.AskerAgent {
			m.calls, script = append(m.calls, Received{Request: r, Body: string(body)}), answering(`{"kind":"fact"}`)
			if text, is := strings.CutPrefix(gjson.GetBytes(body, "messages.1.content").Str, "Conversation:"); is {
				script = answering(JSON(M{"summary": regexp.MustCompile(`\n\w+:`).ReplaceAllString(text, "")}))
			}
		}
		for part, own := range m.scripts {
			if strings.Contains(string(body), part) {
				script = own
			}
		}
		m.mu.Unlock()
		script(w, r)
	})
	return m
}

func answering(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, reply := DialectOf(r.URL.Path).Reply(content, false)
		fmt.Fprint(w, reply)
	}
}

func (m *scribe) on(part string, script http.HandlerFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts[part] = script
}

// asked returns the memory model's calls that have a part.
func (m *scribe) asked(part string) []Received {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.calls), func(r Received) bool { return !strings.Contains(r.Body, part) })
}

func (m *scribe) serve(home *Home, args ...string) *Server {
	return home.Serve(m.URL, append([]string{"--memory-model", "m", "--idle", "50ms"}, args...)...)
}

func gives(c Client, texts ...string) {
	c.Tell(texts...)
	c.Post("/hamr/v1/consolidate", "")
}

func awaitRefined(c Client) gjson.Result {
	Eventually(c.T, "the memory model's work", func() bool { return c.Status("memory_model.pending").Int() == 0 })
	return c.Status("memory_model")
}

func awaitNotice(c Client, part string) {
	Eventually(c.T, part, func() bool { return strings.Contains(c.Status("memory_model.notice").Str, part) })
}

func newestOf(c Client, kind string) gjson.Result {
	return c.Get("/hamr/v1/memories?kind=" + kind).Get("memories.0")
}

func TestTheMemoryModelRefinesWhatWasThereBefore(t *testing.T) {
	m, home := newScribe(t), NewHome(t)
	m.on("Quayside", answering(boilerAnswer))
	s := home.Serve(m.URL, "--idle", "0s")
	gives(s.Client, boilerSaid)
	Equal(t, s.Status("memory_model").Exists(), false)
	s.Stop()
	Equal(t, m.Chats.Load()+m.Probes.Load(), 0)

	s = m.serve(home)
	Equal(t, awaitRefined(s.Client).Get("failed").Int(), 0)
	Equal(t, newestOf(s.Client, "episode").Get("[text,title,refined]").Raw, JSON([]any{boilerSummary, "Leaking boiler", true}))
	Contains(t, s.Block("Where were we?"), "summary: "+boilerSummary)
	s.Stop()

	calls := len(m.asked(""))
	s = m.serve(home)
	time.Sleep(300 * time.Millisecond)
	Equal(t, len(m.asked("")), calls)
	Equal(t, s.Status("memory_model.pending").Int(), 0)
}

func TestTheMemoryModelMayAnswerAnything(t *testing.T) {
	m := newScribe(t)
	s := m.serve(NewHome(t))
	const unreadable, invented = "not the JSON", "name, number or date"
	summary := func(from, to string) string { return strings.Replace(boilerAnswer, from, to, 1) }
	raw := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
	}
	for name, c := range map[string]struct {
		script http.HandlerFunc
		cause  string
		calls  int
	}{
		"fenced":         {answering("Sure {thing}!\n```json\n" + boilerAnswer + "\n```"), "", 1},
		"listed":         {answering("[" + boilerAnswer + "]"), "", 1},
		"null title":     {answering(JSON(M{"summary": boilerSummary, "title": nil})), "", 1},
		"invented title": {answering(summary("Leaking boiler", "Musing")), "", 1},
		"cut title":      {answering(boilerAnswer[:len(boilerAnswer)-5]), "", 1},
		"thought first":  {answering(`<think>{"summary":"Musing"}</think>` + boilerAnswer), "", 1},
		"null summary":   {answering(`{"summary":null,"title":"Musing"}`), unreadable, 3},
		"cut summary":    {answering(boilerAnswer[:60]), unreadable, 3},
		"open thought":   {answering("<think>Musing " + boilerAnswer), unreadable, 3},
		"only reasoning": {raw(200, JSON(M{"message": M{"thinking": boilerAnswer}})), unreadable, 3},
		"refusal":        {answering("I cannot help with that."), unreadable, 3},
		"polite refusal": {answering(`{"summary":"I am sorry, but I refuse to help."}`), "strayed", 3},
		"repetition":     {answering(JSON(M{"summary": strings.Repeat(boilerSummary, 50)})), "repeated", 3},
		"endless": {func(w http.ResponseWriter, _ *http.Request) {
			for _, err := fmt.Fprint(w, `{"message":{"content":"`); err == nil; {
				_, err = fmt.Fprint(w, strings.Repeat("Musing ", 1000))
			}
		}, unreadable, 3},
		"name":      {answering(summary("The user", "Musing")), invented, 3},
		"number":    {answering(summary("48213", "48231")), invented, 3},
		"count":     {answering(summary("a leaking", "one leaking")), invented, 3},
		"date":      {answering(summary("reported", "reported yesterday")), invented, 3},
		"reference": {answering(summary(" TK-48213", "")), "reference number", 3},
		"negation":  {answering(summary("a leaking", "no leaking")), "negation", 3},
		"400":       {raw(400, "Musing"), "answered 400", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user, mark := s.As(t, name), "("+name+")"
			m.on(mark, c.script)
			said := strings.TrimSuffix(boilerSaid, ".") + " " + mark + "."
			gives(user, said)
			state, episode := awaitRefined(user), newestOf(user, "episode")
			Equal(t, len(m.asked(mark)), c.calls)
			Lacks(t, episode.Raw+state.Raw+s.Log(), "Musing")
			Contains(t, user.Block("What is the ticket for my boiler?"), "TK-48213")
			if c.cause == "" {
				Equal(t, episode.Get("text").Str, boilerSummary)
				return
			}
			Equal(t, episode.Get("text").Str, said)
			Equal(t, state.Get("failed").Int(), 1)
			Contains(t, state.Get("causes").Raw, c.cause)
		})
	}
}

func TestTheMemoryModelRetriesAFailingUpstreamWithinBounds(t *testing.T) {
	m := newScribe(t)
	m.on("Quayside", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	s := m.serve(NewHome(t))
	gives(s.Client, boilerSaid)
	Equal(t, awaitRefined(s.Client).Get("causes").Raw, `{"the upstream answered 500":1}`)
	Equal(t, len(m.asked("Quayside")), 3)
}

func TestTheMemoryModelJudgesFacts(t *testing.T) {
	m, home := newScribe(t), NewHome(t).WithEmbedder()
	s := home.Serve(m.URL)
	gives(s.Client, "I live in Tartu.")
	gives(s.Client, "I moved to Porto.", "I am allergic to sesame.", "I play the cello.", "Every Sunday I bake rye bread.")
	fact := func(word string) gjson.Result {
		return s.Get("/hamr/v1/memories?kind=fact").Get(`memories.#(text%"*` + word + `*")`)
	}
	s.Do("PATCH", "/hamr/v1/memories/"+fact("sesame").Get("id").Str, `{"pinned":true}`)
	Equal(t, fact("Tartu").Get("status").Str, "outdated")
	cello := fact("cello").Get("claim").Raw
	s.Stop()

	m.on("Sentence: I moved to Porto", answering(`{"kind":"hypothetical"}`))
	m.on("Sentence: I am allergic", answering(`{"kind":"passing"}`))
	m.on("Sentence: Every Sunday", answering(`{"kind":"fact","attribute":"habit","value":"Bake rye bread"}`))
	m.on("Sentence: I play the cello", answering(`{"kind":"fact","attribute":"hobby","value":"violin","facts":["I own a boat."]}`))
	s = m.serve(home)
	Equal(t, awaitRefined(s.Client).Get("failed").Int(), 0)
	s.Stop()
	s = m.serve(home)
	s.Post("/hamr/v1/consolidate", "")
	Equal(t, s.Status("facts").Int(), 5)
	for word, status := range map[string]string{"Porto": "rejected", "Tartu": "current", "sesame": "current", "cello": "current"} {
		Equal(t, fact(word).Get("status").Str, status)
	}
	Equal(t, fact("cello").Get("[refined,claim]").Raw, "[true,"+cello+"]")
	Equal(t, fact("rye").Get("claim.value").Str, "bake rye bread")
	Contains(t, s.Block("When did I move to Porto?"), "I moved to Porto.")

	Equal(t, s.Do("PATCH", "/hamr/v1/memories/"+fact("Porto").Get("id").Str, `{"status":"current"}`).Status, 200)
	awaitRefined(s.Client)
	Equal(t, fact("Porto").Get("status").Str+" "+fact("Tartu").Get("status").Str, "current outdated")
}

func TestAnUnfitMemoryModelIsTurnedOff(t *testing.T) {
	for reason, answer := range map[string]string{"rejected the fact": `{"kind":"passing"}`, "of no use": "Hello!"} {
		t.Run(reason, func(t *testing.T) {
			m := newScribe(t)
			m.on("Sentence: ", answering(answer))
			s := m.serve(NewHome(t))
			gives(s.Client, boilerSaid)
			awaitNotice(s.Client, reason)
			Equal(t, s.Status("memory_model.state").Str, "off")
			Eventually(t, "the log", func() bool { return strings.Contains(s.Log(), reason) })
			Equal(t, len(m.asked("Quayside")), 0)
		})
	}
}

func TestTheMemoryModelGivesWayToRequests(t *testing.T) {
	m := newScribe(t)
	began, cancelled, streaming, finish := make(chan bool, 9), make(chan bool, 9), make(chan bool), make(chan bool)
	m.on("Quayside", func(_ http.ResponseWriter, r *http.Request) {
		began <- true
		<-r.Context().Done()
		cancelled <- true
	})
	m.on("long answer", func(w http.ResponseWriter, r *http.Request) {
		close(streaming)
		<-finish
		answering("Done.")(w, r)
	})
	m.on(`"poll"`, func(http.ResponseWriter, *http.Request) {})
	s := m.serve(NewHome(t))
	gives(s.Client, boilerSaid)
	for len(began) == 0 {
		s.Do("GET", "/api/tags", `"poll"`)
	}
	<-began
	s.Do("GET", "/api/ps", `"poll"`)
	s.Do("POST", "/api/show", `"poll"`)
	time.Sleep(100 * time.Millisecond)
	Equal(t, len(cancelled), 0)

	var chat sync.WaitGroup
	chat.Go(func() { s.With("X-Hamr-Memory", "off").Chat("Give me a long answer.") })
	<-streaming
	<-cancelled
	time.Sleep(300 * time.Millisecond)
	Equal(t, len(began), 0)
	m.on("Quayside", answering(boilerAnswer))
	close(finish)
	chat.Wait()
	Equal(t, awaitRefined(s.Client).Get("failed").Int(), 0)
	Equal(t, m.asked("Quayside")[1].Body, m.asked("Quayside")[0].Body) // the first did not count as a try
}

func TestTheMemoryModelLoadsNothing(t *testing.T) {
	m := newScribe(t)
	m.Tells("/api/ps", `{"models":[{"name":"other:latest","context_length":4096}]}`)
	s := m.serve(NewHome(t), "--memory-model", "auto")
	chat := func(model, text string) {
		s.Post("/api/chat", JSON(M{
			"model": model, "keep_alive": "1h", "shift": false, "options": M{"num_ctx": 16384, "num_gpu": 3, "top_k": 7},
			"messages": []M{{"role": "user", "content": text, "images": []string{"aGk="}}},
		}))
		s.Post("/hamr/v1/consolidate", "")
	}
	awaitNotice(s.Client, "no chat")
	chat("big:cloud", boilerSaid)
	gives(s.Client, boilerSaid)
	awaitNotice(s.Client, "--cloud")
	chat("m", "Here is my server's log. "+strings.Repeat("The disk is full again and again. ", 60000))
	awaitNotice(s.Client, "never loads a model")
	Equal(t, len(m.asked("")), 0)

	m.Tells("/api/ps", strings.Replace(loadedModel, "4096", "16384", 1))
	awaitRefined(s.Client)
	Equal(t, len(m.asked("disk is full")) > 0, true)
	for _, call := range m.asked("") {
		Equal(t, gjson.Get(call.Body, "[model,options.num_ctx,options.num_gpu,shift,think,format.type]").Raw, `["m",16384,3,false,false,"object"]`)
		Lacks(t, call.Body, "keep_alive", "top_k", "images")
		Equal(t, len(call.Body) < 3000, true)
	}

	m.Tells("/api/ps", loadedModel) // by a client that goes around hamr
	gives(s.Client, "The ferry to Harris was late because of fog.")
	awaitRefined(s.Client)
	Equal(t, gjson.Get(m.asked("Harris")[0].Body, "[options.num_ctx,options.num_gpu]").Raw, "[4096]")
}

func TestTheMemoryModelDoesNotProlongAStay(t *testing.T) {
	for name, unloads := range map[string]int{"left alone": 1, "chatted with": 0, "used directly": 0} {
		t.Run(name, func(t *testing.T) {
			m := newScribe(t)
			expires := func(at time.Time) {
				m.Tells("/api/ps", JSON(M{"models": []M{{"name": "m", "context_length": 4096, "expires_at": at}}}))
			}
			m.Tells("/api/ps", `{"models":[]}`)
			s := m.serve(NewHome(t))
			gives(s.Client, boilerSaid)
			until := time.Now().Add(6 * time.Second)
			m.on("Quayside leaks", func(w http.ResponseWriter, r *http.Request) {
				expires(until.Add(time.Minute))
				answering(boilerAnswer)(w, r)
			})
			expires(until)
			s.Chat("Hi")
			awaitRefined(s.Client)
			time.Sleep(time.Until(until) - time.Second)
			Equal(t, len(m.asked(`"keep_alive"`)), 0)
			switch name {
			case "chatted with":
				s.Chat("Hi")
			case "used directly":
				expires(until.Add(2 * time.Minute))
			}
			time.Sleep(2 * time.Second)
			Eventually(t, "the unloading", func() bool { return len(m.asked(`"keep_alive":0`)) >= unloads })
			Equal(t, len(m.asked(`"keep_alive"`)), unloads)
		})
	}
}

func TestTheMemoryModelOnLlamaCpp(t *testing.T) {
	m := newScribe(t)
	const props = `{"default_generation_settings":{"n_ctx":4096},"is_sleeping":%t}`
	m.Tells("/api/ps", "")
	m.Tells("/props", fmt.Sprintf(props, true))
	m.on("Quayside", answering(boilerAnswer))
	s := m.serve(NewHome(t))
	gives(s.Client, boilerSaid)
	awaitNotice(s.Client, "never loads a model")
	m.Tells("/props", fmt.Sprintf(props, false))
	s.With("Authorization", "Bearer llama").Post("/v1/chat/completions", JSON(M{"model": "m", "messages": Messages("Hi")}))
	awaitRefined(s.Client)
	call := m.asked("Quayside")[0]
	Equal(t, call.URL.Path+" "+call.Header.Get("Authorization"), "/v1/chat/completions Bearer llama")
	Equal(t, gjson.Get(call.Body, "response_format.json_schema.schema.required.0").Str, "summary")
}

func TestForgettingReachesTheMemoryModelsWords(t *testing.T) {
	for _, when := range []string{"in flight", "afterwards"} {
		t.Run(when, func(t *testing.T) {
			m, home := newScribe(t), NewHome(t)
			began, forgotten := make(chan bool, 2), make(chan bool)
			m.on("Quayside", func(w http.ResponseWriter, r *http.Request) {
				if began <- true; when == "in flight" {
					<-forgotten
				}
				answering(boilerAnswer)(w, r)
			})
			s := m.serve(home)
			s.TellAt(time.Now().Format(time.RFC3339), boilerSaid)
			if <-began; when == "afterwards" {
				awaitRefined(s.Client)
				Contains(t, s.Given("Where were we?"), boilerSummary)
			}
			Equal(t, s.Do("DELETE", "/hamr/v1/memories/"+s.Stored()[0].Get("id").Str, "").Status/100, 2)
			close(forgotten)
			gives(s.Client, "The ferry to Harris was late because of fog.")
			awaitRefined(s.Client)

			all := s.Get("/hamr/v1/memories").Body + s.Status("memory_model").Raw + s.Log()
			home.Erased("Quayside", "48213", "eaking")
			Contains(t, all, "Harris")
			Lacks(t, all, "Quayside", "48213", "eaking")
		})
	}
}

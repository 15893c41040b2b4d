package e2e

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"

	. "hamr/test/harness"
)

func TestAppendAndList(t *testing.T) {
	s, _ := start(t)
	var messages []M
	for i := range 450 {
		messages = append(messages, M{"id": fmt.Sprint("m", i), "role": "user", "content": fmt.Sprint("note ", i)})
	}
	post := func(messages ...M) string {
		return s.Post("/hamr/v1/conversations?wait=true", JSON(M{"conversations": []M{{"id": "c", "messages": messages}}})).Body
	}
	Equal(t, post(messages[:300]...), `{"stored":300,"skipped":0}`+"\n")
	Equal(t, post(messages...), `{"stored":150,"skipped":300}`+"\n")
	odd := M{"role": "assistant", "name": "Bo", "content": " nul\x00 🎻\n", "time": "1969-03-02T23:30:00.5+09:00"}
	Equal(t, post(M{"role": "system", "content": "Be brief."}, odd, odd), `{"stored":2,"skipped":1}`+"\n")

	stored := s.Stored()
	Equal(t, len(stored), 452)
	for i, m := range stored[:450] {
		Equal(t, m.Get("[text,kind,status,sources]").Raw, fmt.Sprintf(`["note %d","message","current",[{"conversation":"c","message":"m%[1]d"}]]`, i))
	}
	last := stored[451]
	Equal(t, last.Get("text").Str, " nul\x00 🎻\n")
	Equal(t, last.Get("[time,name,role]").Raw, `["1969-03-02T14:30:00.5Z","Bo","assistant"]`)
	Equal(t, last.Get("sources.0.message").Str, last.Get("id").Str)
	Equal(t, s.Post("/hamr/v1/consolidate", "").Get("[ready,messages,facts,pending]").Raw, "[true,452,0,0]")
	Equal(t, s.Status("episodes").Int(), int64(len(made(s.Client, "episode"))))
	Equal(t, s.Get("/hamr/v1/memories?kind=fact").Body, `{"memories":[],"next":""}`+"\n")
}

func TestBadRequestsNameTheFieldAndStoreNothing(t *testing.T) {
	s, _ := start(t)
	second := func(message string) string {
		return `{"conversations":[{"id":"c","messages":[{"role":"user","content":"fine"},` + message + `]}]}`
	}
	for _, c := range []struct {
		route, body string
		status      int
		names       string
	}{
		{"POST /conversations", second(`{"role":"pirate","content":"x"}`), 422, "messages[1].role"},
		{"POST /conversations", second(`{"role":"user"}`), 422, "content"},
		{"POST /conversations", second(`{"role":"user","content":7}`), 422, "messages[1].content"},
		{"POST /conversations", second(`{"role":"user","content":null}`), 422, "messages[1].content"},
		{"POST /conversations", second(`{"role":"user","content":"x","time":"yesterday"}`), 422, "messages[1].time"},
		{"POST /conversations", second(`{"role":"user","content":"x","timestamp":1}`), 422, "timestamp"},
		{"POST /conversations", second(`{"role":"user","content":"x","time":"9999-12-31T23:59:59-12:00"}`), 422, "messages[1].time"},
		{"POST /conversations", second(`null`), 422, "messages[1]"},
		{"POST /conversations", second(`{"role":"user","content":"` + strings.Repeat("x", 4<<20+1) + `"}`), 413, "messages[1].content"},
		{"POST /conversations", second("{\"role\":\"user\",\"content\":\"caf\xe9\"}"), 400, "UTF-8"},
		{"POST /conversations", second(strings.Repeat("[", 1e6)), 400, "deeper than 256"},
		{"POST /conversations", `{"conversations":[{"messages":[]}]}`, 422, "id"},
		{"POST /conversations", `{"conversations":null}`, 422, "conversations"},
		{"POST /conversations", `{"conversations":[`, 400, "body"},
		{"POST /conversations", ``, 400, "body"},
		{"POST /conversations?wait=perhaps", second(`{"role":"user","content":"x"}`), 422, "wait"},
		{"POST /recall", `{}`, 422, "query"},
		{"POST /recall", `{"query":" "}`, 422, "query"},
		{"POST /recall", `{"query":"x","limit":-1}`, 422, "limit"},
		{"POST /recall", `{"query":"x","budget":-1}`, 422, "budget"},
		{"POST /recall", `{"query":"x","kinds":["dream"]}`, 422, "kinds"},
		{"POST /embeddings", `{"input":[1,2]}`, 422, "not token ids"},
		{"POST /embeddings", `{"input":[]}`, 422, "input"},
		{"POST /embeddings", `{"input":"x"}`, 503, "--embedder is none"},
		{"GET /memories?cursor=!", ``, 422, "cursor"},
		{"GET /memories?kind=dream", ``, 422, "kind"},
		{"GET /receipts/none", ``, 404, "receipt none"},
		{"GET /recall", ``, 405, "POST"},
		{"GET /nowhere", ``, 404, "openapi.json"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		reply := s.Do(method, "/hamr/v1"+path, c.body)
		if reply.Status != c.status || !strings.Contains(reply.Get("detail").Str, c.names) || len(reply.Body) > 2000 ||
			reply.Header.Get("Content-Type") != "application/problem+json" {
			t.Errorf("%s %.200s: got %d %.500s, want %d and %q", c.route, c.body, reply.Status, reply.Body, c.status, c.names)
		}
	}
	Equal(t, s.Transcript(), "")
}

func TestOversizeBodyIsRefusedUnread(t *testing.T) {
	s, _ := start(t)
	// The body never comes: its declared length must be enough.
	r, err := http.NewRequest("POST", s.URL+"/hamr/v1/conversations", unsent(t))
	Must(t, err)
	r.ContentLength = 128<<20 + 1
	reply, err := http.DefaultClient.Do(r)
	Must(t, err)
	defer reply.Body.Close()
	Equal(t, reply.StatusCode, http.StatusRequestEntityTooLarge)
}

func TestBodiesAsWindowsWritesThem(t *testing.T) {
	s, _ := start(t)
	s.Tell("Café au lait")
	const query = "\ufeff{\"query\":\r\n\"café\"}"
	var utf16 []byte
	for _, r := range query {
		utf16 = binary.LittleEndian.AppendUint16(utf16, uint16(r))
	}
	for _, body := range []string{query, string(utf16)} {
		Contains(t, s.With("Content-Type", "application/x-www-form-urlencoded").Post("/hamr/v1/recall", body).Body, "Café au lait")
	}
}

func TestEmbeddings(t *testing.T) {
	t.Parallel()
	s := NewHome(t).WithEmbedder().Serve(NewUpstream(t).URL)
	list := s.Post("/hamr/v1/embeddings", `{"model":"any","user":"x","input":["a small dog","a puppy","tax law"]}`)
	Equal(t, list.Get("[object,model,data.#.index,data.0.embedding.#]").Raw, `["list","all-MiniLM-L6-v2",[0,1,2],384]`)
	cosine := func(i, j int) (sum float64) {
		a, b := list.Get(fmt.Sprintf("data.%d.embedding", i)).Array(), list.Get(fmt.Sprintf("data.%d.embedding", j)).Array()
		for k := range a {
			sum += a[k].Num * b[k].Num
		}
		return sum
	}
	if math.Abs(cosine(0, 0)-1) > 1e-4 || cosine(0, 1) < 0.6 || cosine(0, 2) > 0.3 {
		t.Errorf("cosines: %v to itself, %v to its like, %v to another", cosine(0, 0), cosine(0, 1), cosine(0, 2))
	}

	packed, err := base64.StdEncoding.DecodeString(s.Post("/hamr/v1/embeddings", `{"input":"a puppy","encoding_format":"base64"}`).Get("data.0.embedding").Str)
	Must(t, err)
	for k, x := range list.Get("data.1.embedding").Array() {
		Equal(t, math.Float32frombits(binary.LittleEndian.Uint32(packed[4*k:])), float32(x.Num))
	}
	Contains(t, s.Do("POST", "/hamr/v1/embeddings", `{"input":"x","dimensions":8}`).Get("detail").Str, "dimensions", "384")
}

func TestOpenAPI(t *testing.T) {
	s, _ := start(t)
	Contains(t, s.Get("/hamr/openapi.json").Get("paths.@keys").Raw,
		`"/hamr/v1/status"`, `"/hamr/v1/conversations"`, `"/hamr/v1/recall"`, `"/hamr/v1/memories"`, `"/hamr/v1/receipts/{id}"`, `"/hamr/v1/embeddings"`)
}

func unsent(t *testing.T) io.Reader {
	r, w := io.Pipe()
	t.Cleanup(func() { w.Close() })
	return r
}

package embed_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"hamr/internal/embed"
	"hamr/internal/hub"
)

type routes = map[string]http.HandlerFunc

func onUpstream(t *testing.T, model string, handlers routes) embed.Source {
	mux := http.NewServeMux()
	for route, handler := range handlers {
		mux.Handle(route, handler)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return embed.Source{Name: "upstream:" + model, Upstream: must(url.Parse(server.URL))}
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// lengths embeds a text as [its length, 1], and lists the vectors backwards.
// It takes at most 16 texts of 1 to 300 bytes.
func lengths(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	if json.NewDecoder(r.Body).Decode(&request) != nil || len(request.Input) > 16 || slices.Contains(request.Input, "") {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	var data []string
	for i, text := range slices.Backward(request.Input) {
		if len(text) > 300 {
			answer(http.StatusInternalServerError, `{"error":{"message":"input is too large to process"}}`)(w, r)
			return
		}
		data = append(data, fmt.Sprintf(`{"index":%d,"embedding":[%d,1]}`, i, len(text)))
	}
	fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(data, ","))
}

func lengthOf(t *testing.T, v []float32) int {
	t.Helper()
	if norm := math.Hypot(float64(v[0]), float64(v[1])); math.Abs(norm-1) > 1e-6 {
		t.Errorf("%v is not of unit length", v)
	}
	return int(math.Round(float64(v[0] / v[1])))
}

func TestUpstreamVectors(t *testing.T) {
	source, ctx := onUpstream(t, "tiny", routes{"/v1/embeddings": lengths}), t.Context()
	if _, err := source.Open(); !errors.Is(err, hub.ErrNotCached) {
		t.Errorf("Open: %v, want ErrNotCached", err)
	}
	e := must(source.Download(ctx))
	if e.ID() != "upstream:tiny:2" || e.English() {
		t.Errorf("ID = %s, English = %t", e.ID(), e.English())
	}
	var texts []string
	for n := range 40 {
		texts = append(texts, strings.Repeat("a", n))
	}
	texts[20] = strings.Repeat("a", 100_000)
	vectors := must(e.Bulk(ctx, texts))
	for i := range texts {
		if got := lengthOf(t, vectors[i]); i == 20 && got < 200 || i != 20 && got != max(i, 1) {
			t.Errorf("text %d was embedded with %d bytes", i, got)
		}
	}
}

func TestUpstreamPrompts(t *testing.T) {
	for model, want := range map[string][2]int{
		"nomic-embed-text:v1.5":          {len("search_query: a"), len("search_document: a")},
		"acme/multilingual-e5-large:f16": {len("query: a"), len("passage: a")},
		"multilingual-e5-large-instruct": {1, 1},
	} {
		e := must(onUpstream(t, model, routes{"/v1/embeddings": lengths}).Download(t.Context()))
		if got := [2]int{lengthOf(t, must(e.Query(t.Context(), "a"))), lengthOf(t, must(e.Passage(t.Context(), "a")))}; got != want {
			t.Errorf("%s: the query and the passage had %v bytes, want %v", model, got, want)
		}
	}
}

func TestUpstreamIDFollowsTheWeights(t *testing.T) {
	for route, list := range map[string]string{
		"/api/tags":  `{"models":[{"name":"other:latest","digest":"0"},{"name":"tiny:latest","digest":"%d"}]}`,
		"/v1/models": `{"data":[{"id":"/models/any.gguf","meta":{"n_params":7,"size":%d}}]}`,
	} {
		id := func(model string, weights int) string {
			source := onUpstream(t, model, routes{"/v1/embeddings": lengths, route: answer(http.StatusOK, fmt.Sprintf(list, weights))})
			return must(source.Download(t.Context())).ID()
		}
		if a, same, other := id("tiny", 1), id("tiny:latest", 1), id("tiny", 2); a != same || a == other {
			t.Errorf("%s: the IDs are %s, %s and %s; want only the first two alike", route, a, same, other)
		}
		_, err := onUpstream(t, "tiny", routes{"/v1/embeddings": lengths, route: answer(http.StatusBadGateway, "")}).Download(t.Context())
		wantError(t, err, false, "502")
	}
}

func TestUpstreamFailuresNameTheFix(t *testing.T) {
	for want, reply := range map[string]http.HandlerFunc{
		`(not found); check the name, or get the model with "ollama pull tiny"`: answer(http.StatusNotFound, `{"error":"not found"}`),
		"--embeddings":               answer(http.StatusNotImplemented, ""),
		"no key":                     answer(http.StatusUnauthorized, ""),
		"too long":                   answer(http.StatusBadRequest, `{"error":"too long"}`),
		"did not send one vector":    answer(http.StatusOK, "<html>"),
		"tiny is an embedding model": answer(http.StatusOK, `{"data":[{"index":0,"embedding":[0,0]}]}`),
		"one vector for each text":   answer(http.StatusOK, `{"data":[{"index":1,"embedding":[1]}]}`),
		"cannot reach the upstream":  func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		_, err := onUpstream(t, "tiny", routes{"/v1/embeddings": reply}).Download(t.Context())
		wantError(t, err, false, "embedder upstream:tiny", want)
	}
	_, err := embed.Source{Name: "upstream:tiny"}.Download(t.Context())
	wantError(t, err, true, "--upstream")
}

func TestUpstreamThatChangesOrHangs(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	replies := make(chan http.HandlerFunc, 3)
	replies <- lengths
	replies <- answer(http.StatusOK, `{"data":[{"index":0,"embedding":[1,2,3]}]}`)
	replies <- func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice the client leave
		cancel()
		<-r.Context().Done()
	}
	e := must(onUpstream(t, "tiny", routes{"/v1/embeddings": func(w http.ResponseWriter, r *http.Request) { (<-replies)(w, r) }}).Download(ctx))
	_, err := e.Query(ctx, "a")
	wantError(t, err, false, "3 dimensions, not 2")
	if _, err := e.Query(ctx, "a"); !errors.Is(err, context.Canceled) {
		t.Errorf("Query: %v, want context.Canceled", err)
	}
}

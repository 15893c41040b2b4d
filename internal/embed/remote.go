package embed

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hamr/internal/bert"
	"hamr/internal/upstream"
)

const (
	remoteBatch   = 16              // texts a request; a query may wait behind one batch at the upstream
	remoteBytes   = 8 << 10         // of a text
	remoteReply   = 16 << 20        // bytes
	remoteTimeout = 3 * time.Minute // for a request, which may have to load the model
)

// remote asks the upstream for vectors, through OpenAI's route.
type remote struct {
	server  *upstream.Server
	model   string
	prompts bert.Prompts
	dim     int
	id      string
}

// connect tries the model out. No answer of the upstream's is taken as lasting,
// since its owner can pull the model or restart it while hamr runs.
func connect(ctx context.Context, base *url.URL, key, model string) (Embedder, error) {
	if base == nil {
		return nil, lasting{errors.New("there is no upstream; set --upstream")}
	}
	r := &remote{server: upstream.New(base, key), model: model, prompts: promptsByName(model)}
	v, err := r.Passage(ctx, "hello")
	if err != nil {
		return nil, err
	}
	weights, err := r.describeWeights(ctx)
	if err != nil {
		return nil, err
	}
	r.dim = len(v)
	r.id = fmt.Sprintf("%s%s:%d", upstreamPrefix, strings.TrimSuffix(model, ":latest"), r.dim)
	if weights != "" {
		r.id += "+" + fingerprint(weights)
	}
	return r, nil
}

// describeWeights returns what the upstream says of the model's file, or "". A
// hash of a vector would not do: its digits change with the hardware and the batch.
func (r *remote) describeWeights(ctx context.Context) (string, error) {
	list := func(route, field string) ([]gjson.Result, error) {
		status, reply, err := r.send(ctx, http.MethodGet, route, nil)
		if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
			err = r.refusal(status, reply) // to go on would give the same model another ID
		}
		return reply.Get(field).Array(), err
	}
	ollama, err := list("/api/tags", "models")
	if err != nil {
		return "", err
	}
	for _, m := range ollama {
		name, digest := m.Get("name").Str, m.Get("digest").Str
		if digest != "" && (strings.EqualFold(name, r.model) || strings.EqualFold(name, r.model+":latest")) {
			return digest, nil
		}
	}
	// llama.cpp with one model answers with it, whatever name was asked for.
	llama, err := list("/v1/models", "data")
	for _, m := range llama {
		if name := m.Get("id").Str; m.Get("meta").IsObject() && (len(llama) == 1 || name == r.model) {
			return path.Base(name) + m.Get("meta.[n_params,size]").Raw, err
		}
	}
	return "", err
}

func (r *remote) ID() string { return r.id }

func (r *remote) English() bool { return false }

func (r *remote) Query(ctx context.Context, text string) ([]float32, error) {
	return only(r.embed(ctx, r.prompts.Query, []string{text}, remoteBytes))
}

func (r *remote) Passage(ctx context.Context, text string) ([]float32, error) {
	return only(r.embed(ctx, r.prompts.Passage, []string{text}, remoteBytes))
}

func only(vectors [][]float32, err error) ([]float32, error) {
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (r *remote) Bulk(ctx context.Context, texts []string) (all [][]float32, err error) {
	for batch := range slices.Chunk(texts, remoteBatch) {
		vectors, err := r.embed(ctx, r.prompts.Passage, batch, remoteBytes)
		if err != nil {
			return nil, err
		}
		all = append(all, vectors...)
	}
	return all, nil
}

// tooLong matches the complaints of servers that will not cut a text themselves.
var tooLong = regexp.MustCompile(`(?i)too (large|long)|context (size|length)`)

// embed makes one request for the first limit bytes of each text, and more
// requests if the model finds one too long: it must not hold up the others.
func (r *remote) embed(ctx context.Context, prompt string, texts []string, limit int) ([][]float32, error) {
	const shortest = 64 // bytes
	input := make([]string, len(texts))
	for i, text := range texts {
		// Servers refuse an empty text.
		input[i] = cmp.Or(prompt+strings.ToValidUTF8(text[:min(len(text), limit)], ""), " ")
	}
	body, err := json.Marshal(map[string]any{"model": r.model, "input": input})
	if err != nil {
		return nil, err
	}
	status, reply, err := r.send(ctx, http.MethodPost, "/v1/embeddings", body)
	long := tooLong.MatchString(complaint(reply))
	switch {
	case err != nil:
		return nil, err
	case status == http.StatusOK:
		return r.vectors(reply, len(texts))
	case long && len(texts) > 1:
		front, err := r.embed(ctx, prompt, texts[:len(texts)/2], limit)
		if err != nil {
			return nil, err
		}
		back, err := r.embed(ctx, prompt, texts[len(texts)/2:], limit)
		return append(front, back...), err
	case long && min(limit, len(texts[0])) > shortest:
		return r.embed(ctx, prompt, texts, min(limit, len(texts[0]))*2/3)
	}
	return nil, r.refusal(status, reply)
}

func (r *remote) send(ctx context.Context, method, route string, body []byte) (status int, reply gjson.Result, err error) {
	limited, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(limited, method, r.server.URL.JoinPath(route).String(), bytes.NewReader(body))
	if err != nil {
		return 0, reply, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := (&http.Client{Transport: r.server}).Do(req)
	if err == nil {
		defer resp.Body.Close()
		body, err = io.ReadAll(io.LimitReader(resp.Body, remoteReply))
	}
	if err != nil {
		return 0, reply, cmp.Or(ctx.Err(), r.server.Unreachable(err))
	}
	return resp.StatusCode, gjson.ParseBytes(body), nil
}

// vectors returns the n vectors of a reply, in the order of their texts.
func (r *remote) vectors(reply gjson.Result, n int) ([][]float32, error) {
	var data []struct {
		Index     int
		Embedding []float32
	}
	malformed := fmt.Errorf("the upstream at %s did not send one vector for each text; check that %s is an embedding model", r.server, r.model)
	if json.Unmarshal([]byte(reply.Get("data").Raw), &data) != nil || len(data) != n {
		return nil, malformed
	}
	vectors := make([][]float32, n)
	for _, d := range data {
		if d.Index < 0 || d.Index >= n || vectors[d.Index] != nil || !slices.ContainsFunc(d.Embedding, func(x float32) bool { return x != 0 }) {
			return nil, malformed
		}
		if r.dim != 0 && len(d.Embedding) != r.dim {
			return nil, fmt.Errorf("the upstream's %s now has %d dimensions, not %d; restart hamr to use the new model", r.model, len(d.Embedding), r.dim)
		}
		vectors[d.Index] = bert.Normalize(d.Embedding)
	}
	return vectors, nil
}

func complaint(reply gjson.Result) string {
	return cmp.Or(reply.Get("error.message").Str, reply.Get("error").Str)
}

func (r *remote) refusal(status int, reply gjson.Result) error {
	fix := "the upstream's log may say more"
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		fix = "hamr has no key for it, so choose another --embedder, or put a user and password in --upstream"
	case http.StatusNotFound:
		fix = fmt.Sprintf(`check the name, or get the model with "ollama pull %s"`, r.model)
	case http.StatusBadRequest, http.StatusNotImplemented:
		fix = "choose an embedding model, and start llama.cpp with --embeddings"
	}
	return fmt.Errorf("the upstream at %s answered %d (%.300s); %s", r.server, status, cmp.Or(complaint(reply), http.StatusText(status)), fix)
}

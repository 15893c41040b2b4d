package harness

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Round is what a scripted model does with one request.
type Round struct {
	Text  string
	Calls [][2]string      // names and arguments
	Does  http.HandlerFunc // in the place of those
}

// Calling returns a round of calls, given a name and arguments for each.
func Calling(pairs ...string) (r Round) {
	for pair := range slices.Chunk(pairs, 2) {
		r.Calls = append(r.Calls, [2]string(pair))
	}
	return r
}

// Failing returns a round that is answered with an error.
func Failing(status int, message string) Round {
	return Round{Does: func(w http.ResponseWriter, _ *http.Request) { http.Error(w, JSON(M{"error": message}), status) }}
}

// Plays answers chats with the rounds, and then with the last again. The result returns the requests so far.
// Round n, from 1, counts 100n tokens in and 10 out.
func (u *Upstream) Plays(rounds ...Round) (requests func() []gjson.Result) {
	var mu sync.Mutex
	var seen []gjson.Result
	u.Does(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		seen = append(seen, gjson.ParseBytes(body))
		n := len(seen)
		mu.Unlock()
		switch round, stream := rounds[min(n, len(rounds))-1], gjson.GetBytes(body, "stream").Bool(); {
		case round.Does != nil:
			round.Does(w, r)
		case r.URL.Path == "/api/chat":
			round.ollama(w, n, stream)
		default:
			round.openAI(w, n, stream)
		}
	})
	return func() []gjson.Result {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}

func (r Round) ollama(w http.ResponseWriter, n int, stream bool) {
	var calls []M
	for i, c := range r.Calls {
		calls = append(calls, M{"id": fmt.Sprintf("call%d%d", n, i), "function": M{"index": i, "name": c[0], "arguments": gjson.Parse(c[1]).Value()}})
	}
	message := M{"role": "assistant", "content": r.Text, "tool_calls": calls}
	w.Header().Set("Content-Type", "application/json")
	if stream {
		w.Header().Set("Content-Type", "application/x-ndjson")
		for word := range strings.SplitAfterSeq(r.Text, " ") {
			fmt.Fprintln(w, JSON(M{"message": M{"role": "assistant", "content": word}, "done": false}))
		}
		message["content"] = ""
		fmt.Fprintln(w, JSON(M{"message": message, "done": false}))
		delete(message, "tool_calls")
	}
	fmt.Fprintln(w, JSON(M{"message": message, "done": true, "done_reason": "stop", "prompt_eval_count": 100 * n, "eval_count": 10}))
}

// openAI streams a call's arguments in fragments, as llama.cpp does.
func (r Round) openAI(w http.ResponseWriter, n int, stream bool) {
	id, reason, usage := fmt.Sprint("reply", n), "stop", M{"prompt_tokens": 100 * n, "completion_tokens": 10, "total_tokens": 100*n + 10}
	deltas := []M{{"role": "assistant", "content": nil}}
	for word := range strings.SplitAfterSeq(r.Text, " ") {
		deltas = append(deltas, M{"content": word})
	}
	var calls []M
	for i, c := range r.Calls {
		call := func(arguments string) M {
			return M{"index": i, "id": fmt.Sprintf("call%d%d", n, i), "type": "function", "function": M{"name": c[0], "arguments": arguments}}
		}
		half := len(c[1]) / 2
		calls, reason = append(calls, call(c[1])), "tool_calls"
		deltas = append(deltas, M{"tool_calls": []M{call(c[1][:half])}}, M{"tool_calls": []M{{"index": i, "function": M{"arguments": c[1][half:]}}}})
	}
	if w.Header().Set("Content-Type", "application/json"); !stream {
		message := M{"role": "assistant", "content": r.Text, "tool_calls": calls}
		fmt.Fprint(w, JSON(M{"id": id, "usage": usage, "choices": []M{{"index": 0, "message": message, "finish_reason": reason}}}))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, delta := range deltas {
		fmt.Fprintf(w, "data: %s\n\n", JSON(M{"id": id, "choices": []M{{"index": 0, "delta": delta, "finish_reason": nil}}}))
	}
	fmt.Fprintf(w, "data: %s\n\n", JSON(M{"id": id, "choices": []M{{"index": 0, "delta": M{}, "finish_reason": reason}}}))
	fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", JSON(M{"id": id, "choices": []M{}, "usage": usage}))
}

package proxy

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"hamr/internal/dialect"
	"hamr/internal/memory"
)

const (
	maxRounds = 3 // of calls; one more follows, without hamr's tools
	maxCalls  = 8 // in a round
	// A result has between so many bytes, as the window allows.
	leastResult, mostResult = 400, 4000
)

// rounds is one request's rounds of tools. As the body of a streamed reply it
// does its work when it is read, so a client that leaves ends it.
type rounds struct {
	*tooling
	request *http.Request
	body    string // without hamr's tools
	splice  *dialect.Splice
	ran     int // rounds of calls
	results int // their bytes
	reply   *http.Response
	lines   *bufio.Scanner // of the reply
	ready   bytes.Buffer   // for the client
	err     error          // that follows it
}

func (r *rounds) send(body string) (*http.Response, error) {
	request := r.request.Clone(r.request.Context())
	request.Header.Del("X-Conversation-Id") // llama.cpp would replay a round to its page, and outlast a client that left
	setBody(request, []byte(body))
	return r.next.RoundTrip(request)
}

// follow returns the reply for the client, given that of the first round.
func (r *rounds) follow(first *http.Response) (*http.Response, error) {
	r.reply, r.splice = first, r.turn.request.Splice(first.Header.Get("Content-Type"), r.run)
	if !r.splice.Streamed() {
		return r.whole()
	}
	reply := *first
	reply.Body, reply.ContentLength = r, -1
	reply.Header.Del("Content-Length")
	return &reply, nil
}

func (r *rounds) run(calls []*dialect.Call) (results []string) {
	ctx := r.request.Context()
	if r.ran == maxRounds || ctx.Err() != nil {
		return nil
	}
	r.ran++
	for i, c := range calls {
		result := fmt.Sprintf("Error: only %d calls are run at a time", maxCalls)
		if i < maxCalls {
			result = r.Run(ctx, r.turn.Turn, c.Name, c.Arguments, r.room())
		}
		results, r.results = append(results, result), r.results+len(result)
	}
	if r.ran == maxRounds {
		results[len(results)-1] += "\n\nNow answer the user, in plain words."
	}
	return results
}

// room returns the bytes that a result may have: half of what the window has left, at three to a token.
func (r *rounds) room() int {
	room := r.turn.request.Room
	if room.Window == 0 {
		return mostResult
	}
	return min(max((3*(room.Free-r.turn.Added())-r.results)/2, leastResult), mostResult)
}

// advance ends a round, and reports whether another has begun.
func (r *rounds) advance() (bool, error) {
	r.reply.Body.Close()
	body, err := r.splice.Next(r.body)
	if body == "" {
		return false, err
	}
	if r.ran < maxRounds { // Ollama ignores tool_choice, so only their absence ends the calls
		body = dialect.Offering(body, r.Offered)
	}
	reply, err := r.send(body) //nolint:bodyclose // the next advance or Close does
	if err != nil {
		return false, r.turn.proxy.Upstream.Unreachable(err)
	}
	r.reply, r.lines = reply, nil
	return true, nil
}

// whole runs the rounds of a reply that is not streamed.
func (r *rounds) whole() (*http.Response, error) {
	for r.reply.StatusCode == http.StatusOK {
		data, err := io.ReadAll(io.LimitReader(r.reply.Body, memory.MaxBodyBytes))
		if err != nil {
			r.reply.Body.Close()
			return nil, err
		}
		body := r.splice.Event(string(data))
		more, err := r.advance()
		if more {
			continue
		}
		if err := r.request.Context().Err(); err != nil {
			return nil, err
		}
		if err != nil {
			body, r.reply.StatusCode = r.splice.Failure(err.Error()), http.StatusBadGateway
		}
		r.reply.Body, r.reply.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
		r.reply.Header.Set("Content-Length", strconv.Itoa(len(body)))
		break
	}
	return r.reply, nil
}

func (r *rounds) Read(p []byte) (int, error) {
	for r.ready.Len() == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.step()
	}
	return r.ready.Read(p)
}

// step reads a line of the stream, or goes on to the next round.
func (r *rounds) step() error {
	if r.lines == nil {
		r.lines = bufio.NewScanner(r.reply.Body)
		r.lines.Buffer(nil, memory.MaxBodyBytes)
	}
	if r.lines.Scan() {
		r.ready.WriteString(r.splice.Line(r.lines.Text()))
		return nil
	}
	if err := r.lines.Err(); err != nil {
		return err // a broken stream reaches the client as broken
	}
	more, err := r.advance()
	if more && r.reply.StatusCode != http.StatusOK {
		head := peek(r.reply)
		cause := gjson.GetBytes(head, "error")
		err = fmt.Errorf("after a round of tools, the upstream answered %d: %.500s", r.reply.StatusCode, cmp.Or(cause.Get("message").Str, cause.Str, string(head)))
	} else if more {
		return nil
	}
	if err != nil {
		r.ready.WriteString(r.splice.Failure(err.Error()))
	}
	return io.EOF
}

func (r *rounds) Close() error { return r.reply.Body.Close() }

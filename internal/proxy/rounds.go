package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"hamr/internal/memory"
)

var errCutOff = errors.New("the upstream's reply was cut off")

// course makes one reply for the client out of one or more of the upstream's, which are its rounds.
type course interface {
	// Streamed reports whether replies are to be given to Line, and not to Event.
	Streamed() bool
	// Line and Event return what the client is to get for a line of a stream, and for a whole body.
	Line(line string) string
	Event(body string) string
	// Failure returns the end of a reply that cannot go on.
	Failure(message string) string
	// Abandoned reports whether the rest of this round is not wanted.
	Abandoned() bool
	// advance ends a round. It returns the reply of the next, or else what the client has yet to get.
	advance() (next *http.Response, rest string, err error)
}

// rounds runs a course. As the body of a streamed reply it does its work when
// it is read, so a client that leaves ends it.
type rounds struct {
	course
	reply *http.Response
	lines *bufio.Scanner // of the reply
	ready bytes.Buffer   // for the client
	err   error          // that follows it
}

// send asks for a round.
func send(to http.RoundTripper, r *http.Request, body string) (*http.Response, error) {
	r = unseen(r)
	setBody(r, []byte(body))
	return to.RoundTrip(r)
}

// unseen returns a copy of a request, for a reply that only hamr is to read.
func unseen(r *http.Request) *http.Request {
	r = r.Clone(r.Context())
	r.Header.Del("Accept-Encoding")
	r.Header.Del("X-Conversation-Id") // llama.cpp would replay a round to its page, and outlast a client that left
	return r
}

// follow returns the reply for the client, given that of the first round.
func follow(ctx context.Context, c course, first *http.Response) (*http.Response, error) {
	r := &rounds{course: c, reply: first}
	if !c.Streamed() {
		return r.whole(ctx)
	}
	reply := *first
	reply.Body, reply.ContentLength = r, -1
	reply.Header.Del("Content-Length")
	return &reply, nil
}

// whole runs the rounds of a reply that is not streamed.
func (r *rounds) whole(ctx context.Context) (*http.Response, error) {
	for r.reply.StatusCode == http.StatusOK {
		data, err := io.ReadAll(io.LimitReader(r.reply.Body, memory.MaxBodyBytes))
		r.Close()
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errCutOff, err)
		}
		body := r.Event(string(data))
		next, rest, err := r.advance()
		if next != nil {
			r.reply = next
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		body += rest
		if err != nil {
			body, r.reply.StatusCode = r.Failure(err.Error()), http.StatusBadGateway
		}
		replaceBody(r.reply, body)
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
	if !r.Abandoned() && r.lines.Scan() {
		r.ready.WriteString(r.Line(r.lines.Text()))
		return nil
	}
	if err := r.lines.Err(); err != nil && !r.Abandoned() {
		return err // a broken stream reaches the client as broken
	}
	r.Close()                      // which stops the model, so that the next round need not queue behind it
	next, rest, err := r.advance() //nolint:bodyclose // the next step or Close does
	if next != nil {
		r.reply, r.lines = next, nil
		return nil
	}
	r.ready.WriteString(rest)
	if err != nil {
		r.ready.WriteString(r.Failure(err.Error()))
	}
	return io.EOF
}

func (r *rounds) Close() error { return r.reply.Body.Close() }

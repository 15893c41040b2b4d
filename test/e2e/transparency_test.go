package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	. "hamr/test/harness"
)

// The upstream sends its next byte only once the client has the one before, so
// any buffering would hang this test.
func TestEveryByteIsFlushedAtOnce(t *testing.T) {
	s, up := start(t)
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, user string) {
		const text = "Grüße, 世界 🎻 \"}\" \\"
		contentType, body := d.Reply(text, stream)
		received := make(chan struct{}, 1)
		up.Does(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", contentType)
			for i := range len(body) {
				fmt.Fprint(w, body[i:i+1])
				w.(http.Flusher).Flush()
				select {
				case <-received:
				case <-r.Context().Done():
					return
				}
			}
		})
		c := s.As(t, user)
		reply, err := c.Open("POST", d.Path, strings.NewReader(d.Request("m", stream, "greet")))
		Must(t, err)
		defer reply.Body.Close()
		got := make([]byte, len(body))
		for i := range got {
			_, err := io.ReadFull(reply.Body, got[i:i+1])
			Must(t, err)
			if i == strings.LastIndexByte(body, '}') { // the last event is whole, and the stream still open
				Equal(t, c.Transcript(), "greet; "+text)
			}
			received <- struct{}{}
		}
		Equal(t, string(got), body)
	})
}

func TestLongLines(t *testing.T) {
	s, up := start(t)
	long := strings.Repeat("x", 1<<20)
	up.Says(long)
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, user string) {
		c := s.As(t, user)
		_, want := d.Reply(long, stream)
		Equal(t, c.Post(d.Path, d.Request("m", stream, "go on")).Body, want)
		Equal(t, c.Transcript(), "go on; "+long)
	})
}

func TestPassThrough(t *testing.T) {
	s, up := start(t)
	up.Does(func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = nil
		w.Header()["X-Theirs"] = []string{"1", "2"}
		w.Header().Set("Content-Encoding", "gzip")
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprint(w, "<html>")
	})
	body := JSON(M{"messages": Messages("I play the cello.")})
	for _, c := range [][2]string{
		{"PUT", "/api/chat"}, {"POST", "/api/chat/"}, {"POST", "/v1/chat/completions/control"}, {"POST", "/v1/completions"},
		{"DELETE", "/a%2Fb//c/../d?ts=1;x=%zz&&y"}, {"GET", "/hamrless"},
	} {
		reply := s.At("/u/ann/s/work").With("Authorization", "Bearer theirs").With("Accept-Encoding", "gzip").With("X-Hamr-User", "bob").Do(c[0], c[1], body)
		got := up.Last()
		Equal(t, got.Method+" "+got.RequestURI+" "+got.Body, c[0]+" "+c[1]+" "+body)
		got.Header.Del("Content-Length")
		Equal(t, JSON(got.Header), `{"Accept-Encoding":["gzip"],"Authorization":["Bearer theirs"],"User-Agent":["Go-http-client/1.1"]}`)
		Equal(t, "http://"+got.Host, up.URL)
		reply.Header.Del("Date")
		Equal(t, JSON(reply), JSON(Reply{
			Status: http.StatusTeapot, Body: "<html>",
			Header: http.Header{"Content-Encoding": {"gzip"}, "Content-Length": {"6"}, "X-Theirs": {"1", "2"}},
		}))
	}
}

func TestUpstreamThatCompresses(t *testing.T) {
	s, up := start(t)
	up.Does(func(w http.ResponseWriter, r *http.Request) {
		var out io.Writer = w
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			w.Header().Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			defer zipped.Close()
			out = zipped
		}
		fmt.Fprint(out, "{\n  \"message\": {\"content\": \"Noted.\"},\n  \"done\": true\n}")
	})
	s.With("Accept-Encoding", "gzip").Chat("hello")
	Equal(t, s.Transcript(), "hello; Noted.")
}

// The upstream acknowledges each part of an upload before the client sends the
// next, so neither direction can be buffered. Past its limit, a chat is an upload too.
func TestUploadsStream(t *testing.T) {
	t.Parallel()
	const part, parts = 1 << 20, 300
	up := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		for {
			if _, err := io.CopyN(io.Discard, r.Body, part); err != nil {
				return
			}
			fmt.Fprint(w, ".")
			w.(http.Flusher).Flush()
		}
	}))
	t.Cleanup(up.Close)
	s := NewHome(t).Serve(up.URL)
	for path, ahead := range map[string]int{"/api/blobs/sha256:abc": 2, "/api/chat": 130} {
		upload, send := io.Pipe()
		window := make(chan struct{}, ahead)
		go func() {
			defer send.Close()
			data := make([]byte, part)
			for range parts {
				window <- struct{}{}
				_, _ = send.Write(data)
			}
		}()
		reply, err := s.Open("POST", path, upload)
		Must(t, err)
		for range parts {
			_, err := io.ReadFull(reply.Body, make([]byte, 1))
			Must(t, err)
			<-window
		}
		reply.Body.Close()
	}
}

func TestDisconnectCancelsUpstream(t *testing.T) {
	s, up := start(t)
	for _, d := range Dialects {
		cancelled := make(chan struct{})
		contentType, event := d.Event("Once upon")
		up.Does(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, event)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			close(cancelled)
		})
		c := s.As(t, d.Name)
		reply, err := c.Open("POST", d.Path, strings.NewReader(d.Request("m", true, "story")))
		Must(t, err)
		_, err = io.ReadFull(reply.Body, make([]byte, len(event)))
		Must(t, err)
		Equal(t, c.Receipt(reply.Header).Get("outcome").Str, "pending")
		reply.Body.Close()
		<-cancelled
		Eventually(t, "the stopped reply", func() bool { return c.Transcript() == "story; Once upon" })
		Equal(t, c.Stored()[1].Get("partial").Bool(), true)
	}
}

func TestBrokenStreamReachesTheClientBroken(t *testing.T) {
	s, up := start(t)
	contentType, event := Dialects[0].Event("Once upon")
	for user, abort := range map[string]bool{"aborted": true, "ended": false} {
		up.Does(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, event, `{"error":"out of memory"}`+"\n")
			if w.(http.Flusher).Flush(); abort {
				panic(http.ErrAbortHandler)
			}
		})
		c := s.As(t, user)
		reply, err := c.Open("POST", "/api/chat", strings.NewReader(JSON(M{"messages": Messages("story")})))
		Must(t, err)
		body, err := io.ReadAll(reply.Body)
		reply.Body.Close()
		Equal(t, err != nil, abort)
		Contains(t, string(body), event, "out of memory")
		Equal(t, c.Receipt(reply.Header).Get("outcome").Str, "partial")
	}
}

func TestAKeptConnectionThatWasClosedFailsNoChat(t *testing.T) {
	s, up := start(t)
	var used sync.Map
	up.Does(func(w http.ResponseWriter, r *http.Request) {
		if _, again := used.LoadOrStore(r.RemoteAddr, true); again {
			panic(http.ErrAbortHandler)
		}
		_, reply := Dialects[0].Reply("Noted.", false)
		_, _ = io.WriteString(w, reply)
	})
	s.Chat("one")
	s.Chat("two")
	s.Chat("three")
	Equal(t, s.Transcript(), "one; Noted. | two; Noted. | three; Noted.")
}

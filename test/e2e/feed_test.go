package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

// follower reads /changes, and knows where it is.
type follower struct {
	t     *testing.T
	body  io.ReadCloser
	lines *bufio.Scanner
	last  string
}

func follow(t *testing.T, c Client, query string) *follower {
	r, err := c.Open(http.MethodGet, "/hamr/v1/changes"+query, nil)
	Must(t, err)
	t.Cleanup(func() { r.Body.Close() })
	Equal(t, r.Header.Get("Content-Type"), "text/event-stream")
	return &follower{t: t, body: r.Body, lines: bufio.NewScanner(r.Body)}
}

func (f *follower) next() gjson.Result {
	f.t.Helper()
	for f.lines.Scan() {
		if id, is := strings.CutPrefix(f.lines.Text(), "id: "); is {
			f.last = id
		} else if data, is := strings.CutPrefix(f.lines.Text(), "data: "); is {
			return gjson.Parse(data)
		}
	}
	f.t.Fatalf("the stream ended after %s: %v", f.last, f.lines.Err())
	return gjson.Result{}
}

func TestChangesResumeWithNoGapOrRepeat(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	up := NewUpstream(t)
	s, other := home.Serve(up.URL), home.Serve(up.URL)
	const each = 20
	var writers sync.WaitGroup
	for w, c := range []Client{s.Client, other.Client, s.At("/u/bob")} {
		writers.Go(func() {
			for i := range each {
				c.Tell(fmt.Sprintf("Writer %d says the secret word number %d.", w, i))
			}
		})
	}
	told := map[string]bool{}
	f := follow(t, s.Client, "")
	for position := int64(1); len(told) < 2*each; position++ {
		e := f.next()
		Equal(t, e.Get("position").Int(), position)
		Lacks(t, e.Raw, "secret")
		if e.Get("[change,kind]").Raw == `["stored","message"]` {
			told[e.Get("id").Str] = true
		}
		if position%7 == 0 { // it goes on at another process, and the header outranks the address
			f.body.Close()
			s, other = other, s
			f = follow(t, s.With("Last-Event-ID", f.last), "?after=0")
		}
	}
	writers.Wait()
	for _, m := range s.Stored() {
		Equal(t, told[m.Get("id").Str], true)
	}
}

func TestFollowingFromNowAndFromNowhere(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	s := home.Serve(NewUpstream(t).URL)
	empty := follow(t, s.Client, "?after=now")
	s.Tell("The fence is green.")
	Equal(t, empty.next().Get("[position,change]").Raw, `[1,"stored"]`)
	s.Settled()

	f := follow(t, s.Client, "?after=now")
	id := strings.TrimSpace(home.Run("remember", "I keep bees."))
	Equal(t, f.next().Get("[change,kind,id]").Raw, JSON([]string{"revised", "fact", id}))
	home.Run("forget", id, "--yes")
	for e := f.next(); e.Get("change").Str != "erased"; e = f.next() {
		Equal(t, e.Get("id").Str, id)
	}

	s.Settled()
	notes := follow(t, s.Client, "?after=now")
	home.Run("notes", "set", "game/hp", "12")
	set := notes.next()
	Equal(t, set.Get("[change,kind,namespace,key]").Raw, `["note","note","game","hp"]`)
	Contains(t, s.Block("How much hp is left?"), "game/hp = 12")
	Equal(t, s.Status("notes").Int(), 1)
	home.Run("notes", "delete", "game/hp")
	Equal(t, notes.next().Get("[change,id,key]").Raw, JSON([]string{"note", set.Get("id").Str}))

	execute(t, home.DB(), "DELETE FROM changes WHERE position = 1")
	for _, lost := range []string{"0", "999999"} {
		Equal(t, follow(t, s.Client, "?after="+lost).next().Get("change").Str, "reset")
	}
	Equal(t, follow(t, s.Client, "?after=1").next().Get("position").Int(), 2)
	Equal(t, s.With("Last-Event-ID", "soon").Do(http.MethodGet, "/hamr/v1/changes", "").Status, http.StatusUnprocessableEntity)

	s.Stop()
	_, err := io.Copy(io.Discard, f.body)
	Must(t, err) // it was ended, and not cut off at the end of the server's patience
}

func TestAStalledReaderHoldsUpNobody(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	s := home.Serve(NewUpstream(t).URL)
	s.TellAt("2026-01-01T10:00:00Z", "The key is under the heron.")
	s.Settled()
	// Far more than the sockets' buffers take.
	execute(t, home.DB(), `WITH RECURSIVE n(i) AS (SELECT last_change + 1 FROM scopes UNION ALL SELECT i + 1 FROM n WHERE i < 40000)
		INSERT INTO changes SELECT scope, i, '`+strings.Repeat("x", 400)+`', 0 FROM n, scopes; UPDATE scopes SET last_change = 40000`)
	follow(t, s.Client, "").next()

	brisk := follow(t, s.Client, "?after=now")
	s.Chat("The fence is green.")
	Equal(t, brisk.next().Get("position").Int(), 40001)
	Equal(t, s.Forget(M{"query": "heron"}).Get("pending").Str, "") // an open transaction would keep that waiting
	home.Erased("heron")
}

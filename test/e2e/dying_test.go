package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

// dying is a round that sends the start of a reply, and then does this.
func dying(c Talk, then func(*http.Request)) Round {
	contentType, start := c.Dialect.Event("Once upon a time. There")
	if c.Fields["stream"] == false {
		contentType, start = c.Dialect.Reply("Once upon a time. There", false)
		start, _, _ = strings.Cut(start, "There")
	}
	return Round{Does: func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, start)
		w.(http.Flusher).Flush()
		then(r)
	}}
}

// askForAStory returns as much of the reply as came.
func askForAStory(ctx context.Context, c Talk) (status int, body string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+c.Dialect.Path, strings.NewReader(c.Dialect.Body(Messages("A story, please."), c.Fields)))
	Must(c.T, err)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	return reply.StatusCode, string(data), err
}

// diesMidReply has the upstream die after some sound rounds, and checks the client's view, what is kept, and the next turn.
func diesMidReply(t *testing.T, c Talk, death string, rounds []Round) {
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	ended := make(chan struct{})
	c.Up.Plays(append(rounds, dying(c, func(r *http.Request) {
		defer close(ended)
		switch death {
		case "reset":
			panic(http.ErrAbortHandler)
		case "hang": // until the client gives up
			leave()
			<-r.Context().Done()
		}
	}))...)
	status, body, err := askForAStory(ctx, c)
	<-ended
	streamed := c.Fields["stream"] == true
	if streamed {
		Lacks(t, body, `"done":true`, `"stop"`, "[DONE]", "response.completed", "message_stop")
	} else if status == http.StatusOK && gjson.Valid(body) {
		t.Errorf("half a reply looks whole: %s", body)
	}
	if death == "reset" && err == nil {
		Equal(t, status, http.StatusBadGateway)
		Contains(t, body, "cut off")
	}

	var outcome string
	Eventually(t, "the turn's end", func() bool {
		outcome = c.Get("/hamr/v1/receipts").Get("receipts.0.outcome").Str
		return outcome != "pending"
	})
	if Lacks(t, outcome, "complete"); streamed && death != "hang" {
		Equal(t, outcome, "partial")
		Contains(t, c.Transcript(), "A story, please.; ", "Once upon a time.")
	}
	c.Say("Noted.", "I play the cello.")
	Contains(t, c.Transcript(), "I play the cello.; Noted.")
}

func TestAnUpstreamThatDiesMidReply(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	plain, tooled := NewHome(t).Serve(up.URL), NewHome(t).Serve(up.URL, "--tools")
	for with, setup := range map[string]struct {
		server *Server
		ban    bool
		before []Round
	}{
		"nothing": {server: plain},
		"ban":     {server: plain, ban: true},
		"match":   {plain, true, []Round{{Text: foxy}}},
		"tools":   {server: tooled},
		"call":    {tooled, false, []Round{Calling("hamr_recall", `{"query":"story"}`)}},
	} {
		for _, death := range []string{"reset", "end", "hang"} {
			t.Run(with+"/"+death, func(t *testing.T) {
				EachDialect(t, func(t *testing.T, d Dialect, stream bool, name string) {
					if setup.before != nil && d.Name != "chat" && d.Name != "openai" { // rounds are scripted in these
						return
					}
					c := setup.server.As(t, with+death+name).Talk(up, d, stream)
					if setup.ban {
						c.AddRule("ban", "red fox")
					}
					diesMidReply(t, c, death, setup.before)
				})
			})
		}
	}
}

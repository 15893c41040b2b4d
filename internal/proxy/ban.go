package proxy

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"hamr/internal/ban"
	"hamr/internal/dialect"
	"hamr/internal/memory"
	"hamr/internal/upstream"
)

const (
	maxRetries    = 3  // in one reply
	maxViolations = 32 // that are logged of one reply
)

// censor is the transport of a turn that has bans or a bias.
type censor struct {
	turn    *turn
	next    http.RoundTripper
	found   []memory.Violation
	retried int // of those, the latest after which the model was asked again
}

// violations returns the matches so far. A nil censor has none.
func (c *censor) violations() []memory.Violation {
	if c == nil {
		return nil
	}
	return c.found[:min(len(c.found), maxViolations)]
}

func (c *censor) RoundTrip(r *http.Request) (*http.Response, error) {
	server, d := c.turn.proxy.Upstream, dialect.Sent(r, c.turn.proxy.Upstream.URL)
	set, err := ban.New(c.turn.Bans)
	if err != nil {
		c.turn.proxy.Log.Warn(err.Error())
	}
	if r.Body == nil { // an empty one
		return c.next.RoundTrip(r)
	}
	r = r.Clone(r.Context())
	if len(c.turn.Bans) > 0 {
		r = unseen(r)
	}
	data, err := io.ReadAll(io.LimitReader(r.Body, memory.MaxBodyBytes+1))
	if err != nil {
		return nil, err
	}
	body := string(data)
	if !dialect.IsObject(body) { // its reply is censored all the same
		r.Body, body = prepended(data, r.Body), ""
	}
	model := gjson.Get(body, "model").Str
	if body != "" {
		body = d.Biased(body, func() map[int64]float64 { return c.biases(r, model, set) })
		setBody(r, []byte(body))
	}
	reply, err := c.next.RoundTrip(r)
	if err != nil || len(c.turn.Bans) == 0 {
		return reply, err
	}
	switch encoding := reply.Header.Get("Content-Encoding"); {
	case reply.StatusCode >= http.StatusInternalServerError: // a server may quote output that it could not parse
		if cause := peek(reply); dialect.IsObject(string(cause)) {
			reply.Body.Close()
			replaceBody(reply, d.Censor("", "application/json", set, 0, c.note).Event(string(cause)))
		}
		return reply, nil
	case reply.StatusCode != http.StatusOK:
		return reply, nil
	case encoding != "" && encoding != "identity":
		reply.Body.Close()
		return nil, errors.New("it compressed its reply unasked, so that bans cannot be checked")
	}
	retries := 0
	if server.TakesPrefill(model) {
		retries = maxRetries
	}
	rounds := &banRounds{censor: c, request: r, model: model, body: body, llama: reply.Header.Get("Server") == "llama.cpp"}
	rounds.Censor = d.Censor(body, reply.Header.Get("Content-Type"), set, retries, c.note)
	return follow(r.Context(), rounds, reply)
}

func (c *censor) note(rule memory.Rule, retried bool) {
	v := memory.Violation{Kind: rule.Kind, Rule: rule.ID, Action: memory.Cut}
	if retried {
		v.Action, c.retried = memory.Continued, len(c.found)
	}
	c.found = append(c.found, v)
}

// biases returns a bias for tokens that are a whole banned phrase, or a whole text of a hook's.
// Given a text, llama.cpp would bias each of its tokens, and so spoil all other words that have one of them.
func (c *censor) biases(r *http.Request, model string, set *ban.Set) map[int64]float64 {
	const never = -100
	var texts []string
	biases, wanted := map[int64]float64{}, map[string]float64{}
	for text, bias := range c.turn.Bias {
		if id, err := strconv.ParseUint(text, 10, 31); err == nil { // as in OpenAI's logit_bias
			biases[int64(id)] = bias
		} else {
			texts, wanted[strings.TrimSpace(text)] = append(texts, strings.TrimSpace(text)), bias
		}
	}
	for _, rule := range c.turn.Bans {
		if rule.Kind == memory.Ban {
			texts = append(texts, ban.Spellings(rule.Text)...)
		}
	}
	for id, text := range c.turn.proxy.Upstream.Tokens(r.Context(), model, r.Header, texts) {
		if rule, banned := set.Find(text); banned && rule.Kind == memory.Ban { // a pattern may depend on what is around it
			biases[id] = never
		} else if bias, is := wanted[strings.TrimSpace(text)]; is {
			biases[id] = bias
		}
	}
	return biases
}

// banRounds is the course of a reply that is asked for again after a match.
type banRounds struct {
	*censor
	*dialect.Censor
	request     *http.Request
	model, body string
	llama       bool
}

func (r *banRounds) advance() (*http.Response, string, error) {
	if !r.Abandoned() {
		rest, err := r.End()
		return nil, rest, err
	}
	server, body := r.turn.proxy.Upstream, r.body
	if tools := r.turn.tools; tools != nil && tools.latest != "" { // the model keeps the results of its calls
		body = tools.latest
	}
	reply, status := r.ask(r.Continued(body, r.llama))
	if reply != nil {
		return reply, "", nil
	}
	if err := r.request.Context().Err(); err != nil {
		return nil, "", err
	}
	r.turn.proxy.Log.Warn("the upstream did not continue a reply after a ban's match", "status", status)
	r.found[r.retried].Action = memory.Cut
	if status == http.StatusBadRequest || status == http.StatusUnprocessableEntity {
		server.RefusedPrefill(r.model)
	}
	if r.Restart() { // the rest of the stream was cancelled, so only a new one can bring it
		if reply, _ = r.ask(body); reply != nil {
			return reply, "", nil
		}
	}
	return nil, r.GiveUp(), nil
}

// ask returns the reply of another round, or the status with which it failed, or 0.
func (r *banRounds) ask(body string) (*http.Response, int) {
	reply, err := send(r.turn.proxy.Upstream, r.request, body)
	if err != nil {
		return nil, 0
	}
	if reply.StatusCode == http.StatusOK {
		return reply, reply.StatusCode
	}
	defer reply.Body.Close()
	if _, tooLong := upstream.Overflowed(reply.StatusCode, peek(reply)); tooLong {
		return nil, http.StatusRequestEntityTooLarge
	}
	return nil, reply.StatusCode
}

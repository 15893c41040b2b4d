package dialect

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hamr/internal/ban"
	"hamr/internal/lang"
)

// retrying is what a Censor needs to have the model go on after a match.
type retrying struct {
	filter    *ban.Filter // of the text that can be continued
	left      int         // retries
	rounds    int         // before this one
	abandoned bool
	deltas    int       // of this round; servers send one for each token
	began     time.Time // the first of them
	kept      int       // the tokens that hamr has added to this round's prompt
	opening   string    // the first round's reply, if it was not streamed
}

// The paths at which a request may limit its reply.
var limits = []string{"max_tokens", "max_completion_tokens", "n_predict", "options.num_predict"}

// Abandoned reports whether a match has ended this round. Then Continued gives the next request.
func (c *Censor) Abandoned() bool { return c.abandoned }

func (c *Censor) retry() bool {
	if c.left > 0 {
		c.left, c.abandoned = c.left-1, true
	}
	return c.abandoned
}

// joined returns an event as a part of the one reply that the client sees.
func (c *Censor) joined(event string, t *texts) string {
	if slices.ContainsFunc(t.pieces, func(p piece) bool { return p.value.Str != "" }) {
		c.deltas++
		if c.deltas == 1 {
			c.began = time.Now()
		}
	}
	if in := gjson.Get(event, c.in); c.kept > 0 && in.Exists() { // a prefill is output, and is counted as that
		event = put(event, c.in, number(max(in.Num-float64(c.kept), 1)))
	}
	if c.rounds > 0 {
		event = c.roleless(event)
	}
	event = c.counted(event, c.rounds > 0)
	switch {
	case c.streamed && c.abandoned:
		return c.reopened(event)
	case c.streamed:
	case c.rounds == 0:
		c.opening = event
	default:
		for _, key := range textKeys[1:] {
			if path := c.message() + "." + key; gjson.Get(c.opening, path).Str != "" {
				event = put(event, path, gjson.Get(c.opening, path).Raw)
			}
		}
	}
	return event
}

// Continued ends an abandoned round. It returns a body that asks the model to go on from the clean text.
func (c *Censor) Continued(body string, llama bool) string {
	if _, counted := c.counts[c.out]; !counted && c.streamed { // a stream that is cancelled reports no usage
		c.counts[c.out], c.counts["eval_duration"] = float64(c.deltas), float64(time.Since(c.began))
		c.counts["total_duration"] = c.counts["eval_duration"]
	}
	c.carry()
	request, prefill := gjson.Parse(body), c.filter.Prefill()
	theirs, replaces := prefillOf(request)
	c.rounds, c.abandoned, c.deltas, c.kept = c.rounds+1, false, 0, lang.Tokens(strings.TrimPrefix(prefill, theirs))
	if replaces {
		body = put(body, "messages."+number(request.Get("messages.#").Num-1)+".content", quote(prefill))
	} else if prefill != "" {
		body = extended(body, "messages", []string{object{"role": "assistant", "content": prefill}.json()})
	}
	if llama && prefill != "" { // it refuses a prefill otherwise
		body = put(body, "chat_template_kwargs.enable_thinking", "false")
	}
	for _, path := range limits {
		if limit := request.Get(path).Num; limit > 0 {
			body = put(body, path, number(max(limit-float64(c.kept), 1)))
		}
	}
	return c.varied(body)
}

// varied returns a body that samples ever more freely. A greedy model would write the same words again.
func (c *Censor) varied(body string) string {
	setting := func(name string) gjson.Result { return gjson.Get(body, c.sampling+name) }
	temperature := setting("temperature")
	if seed := setting("seed"); seed.Num > 0 || seed.Raw == "0" || temperature.Raw != "" && temperature.Num == 0 { // the reply stays repeatable
		body = put(body, c.sampling+"seed", strconv.FormatInt(max(seed.Int(), 0)+int64(c.rounds), 10))
	}
	if setting("top_k").Num == 1 {
		body = put(body, c.sampling+"top_k", "40")
	}
	if p := setting("top_p"); p.Type == gjson.Number && p.Num < 0.9 {
		body = put(body, c.sampling+"top_p", "0.9")
	}
	return put(body, c.sampling+"temperature", number(max(temperature.Num, float64(6+2*c.rounds)/10)))
}

// Restart notes that the upstream did not take what Continued returned. It reports whether
// the first request should be sent again; then what its reply repeats is left out, and matches are cut.
func (c *Censor) Restart() bool {
	c.left, c.kept = 0, 0
	return c.streamed
}

// GiveUp cuts the sentence after all, and returns the end of the reply.
func (c *Censor) GiveUp() string {
	c.filter.GiveUp()
	if !c.streamed {
		return put(c.opening, c.message()+".content", quote(c.filter.Flush()))
	}
	var size Size
	size.weigh(gjson.Result{}, c.request.Get("messages"))
	_, end := c.dialect.answer(answer{request: c.request, model: c.request.Get("model").Str, time: time.Now(), in: cmp.Or(size.Prompt, 1)})
	var events strings.Builder
	for line := range strings.SplitSeq(string(end), "\n") {
		events.WriteString(c.Line(line))
	}
	return events.String()
}

// Biased returns a body with a bias on tokens, if its dialect can have one. The client's own bias on a token stays.
func (d *Dialect) Biased(body string, ours func() map[int64]float64) string {
	if !d.biased {
		return body
	}
	biases, theirs := ours(), gjson.Get(body, "logit_bias")
	for _, id := range slices.Sorted(maps.Keys(biases)) {
		token, bias := strconv.FormatInt(id, 10), number(biases[id])
		switch {
		case theirs.IsArray() && !slices.ContainsFunc(theirs.Array(), func(pair gjson.Result) bool { return pair.Get("0").Raw == token }):
			theirs = gjson.Get(extended(`{"all":`+theirs.Raw+`}`, "all", []string{array([]string{token, bias})}), "all")
		case !theirs.IsArray() && !theirs.Get(token).Exists():
			theirs = gjson.Parse(put(theirs.Raw, token, bias))
		}
	}
	if len(biases) == 0 {
		return body
	}
	return put(body, "logit_bias", theirs.Raw)
}

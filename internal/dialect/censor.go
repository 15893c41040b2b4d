package dialect

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hamr/internal/ban"
	"hamr/internal/memory"
)

// Censor keeps bans out of all the texts of a reply.
type Censor struct {
	seams
	retrying
	dialect       *Dialect
	request       gjson.Result
	bans          *ban.Set
	matched       func(rule memory.Rule, retried bool)
	flows         []*flow
	shown         map[written]string // what the client got for each text that has ended
	name, data    string             // of a server-sent event that is being read
	named         bool               // the upstream names its events
	added, number int64              // how many numbered events were hamr's own, and the latest number
	unread        bool               // the reply is not JSON
}

type written struct {
	kind kind
	text string
}

// sieve is a ban.Filter or a structure.
type sieve interface {
	Add(piece string)
	Release() string
	Flush() string
}

// flow is a lane's text so far.
type flow struct {
	lane
	sieve
	in, out []byte // since it last ended
	carrier func(text string) string
}

// Censor returns one for the reply, of this content type, to a body, which is empty if it cannot be read.
// Where the dialect and the request allow, it abandons up to so many rounds at a match. matched hears of every match.
func (d *Dialect) Censor(body, contentType string, bans *ban.Set, retries int, matched func(rule memory.Rule, retried bool)) *Censor {
	request := gjson.Parse(body)
	asked := request.Get("stream").Bool() || !d.events && !request.Get("stream").Exists()
	c := &Censor{dialect: d, request: request, bans: bans, matched: matched, shown: map[written]string{}}
	c.seams = newSeams(d, byLine(contentType) || asked && !strings.Contains(contentType, "json"))
	if d.calling != nil && request.Get("messages").IsArray() && request.Get("n").Int() <= 1 {
		c.left = retries
	}
	return c
}

// Line takes a line of a stream, and returns what the client is to get for it. What it cannot read, it drops.
func (c *Censor) Line(line string) string {
	field, value, _ := strings.Cut(line, ":")
	switch {
	case line == "":
		c.name, c.data = "", ""
		return ""
	case !c.events || strings.HasPrefix(line, "{"):
		c.data = line
	case field == "data" && len(c.data) < memory.MaxBodyBytes:
		c.data += strings.TrimSpace(value)
	case field == "event":
		c.name, c.named = line+"\n", true
		return ""
	case field == "error" && IsObject(value): // older llama.cpp's
		c.data = `{"error":` + value + `}`
	case field == "":
		return ":\n\n"
	default:
		return ""
	}
	name, data := c.name, c.data
	if data != "[DONE]" && !IsObject(data) {
		return ""
	}
	c.name, c.data = "", ""
	if data == "[DONE]" {
		return c.flush(func(*flow) bool { return true }) + name + c.framed(data)
	}
	before, event := c.censored(data)
	return before + name + c.framed(c.numbered(event))
}

// Event takes a whole reply, and returns what the client is to get for it, if anything.
func (c *Censor) Event(body string) string {
	c.unread = !IsObject(body)
	if c.unread {
		return ""
	}
	_, body = c.censored(body)
	if c.abandoned {
		return ""
	}
	return body
}

// End returns what is still held when the last round is over.
func (c *Censor) End() (string, error) {
	if c.unread {
		return "", errors.New("the upstream's reply is not one JSON object, so that bans cannot be checked")
	}
	return c.flush(func(*flow) bool { return true }), nil
}

// censored returns an event without its bans, and the events that are to go before it with text that was held.
func (c *Censor) censored(event string) (before, _ string) {
	t := &texts{event: gjson.Parse(event)}
	c.dialect.texts(t.event, t)
	for _, path := range []string{"error", "error.message", "response.error.message"} { // it may quote the model
		t.add(lane{name: "error"}, path, nil)
	}
	if t.complex {
		c.left = 0
	}
	ends := func(f *flow) bool {
		return !c.streamed || slices.Contains(t.ended, f.choice) || t.event.Get("error").Type != gjson.Null
	}
	// Held text goes out before text of a later kind does, and before its end, unless this event can take it along.
	before = c.flush(func(f *flow) bool {
		later := slices.ContainsFunc(t.pieces, func(p piece) bool { return p.choice == f.choice && p.kind > f.kind && p.value.String() != "" })
		here := slices.ContainsFunc(t.pieces, func(p piece) bool { return p.lane == f.lane && p.carrier != nil && p.value.Str != "" })
		return (later || ends(f)) && !here
	})
	for _, p := range t.pieces {
		text, clean := p.value.String(), ""
		switch shown, known := c.shown[written{p.kind, text}]; {
		case text == "" && c.streamed, p.opaque && !known:
			continue
		case known && (p.opaque || c.streamed && p.carrier == nil):
			clean = shown
		case c.rounds > 0 && p.kind == thought && p.name != "error":
			clean = "" // the reply has had its reasoning
		case c.streamed && p.carrier == nil:
			clean = c.pass(c.begin(p.lane), text, true)
		default:
			f := c.flow(p)
			clean = c.pass(f, text, ends(f))
		}
		if clean != text && p.value.IsObject() {
			event = put(event, p.path, clean)
		} else if clean != text {
			event = put(event, p.path, quote(clean))
		}
	}
	for _, path := range t.withheld {
		event = withheld(event, path)
	}
	if c.calling != nil {
		event = c.joined(event, t)
	}
	return before, event
}

// flow returns that of a piece.
func (c *Censor) flow(p piece) *flow {
	i := slices.IndexFunc(c.flows, func(f *flow) bool { return f.lane == p.lane })
	if i < 0 {
		f := c.begin(p.lane)
		if filter, is := f.sieve.(*ban.Filter); is && p.lane == (lane{kind: said}) && c.calling != nil {
			c.filter, filter.Retry = filter, c.retry
		}
		i, c.flows = len(c.flows), append(c.flows, f)
	}
	c.flows[i].carrier = p.carrier
	return c.flows[i]
}

func (c *Censor) begin(l lane) *flow {
	if l.kind == arguments || l.kind == said && structured(c.request) {
		return &flow{lane: l, sieve: &structure{bans: c.bans, matched: c.matched, call: l.kind == arguments, request: c.request.Get("@ugly").Raw}}
	}
	prefill := ""
	if l.kind == said {
		prefill, _ = prefillOf(c.request)
	}
	filter := c.bans.Filter(prefill)
	filter.Matched = c.matched
	return &flow{lane: l, sieve: filter}
}

// prefillOf returns the text of the assistant's message with which a request ends, if it does.
func prefillOf(request gjson.Result) (string, bool) {
	all := append(list(request.Get("messages")), list(request.Get("input"))...)
	if len(all) == 0 || !strings.EqualFold(all[len(all)-1].Get("role").Str, "assistant") {
		return "", false
	}
	return joined(textParts(all[len(all)-1].Get("content")), ""), true
}

// pass puts a piece through a flow, and returns what comes out.
func (c *Censor) pass(f *flow, text string, last bool) (clean string) {
	f.Add(text)
	switch {
	case c.abandoned && f.sieve == c.filter: // the next round may yet take the whole sentence back
		return ""
	case last:
		clean = f.Flush()
	default:
		clean = f.Release()
	}
	f.in, f.out = append(f.in, text...), append(f.out, clean...)
	if last {
		c.shown[written{f.kind, string(f.in)}] = string(f.out)
		f.in, f.out = nil, nil
	}
	return clean
}

// flush ends the flows that are picked, and returns events with what they held.
func (c *Censor) flush(picked func(*flow) bool) (events string) {
	for _, f := range c.flows {
		if !c.streamed || f.carrier == nil || !picked(f) {
			continue
		}
		if text := c.pass(f, "", true); text != "" {
			events += c.own(f.carrier(text))
		}
	}
	return events
}

// own frames an event of hamr's own.
func (c *Censor) own(event string) string {
	if c.calling != nil {
		event = c.counted(event, c.rounds > 0)
	}
	if gjson.Get(event, sequence).Exists() {
		event, c.added, c.number = put(event, sequence, number(float64(c.number+1))), c.added+1, c.number+1
	}
	if name := gjson.Get(event, "type").Str; c.named && name != "" {
		return "event: " + name + "\n" + c.framed(event)
	}
	return c.framed(event)
}

const sequence = "sequence_number"

// numbered returns an event of the upstream's with room before it for hamr's own.
func (c *Censor) numbered(event string) string {
	n := gjson.Get(event, sequence)
	c.number = n.Int() + c.added
	if n.Exists() && c.added > 0 {
		return put(event, sequence, number(float64(c.number)))
	}
	return event
}

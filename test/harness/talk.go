package harness

import (
	"maps"
	"slices"

	"github.com/tidwall/gjson"
)

// Talk chats in one dialect, through hamr, with a scripted upstream.
type Talk struct {
	Client
	Dialect Dialect
	Up      *Upstream
	Fields  M // of every request
}

// Talk returns the client as one that speaks a dialect.
func (c Client) Talk(up *Upstream, d Dialect, stream bool) Talk {
	return Talk{c, d, up, M{"model": "m", "stream": stream}}
}

// Setting returns a talk whose requests have further fields.
func (t Talk) Setting(fields M) Talk {
	t.Fields = maps.Clone(t.Fields)
	maps.Copy(t.Fields, fields)
	return t
}

// Said returns a message.
func Said(role string, content any) M { return M{"role": role, "content": content} }

// Send sends messages, which the upstream answers with the reply.
func (t Talk) Send(reply string, messages ...M) Reply {
	t.T.Helper()
	t.Up.Says(reply)
	return t.Post(t.Dialect.Path, t.Dialect.Body(messages, t.Fields))
}

// Say is Send for texts that are the user's and the assistant's by turns.
func (t Talk) Say(reply string, texts ...string) Reply {
	t.T.Helper()
	return t.Send(reply, Messages(texts...)...)
}

// Unchanged sends messages, fails unless the upstream gets the same bytes, and returns the receipt.
func (t Talk) Unchanged(messages ...M) Reply {
	t.T.Helper()
	reply := t.Send("Noted.", messages...)
	Equal(t.T, t.Up.Last().Body, t.Dialect.Body(messages, t.Fields))
	return t.Receipt(reply.Header)
}

// Sent returns each message of the upstream's newest request, as JSON.
func (t Talk) Sent() (messages []string) {
	for _, m := range gjson.Get(t.Up.Last().Body, t.Dialect.History).Array() {
		messages = append(messages, m.Raw)
	}
	return messages
}

// Extends reports whether the upstream's newest request starts with these messages.
func (t Talk) Extends(before []string) bool {
	sent := t.Sent()
	return len(sent) >= len(before) && slices.Equal(sent[:len(before)], before)
}

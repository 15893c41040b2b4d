package importer

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"
)

func isLlama(line gjson.Result) bool {
	kind := line.Get("type").Str
	return kind == "session" && has(line, "currNode") || kind == "message" && (has(line, "message.children") || has(line, "message.convId") || has(line, "message.parent")) ||
		has(line, "conv.id", "messages")
}

func takeLlama(r *reading, line gjson.Result) error {
	switch m := line.Get("message"); {
	case has(line, "conv"): // older versions write a conversation as one object
		if err := need(line.Get("messages"), "its messages", aList); err != nil {
			return err
		}
		return r.keepLlama(line.Get("conv"), line.Get("messages").Array())
	case !m.Exists():
		r.begin(line, finishLlama)
	default:
		if id := m.Get("convId"); r.finish == nil || id.Exists() && text(id) != text(r.header.Get("id")) { // its session's line is lost
			r.begin(gjson.Parse(fmt.Sprintf(`{"id":%s}`, cmp.Or(id.Raw, "null"))), finishLlama)
		}
		r.add(m)
	}
	return nil
}

func finishLlama(r *reading) error { return r.keepLlama(r.header, r.lines) }

func (r *reading) keepLlama(session gjson.Result, messages []gjson.Result) error {
	var nodes []node
	for _, m := range messages {
		nodes = append(nodes, node{text(m.Get("id")), text(m.Get("parent")), m.Get("children"), r.time(m.Get("timestamp")), m})
	}
	out := conversation{id: text(session.Get("id")), title: session.Get("name").Str}
	for _, n := range branch(nodes, text(session.Get("currNode"))) {
		m, err := r.clientMessage(n)
		if err != nil {
			return err
		}
		out.messages = append(out.messages, m)
	}
	r.keep(out.withoutCommands())
	return nil
}

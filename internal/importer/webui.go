package importer

import (
	"cmp"
	"strconv"

	"github.com/tidwall/gjson"

	"hamr/internal/memory"
)

func isWebUI(c gjson.Result) bool {
	return has(c, "chat.history") || has(c, "chat.messages") || has(c, "chat", "user_id") || has(c, "history.messages") || has(c, "history.currentId")
}

func takeWebUI(r *reading, c gjson.Result) error {
	chat := c
	if has(c, "chat") {
		chat = c.Get("chat")
	}
	history := chat.Get("history")
	tree, list := history.Get("messages"), chat.Get("messages")
	err := cmp.Or(need(chat, "its chat", anObject), want(history, "its history", anObject), want(tree, "its history's messages", anObject))
	var nodes []node
	tree.ForEach(func(id, m gjson.Result) bool {
		nodes = append(nodes, node{id.Str, text(m.Get("parentId")), m.Get("childrenIds"), r.time(m.Get("timestamp")), m})
		return true
	})
	nodes = branch(nodes, text(history.Get("currentId")))
	if len(nodes) == 0 {
		for i, m := range list.Array() {
			nodes = append(nodes, node{id: cmp.Or(text(m.Get("id")), "#"+strconv.Itoa(i+1)), at: r.time(m.Get("timestamp")), message: m})
		}
	}
	out := conversation{
		id: text(first(c, "id", "chat.id")), title: first(c, "title", "chat.title").Str, owner: text(c.Get("user_id")),
		began: r.time(first(c, "created_at", "chat.timestamp", "timestamp")),
	}
	for _, n := range nodes {
		m, failed := r.clientMessage(n)
		out.messages, err = append(out.messages, m), cmp.Or(err, failed)
	}
	if err == nil {
		r.keep(out.withoutCommands())
	}
	return err
}

// clientMessage reads a message of a client that hamr may have served, and cleans it as the proxy does.
func (r *reading) clientMessage(n node) (memory.Memory, error) {
	content := n.message.Get("content")
	m, err := said(n.id, memory.Role(n.message.Get("role").Str), content.Str, n.at), want(n.message, "a message", anObject)
	if content.IsArray() {
		m.Text = paragraphs(content, textBlock)
	} else {
		err = cmp.Or(err, want(content, "a message's content", aText))
	}
	if m.Role == memory.User {
		m.Text, _ = r.patterns.Typed(m.Text)
		return m, err
	}
	output := paragraphs(n.message.Get(`output.#(type=="message")#`), func(item gjson.Result) string { return paragraphs(item.Get("content"), textBlock) })
	m.Text, m.Model = r.patterns.Said(cmp.Or(output, m.Text)), n.message.Get("model").Str
	return m, err
}

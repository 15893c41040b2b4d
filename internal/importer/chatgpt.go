package importer

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hamr/internal/memory"
)

func isChatGPT(c gjson.Result) bool {
	mapping := c.Get("mapping")
	return mapping.Exists() && (has(c, "create_time") || has(c, "current_node") || has(c, "conversation_id") || has(mapping, "*.message"))
}

func takeChatGPT(r *reading, c gjson.Result) error {
	fields := c.Map()
	if fields["is_do_not_remember"].Bool() {
		r.taken++
		r.left[leftPrivate]++
		return nil
	}
	err := need(fields["mapping"], "its mapping", anObject)
	var nodes []node
	fields["mapping"].ForEach(func(id, n gjson.Result) bool {
		parts := n.Map()
		m := parts["message"]
		err = cmp.Or(err, want(n, "a node", anObject), want(m, "a message", anObject))
		nodes = append(nodes, node{id.Str, text(parts["parent"]), parts["children"], r.time(m.Get("create_time")), m})
		return err == nil
	})
	if err != nil {
		return err
	}
	out := conversation{id: cmp.Or(text(fields["id"]), text(fields["conversation_id"])), title: fields["title"].Str, began: r.time(fields["create_time"])}
	var memories []saved
	for _, n := range branch(nodes, text(fields["current_node"])) {
		m := n.message.Map()
		content, metadata, role := m["content"], m["metadata"], memory.Role(m["author"].Get("role").Str)
		kind, parts := content.Get("content_type").Str, content.Get("parts")
		if err := cmp.Or(want(m["author"], "a message's author", anObject), want(content, "a message's content", anObject), want(parts, "a message's parts", aList)); err != nil {
			return err
		}
		words, at := cmp.Or(paragraphs(parts, partText), content.Get("text").Str), cmp.Or(n.at, out.began)
		switch recipient := cmp.Or(m["recipient"].Str, "all"); {
		case kind == "model_editable_context":
			memories = append(memories, r.listedMemories(content.Get("model_set_context").Str, at)...)
		case kind == "user_editable_context" || has(metadata, "user_context_message_data"):
			memories = append(memories, instructions(content, metadata.Get("user_context_message_data"), at)...)
		case recipient == "bio" && role == memory.Assistant:
			memories = append(memories, bio(n.id, words, at)...)
		case recipient != "all" || metadata.Get("is_visually_hidden_from_conversation").Bool():
		case kind == "text" || kind == "multimodal_text" || kind == "":
			message := said(cmp.Or(text(m["id"]), n.id), role, words, n.at)
			if role == memory.Assistant {
				message.Text, message.Model = withoutMarkers(words), cmp.Or(metadata.Get("model_slug").Str, fields["default_model_slug"].Str)
			}
			out.messages = append(out.messages, message)
		}
	}
	r.keep(out)
	for _, s := range memories {
		r.save(s)
	}
	return nil
}

var (
	// The app draws what stands between U+E200 and U+E201. Of an entity it shows the name.
	entityMarker = regexp.MustCompile(`\x{E200}entity\x{E202}\["[^"]*", ?"([^"]*)"[^\x{E201}]*\x{E201}`)
	marker       = regexp.MustCompile(` ?\x{E200}[^\x{E200}\x{E201}]*\x{E201}| ?(cite)?(\x{E202}turn\d+[a-z]+\d+)+|[\x{E200}-\x{E20F}]| ?【[^【】]*†[^【】]*】`)
)

func withoutMarkers(reply string) string {
	if !strings.Contains(reply, "\xee\x88") && !strings.Contains(reply, "†") { // the patterns are slow
		return reply
	}
	return marker.ReplaceAllString(entityMarker.ReplaceAllString(reply, "$1"), "")
}

// bio returns what a call saves. One that starts "Forget" takes a memory away, and does not say which.
func bio(id, call string, at time.Time) (memories []saved) {
	if gjson.Valid(call) {
		for i, added := range gjson.Get(call, "contents").Array() {
			if strings.Contains(gjson.Get(call, "cmd").Raw, "add") {
				memories = append(memories, saved{id: id + strconv.Itoa(i), text: added.Str, at: at})
			}
		}
		return memories
	}
	if strings.HasPrefix(strings.ToLower(strings.TrimSpace(call)), "forget ") {
		return nil
	}
	return []saved{{id: id, text: call, at: at}}
}

var listedMemory = regexp.MustCompile(`(?m)^\d+\. (?:\[([\d-]+)\]\. )?(.+)`)

// listedMemories reads the saved memories that a conversation was shown.
func (r *reading) listedMemories(list string, at time.Time) (memories []saved) {
	for _, item := range listedMemory.FindAllStringSubmatch(list, -1) {
		memories = append(memories, saved{text: item[2], at: cmp.Or(r.time(gjson.Result{Str: item[1]}), at)})
	}
	return memories
}

// instructions returns the lines of the user's custom instructions.
func instructions(content, plain gjson.Result, at time.Time) (memories []saved) {
	for _, fields := range [][2]string{{"about_user_message", "user_profile"}, {"about_model_message", "user_instructions"}} {
		words := cmp.Or(plain.Get(fields[0]).Str, content.Get(fields[1]).Str)
		if _, fenced, found := strings.Cut(words, "```"); found && !has(plain, fields[0]) { // after a preamble for the model
			words = strings.TrimSuffix(strings.TrimSpace(fenced), "```")
		}
		for line := range strings.Lines(words) {
			memories = append(memories, saved{text: line, at: at})
		}
	}
	return memories
}

package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

func isClaude(c gjson.Result) bool {
	return has(c, "chat_messages") || has(c, "conversations_memory") || has(c, "account_uuid", "memory_files")
}

func takeClaude(r *reading, c gjson.Result) error {
	list := c.Get("chat_messages")
	if !list.Exists() {
		takeClaudeMemories(r, c)
		return nil
	}
	if err := want(list, "its chat_messages", aList); err != nil {
		return err
	}
	var nodes []node
	for i, m := range list.Array() {
		if err := cmp.Or(need(m, "a message", anObject), want(m.Get("content"), "a message's content", aList), want(m.Get("text"), "a message's text", aText)); err != nil {
			return err
		}
		parent := first(m, "parent_message_uuid")
		n := node{id: cmp.Or(text(m.Get("uuid")), "#"+strconv.Itoa(i+1)), parent: text(parent), at: r.time(m.Get("created_at")), message: m}
		if !parent.Exists() && i > 0 { // older exports are plain lists
			n.parent = nodes[i-1].id
		}
		nodes = append(nodes, n)
	}
	out := conversation{id: text(c.Get("uuid")), title: c.Get("name").Str, began: r.time(c.Get("created_at"))}
	for _, n := range branch(nodes, text(c.Get("current_leaf_message_uuid"))) {
		role, words := memory.Role(n.message.Get("sender").Str), n.message.Get("text").Str
		if blocks := n.message.Get("content"); has(blocks, "0") { // the text then has the thinking too
			words = paragraphs(blocks, textBlock)
		}
		out.messages = append(out.messages, said(n.id, role, words, n.at))
	}
	r.keep(out)
	return nil
}

func takeClaudeMemories(r *reading, c gjson.Result) {
	r.taken++
	r.saveMarkdown(paragraphs(c.Get("conversations_memory"), partText), r.time(c.Get("updated_at")))
	c.Get("project_memories").ForEach(func(_, notes gjson.Result) bool {
		r.saveMarkdown(notes.Str, r.time(c.Get("updated_at")))
		return true
	})
	for _, f := range c.Get("memory_files").Array() {
		r.saveMarkdown(f.Get("content").Str, r.time(f.Get("updated_at")))
	}
}

var (
	notProse = regexp.MustCompile(`\A---\r?\n(?s:.*?)\n---|(?m:^[ \t]*(#+ .*|[*_]+[^*_\n]*[^*_\n.][*_]+:?|-{3,})[ \t\r]*$)`) // front matter, headings and rules
	bullet   = regexp.MustCompile(`^\s*([-*+•]|\d+\.)\s+(\[\w+\] )?|\*\*`)
)

// saveMarkdown saves each passage of a text, so that one can be recalled or forgotten without the rest.
func (r *reading) saveMarkdown(markdown string, at time.Time) {
	for line := range strings.Lines(notProse.ReplaceAllString(markdown, "")) {
		line = bullet.ReplaceAllString(line, "")
		for _, span := range lang.Passages(line) {
			r.save(saved{text: span.In(line), at: at})
		}
	}
}

var claudePart = regexp.MustCompile(`\b(conversations|memories)-\d+\.zip`)

// claudeManifest says which files to bring instead, if this is the start of a list of an export's parts.
func claudeManifest(head string) error {
	parts := claudePart.FindAllString(head, 20)
	if !strings.Contains(head, `"export_url"`) && !strings.Contains(head, `"data_files"`) && len(parts) == 0 {
		return nil
	}
	return fmt.Errorf("%w: it is the manifest of an export of Claude, and has only links; download %s from them, and import that",
		errNoContent, cmp.Or(strings.Join(slices.Compact(parts), " and "), "the zip with conversations.json"))
}

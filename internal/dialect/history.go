package dialect

import (
	"strings"

	"github.com/tidwall/gjson"
)

// item is a member of a request's array of messages.
type item struct {
	gjson.Result
	role   string
	system bool
	said   int // its position in Request.Messages; -1 if it has no words of its own
}

// spot is where a message of the user's is.
type spot struct {
	text int // the start of its text in the body
	item int // the first of its turn, if the chat can be folded there
}

// readHistory reads the array of messages under a key, and notes where it can be folded.
func (r *Request) readHistory(body gjson.Result, key string, roleOf func(gjson.Result) string) {
	r.history = key
	first, ahead := 0, 0 // the item with which the next turn begins, and the tokens before it
	items := list(body.Get(key))
	for i, m := range items {
		role, content, known, before := strings.ToLower(roleOf(m)), m.Get("content"), len(r.Messages), r.Prompt
		r.message(role, textParts(content))
		r.weigh(gjson.Result{}, m)
		// Codex opens with its instructions, in messages of the user's before the first that is typed.
		preamble := role == "user" && r.History == 0 && len(r.Messages) == 0 && r.Client != "" && i+1 < len(items) && roleOf(items[i+1]) == "user"
		system := role == "system" || role == "developer" || preamble
		said := -1
		if len(r.Messages) > known {
			said = known
		}
		r.items = append(r.items, item{m, role, system, said})
		if system {
			continue
		}
		r.History += r.Prompt - before
		if role == "user" && !holdsResult(content) { // a result stays with its call
			if len(r.Messages) == known {
				continue // an image or an attachment stays with the words that follow it
			}
			if known > 0 {
				r.Messages[known].Ahead, r.spots[known].item = ahead, first
			}
		}
		first, ahead = i+1, r.History
	}
}

// With returns the body without the turns before the message at position fold,
// though with any system prompts among them. Each block, and a blank line, goes
// before the text of the user's message at its position. Only that placement
// reaches every model, keeps its built-in system prompt, and leaves the start of
// the prompt in the upstream's cache.
func (r *Request) With(blocks map[int]string, fold int) []byte {
	if len(blocks) == 0 && fold == 0 {
		return r.body
	}
	var edits []edit
	for i, item := range r.items[:r.spots[fold].item] {
		if !item.system {
			edits = append(edits, edit{item.Index, r.items[i+1].Index, nil})
		}
	}
	for i := fold; i < len(r.spots); i++ {
		if start := r.spots[i].text; blocks[i] != "" {
			quoted := gjson.AppendJSONString(nil, blocks[i]+"\n\n")
			edits = append(edits, edit{start, start, quoted[1 : len(quoted)-1]})
		}
	}
	return r.edited(edits)
}

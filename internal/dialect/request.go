package dialect

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hamr/internal/clients"
	"hamr/internal/command/syntax"
	"hamr/internal/memory"
)

// ErrCompletion marks a request in which the client has laid out the whole chat as one text.
var ErrCompletion = errors.New("raw and template requests are completions, not chats")

// Request is a chat request.
type Request struct {
	memory.Chat
	Size
	User   string // OpenAI's field
	Client string // that wrote some of it, if the table knows
	// SideTask is set if the client wrote the request for its own ends.
	SideTask bool
	// Command is the newest message, if that is a command or answers a question in the history.
	// Answered is set if hamr's answer follows it already. Only Sift sets them.
	Command  *syntax.Command
	Answered bool

	dialect *Dialect
	table   clients.Table
	body    []byte
	indent  int    // the white space before it, after which offsets count
	history string // the key of its array of messages
	spots   []spot // by message
	items   []item
	texts   []gjson.Result // of all its messages
	last    string         // the text of the last message, of any role
	sifted  bool           // the body is no longer the client's
	mute    bool           // the user's newest message has no text
}

// Read parses a request's body. The error, which never quotes the body, says
// why it should be forwarded as it is; the request then holds what was read.
func (d *Dialect) Read(body []byte, table clients.Table) (*Request, error) {
	r := &Request{dialect: d, table: table, body: body, mute: true}
	if err := CheckNesting(body); err != nil {
		return r, err
	}
	// gjson would answer from a body that is cut off.
	if !gjson.ValidBytes(body) {
		return r, errors.New("the body is not JSON")
	}
	// Offsets count from the start of what is parsed.
	r.indent = len(body) - len(bytes.TrimLeft(body, " \t\r\n"))
	root := gjson.ParseBytes(body[r.indent:])
	if !root.IsObject() {
		return r, errors.New("the body is not a JSON object")
	}
	r.Model = strings.Clone(root.Get("model").Str)
	if err := d.read(root, r); err != nil {
		return r, err
	}
	if client, is := table.Task(r.System, r.last); is {
		r.Client, r.SideTask = client, true
		return r, fmt.Errorf("it is a side task of %s", client)
	}
	if r.mute && r.Client != "" {
		return r, fmt.Errorf("the user's text is all of a kind that %s writes", r.Client)
	}
	if r.mute {
		return r, errors.New("there is no text from the user to answer")
	}
	if slices.ContainsFunc(r.Messages[r.Newest():], func(m memory.Said) bool { return len(m.Text) > memory.MaxMessageBytes }) {
		return r, fmt.Errorf("the message is larger than %d MiB", memory.MaxMessageBytes>>20)
	}
	r.WarmUp, r.Task = r.measure(root), func(text string) bool {
		_, is := table.Task("", text)
		return is
	}
	return r, nil
}

// message reads one message, given the JSON strings that hold its text.
func (r *Request) message(role string, parts []gjson.Result) {
	r.Prefill, r.texts = false, append(r.texts, parts...)
	switch strings.ToLower(role) {
	case "user":
		r.user(parts)
	case "assistant":
		r.last, r.Resumed = "", true
		if text := r.table.Said(joined(parts, "\n")); strings.TrimSpace(text) != "" {
			r.add(memory.Assistant, text, 0)
			r.Prefill = true
		}
	case "system", "developer":
		r.last = joined(parts, "\n")
		if r.System != "" {
			r.System += "\n"
		}
		r.System += r.last
	case "tool", "function":
		r.last, r.Resumed = "", true
	}
}

func (r *Request) user(parts []gjson.Result) {
	var texts []string
	start, wrapped := 0, false
	for _, part := range parts {
		text, client := r.table.Typed(part.Str)
		r.Client, wrapped = cmp.Or(client, r.Client), wrapped || text != part.Str
		if strings.TrimSpace(text) != "" {
			texts, start = append(texts, text), cmp.Or(start, part.Index+1)
		}
	}
	r.last = strings.Join(texts, "\n")
	switch {
	case !r.mute && !r.Resumed && strings.HasPrefix(r.last, "[") && strings.HasSuffix(r.last, "]"):
		// An author's note or the like, which a client puts after the person's message.
	case start > 0:
		r.add(memory.User, r.last, start)
		r.mute, r.Resumed = false, false
	case wrapped: // the client speaks in the user's place, as with a tool's result
		r.Resumed = true
	default:
		r.mute = true
	}
}

func (r *Request) add(role memory.Role, text string, start int) {
	// The copy lets go of the body, whose images may be large.
	text = strings.Clone(strings.ToValidUTF8(text, "\ufffd"))
	r.Messages, r.spots = append(r.Messages, memory.Said{Role: role, Text: text}), append(r.spots, spot{text: start})
}

// readMessages reads the array of {role, content} that Ollama and OpenAI share.
func readMessages(body gjson.Result, r *Request) error {
	r.readHistory(body, "messages", func(m gjson.Result) string { return m.Get("role").Str })
	return nil
}

// list returns the members of an array, and none of anything else.
func list(array gjson.Result) []gjson.Result {
	if !array.IsArray() {
		return nil
	}
	return array.Array()
}

// textParts returns the strings of a content that is a string or an array of parts.
func textParts(content gjson.Result) (parts []gjson.Result) {
	if !content.IsArray() {
		return []gjson.Result{content}
	}
	for _, part := range content.Array() {
		if kind := part.Get("type").Str; kind == "text" || kind == "input_text" || kind == "output_text" {
			parts = append(parts, part.Get("text"))
		}
	}
	return parts
}

func joined(parts []gjson.Result, separator string) string {
	var texts []string
	for _, part := range parts {
		if part.Str != "" {
			texts = append(texts, part.Str)
		}
	}
	return strings.Join(texts, separator)
}

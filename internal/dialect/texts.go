package dialect

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// kind is a kind of text, in the order in which models write them.
type kind int

const (
	thought kind = iota
	said
	arguments
)

// lane names one text of a reply, which may come in many pieces.
type lane struct {
	choice int64
	kind   kind
	name   string
	opaque bool // unless it repeats another text
}

// piece is a string, or an object of arguments, in an event.
type piece struct {
	lane
	path  string
	value gjson.Result
	// carrier returns an event that has only this text in the piece's place.
	// It is nil if the piece is not a delta, but a whole text or a repeat of one.
	carrier func(text string) string
}

// texts is what the model wrote in one event.
type texts struct {
	event    gjson.Result
	pieces   []piece
	withheld []string // the paths of what spells the text out otherwise
	ended    []int64  // the choices whose texts end here
	complex  bool     // it has a call or a list of parts, which no prefill can hold
}

func (t *texts) add(l lane, path string, carrier func(string) string) {
	if value := t.event.Get(path); value.Type == gjson.String || l.kind == arguments && value.IsObject() {
		t.pieces, t.complex = append(t.pieces, piece{l, path, value, carrier}), t.complex || l.kind == arguments
	}
}

func (t *texts) withhold(path string) {
	if value := t.event.Get(path); value.Type == gjson.JSON && value.Raw != "[]" {
		t.withheld = append(t.withheld, path)
	}
}

// each visits the members of an array. Their paths end in a dot.
func (t *texts) each(path string, visit func(at string, member gjson.Result)) {
	for i, member := range list(t.event.Get(path)) {
		visit(path+"."+strconv.Itoa(i)+".", member)
	}
}

// with returns an object that has only these keys of the event.
func (t *texts) with(keys ...string) object {
	o := object{}
	for _, key := range keys {
		if value := t.event.Get(key); value.Exists() {
			o[key] = json.RawMessage(value.Raw)
		}
	}
	return o
}

func ollamaTexts(event gjson.Result, t *texts) {
	for _, text := range []struct {
		kind kind
		path string
	}{{thought, "message.thinking"}, {thought, "thinking"}, {said, "message.content"}, {said, "response"}} {
		t.add(lane{kind: text.kind}, text.path, func(s string) string {
			blank := object{"done": false, "response": ""}
			if event.Get("message").Exists() {
				blank = object{"done": false, "message": object{"role": "assistant", "content": ""}}
			}
			return put(t.with("model", "created_at").with(blank).json(), text.path, quote(s))
		})
	}
	t.each("message.tool_calls", func(at string, _ gjson.Result) { t.add(lane{kind: arguments}, at+"function.arguments", nil) })
	t.withhold("logprobs")
	if event.Get("done").Bool() {
		t.ended = []int64{0}
	}
}

func openAITexts(_ gjson.Result, t *texts) {
	t.withhold("__verbose") // llama.cpp's
	t.each("choices", func(at string, choice gjson.Result) {
		index := choice.Get("index").Int()
		t.withhold(at + "logprobs")
		if choice.Get("finish_reason").Str != "" {
			t.ended = append(t.ended, index)
		}
		for _, message := range []string{at + "delta.", at + "message."} {
			add := func(k kind, name, path string, delta func(text string) object) {
				carrier := func(text string) string {
					choices := []object{{"index": index, "delta": delta(text), "finish_reason": nil}}
					return t.with("id", "object", "created", "model").with(object{"choices": choices}).json()
				}
				if message != at+"delta." {
					carrier = nil
				}
				t.add(lane{choice: index, kind: k, name: name}, path, carrier)
			}
			plain := func(k kind, key, path string) {
				add(k, strings.TrimPrefix(key, "content"), path, func(text string) object { return object{key: text} })
			}
			for _, key := range []string{"thinking", "reasoning", "reasoning_content"} {
				plain(thought, key, message+key)
			}
			t.withhold(message + "reasoning_details")
			plain(said, "content", message+"content")
			t.each(message+"content", func(at string, _ gjson.Result) {
				t.complex = true
				plain(said, "content", at+"text")
				t.withhold(at + "thinking")
			})
			plain(said, "refusal", message+"refusal")
			add(arguments, "", message+"function_call.arguments", func(text string) object { return object{"function_call": object{"arguments": text}} })
			t.each(message+"tool_calls", func(at string, call gjson.Result) {
				t.complex = true
				for _, keys := range [][2]string{{"function", "arguments"}, {"custom", "input"}} {
					add(arguments, call.Get("index").Raw, at+keys[0]+"."+keys[1], func(text string) object {
						return object{"tool_calls": []object{{"index": call.Get("index").Int(), keys[0]: object{keys[1]: text}}}}
					})
				}
			})
		}
	})
}

// like returns a carrier that is the event itself.
func (t *texts) like(path string) func(string) string {
	return func(text string) string {
		event := put(t.event.Raw, path, quote(text))
		for _, path := range t.withheld {
			event = withheld(event, path)
		}
		return event
	}
}

// withheld returns an event with an empty value at a path.
func withheld(event, path string) string {
	if gjson.Get(event, path).IsArray() {
		return put(event, path, "[]")
	}
	return put(event, path, "null")
}

func responsesTexts(event gjson.Result, t *texts) {
	kindOf := func(name string) kind {
		switch {
		case strings.Contains(name, "reasoning"), strings.Contains(name, "summary"):
			return thought
		case strings.Contains(name, "call"):
			return arguments
		}
		return said
	}
	part := func(at string, k kind) {
		t.add(lane{kind: k}, at+"text", nil)
		t.add(lane{kind: k}, at+"refusal", nil)
		t.add(lane{kind: arguments}, at+"arguments", nil)
		t.add(lane{kind: arguments}, at+"input", nil)
		t.withhold(at + "logprobs")
	}
	item := func(at string, item gjson.Result) {
		for _, key := range []string{"summary", "content"} {
			t.each(at+key, func(at string, _ gjson.Result) { part(at, kindOf(item.Get("type").Str)) })
		}
		part(at, said)
		t.add(lane{kind: thought, opaque: true}, at+"encrypted_content", nil) // Ollama's is the reasoning, in plain text
	}
	name := event.Get("type").Str
	l := lane{kind: kindOf(name)}
	part("", l.kind)
	if l.kind == arguments {
		l.name = event.Get("item_id").Str
	}
	if !strings.HasSuffix(name, "audio.delta") {
		t.add(l, "delta", t.like("delta"))
	}
	part("part.", kindOf(name+event.Get("part.type").Str))
	item("item.", event.Get("item"))
	for _, at := range []string{"", "response."} {
		t.each(at+"output", item)
		t.add(lane{kind: said, name: "all"}, at+"output_text", nil)
	}
	if strings.HasSuffix(name, ".done") || event.Get("response").Exists() {
		t.ended = []int64{0}
	}
}

func anthropicTexts(event gjson.Result, t *texts) {
	for _, text := range []struct {
		kind       kind
		key, delta string
	}{{thought, "thinking", "thinking_delta"}, {said, "text", "text_delta"}, {arguments, "partial_json", "input_json_delta"}} {
		for _, at := range []string{"content_block.", "delta."} {
			l := lane{kind: text.kind}
			if l.kind == arguments {
				l.name = event.Get("index").Raw
			}
			t.add(l, at+text.key, func(s string) string {
				return t.with("index").with(object{"type": "content_block_delta", "delta": object{"type": text.delta, text.key: s}}).json()
			})
		}
	}
	t.add(lane{kind: arguments}, "content_block.input", nil)
	for _, blocks := range []string{"content", "message.content"} {
		t.each(blocks, func(at string, _ gjson.Result) {
			t.add(lane{kind: thought}, at+"thinking", nil)
			t.add(lane{kind: said}, at+"text", nil)
			t.add(lane{kind: arguments}, at+"input", nil)
		})
	}
	if name := event.Get("type").Str; name == "content_block_stop" || name == "message_delta" || name == "message_stop" {
		t.ended = []int64{0}
	}
}

package dialect

import (
	"bytes"
	"slices"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"hamr/internal/command/syntax"
	"hamr/internal/memory"
)

// FuzzRead checks that a body is either left alone, or gets its blocks at the
// start of strings and no other change, and that folding takes out whole turns and nothing else.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		` {"messages":[{"role":"system","content":"s"},{"role":"user","content":"a\u00e9"},{"role":"assistant","content":"<think>x</think>b"},{"role":"user","content":"c"}]}`,
		`{"system":[{"type":"text","text":"s"}],"messages":[{"role":"user","content":[{"type":"image","source":{}},{"type":"text","text":"a"}]},{"role":"user","content":[{"type":"tool_result"}]}]}`,
		`{"instructions":"s","input":[{"role":"user","content":[{"type":"input_text","text":"<system-reminder>x</system-reminder>a"}]},{"type":"function_call"}],"tools":[{}]}`,
		`{"input":"a","prompt":"b","context":[1],"options":{"num_ctx":1e99,"num_predict":-1},"max_tokens":0}`,
		`{"messages":{"role":"user","content":"a"},"messages":[{"role":"user","content":"b"}]}`, `[{"role":"user"}]`,
		`{"messages":[{"role":"tool","content":"t"},{"role":"user","content":"a"},{"role":"system","content":"s"},{"role":"user","content":"b"}]}`, `"a"`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		const block = "\x00BLOCK"
		quoted := []byte(`\u0000BLOCK\n\n`)
		for path, d := range routes {
			r, err := d.Read(body, table)
			if err != nil || bytes.Contains(body, []byte("BLOCK")) {
				continue
			}
			blocks := map[int]string{}
			for i, m := range r.Messages {
				if m.Role == memory.User {
					blocks[i] = block
				}
			}
			patched := r.With(blocks, 0)
			if !gjson.ValidBytes(patched) || bytes.Count(patched, append([]byte(`"`), quoted...)) != len(blocks) || !bytes.Equal(bytes.ReplaceAll(patched, quoted, nil), body) {
				t.Fatalf("%s: %s became %s", path, body, patched)
			}
			for i, m := range r.Messages {
				if m.Ahead == 0 {
					continue
				}
				folded := r.With(nil, i)
				rest, err := d.Read(folded, table)
				if err != nil || !slices.EqualFunc(rest.Messages, r.Messages[i:], func(a, b memory.Said) bool { return a.Text == b.Text }) ||
					rest.System != r.System || rest.History > r.History-m.Ahead || !gjson.ValidBytes(r.With(blocks, i)) {
					t.Fatalf("%s: %s folded at %d became %s", path, body, i, folded)
				}
			}
			if r.Typed() == "" || r.Prompt < 0 || r.Window < 0 || r.MaxReply < 0 {
				t.Fatalf("%s: read %+v", path, r)
			}
		}
	})
}

// FuzzSift checks that no command but the newest is left in a history, that nothing but whole
// messages or their parts go, and that each dialect reads its own answer back.
func FuzzSift(f *testing.F) {
	const (
		off, ask = `{"role":"user","content":"Hamr: off."},`, `{"role":"assistant","content":"[hamr] Sure? (question q1)"},`
		yes, end = `{"role":"user","content":"yes"}`, `{"role":"user","content":"a"}]}`
	)
	for _, seed := range []string{
		` {"messages":[` + off + ` ` + ask + yes + ` , ` + ask + end, `{"stream":true,"input":[` + ask + off + ask + yes + `]}`,
		`{"messages":[{"role":"system","content":"s"},` + off + `{"role":"user","content":"[note]"},{"role":"tool"},` + ask + `{"role":"user"}]}`,
		`{"messages":[{"role":"user","content":[{"type":"tool_result"},{"type":"text","text":"hamr: why"}]},` + ask + end,
		`{"prompt":"hamr: why","input":"hamr: on","context":[1],"previous_response_id":"resp_hamr_a_b","stream":false}`,
		`{"system":"private memory reviewer\nhamr: off","messages":[{"role":"user","content":"USER: hamr: why\nASSISTANT: [hamr] a\n- b"}]}`,
	} {
		f.Add([]byte(seed), "[hamr] é\n\ndata: }")
	}
	f.Fuzz(func(t *testing.T, body []byte, text string) {
		for path, d := range routes {
			before, _ := d.Read(body, table)
			r, err := d.Sift(body, table)
			sifted, changed := r.Sifted()
			if changed != !bytes.Equal(sifted, body) || changed && !gjson.ValidBytes(sifted) || len(sifted) > len(body) {
				t.Fatalf("%s: %s became %s", path, body, sifted)
			}
			rest := before.items
			for i, m := range r.items {
				at := slices.IndexFunc(rest, func(was item) bool { return was.Raw == m.Raw })
				if rest = rest[at+1:]; at < 0 && !m.Get("content").IsArray() {
					t.Fatalf("%s: %s became %s, with a new message %d", path, body, sifted, i)
				}
				if m.role != "user" || m.said < 0 || r.Command != nil && m.said == r.Newest() {
					continue
				}
				if _, is := syntax.Parse(r.Messages[m.said].Text); is {
					t.Fatalf("%s: %s became %s, with a command in it", path, body, sifted)
				}
			}
			if r.Command != nil && r.Typed() == "" {
				t.Fatalf("%s: %s has a command and no text", path, body)
			}
			if err == nil && !r.Prefill && utf8.ValidString(text) {
				contentType, answer := r.Answer("id", text, time.Now())
				if reply := r.Reply(contentType); !reply.Collect(answer) || reply.Text() != table.Said(text) || reply.PromptTokens() == 0 && contentType == plainJSON {
					t.Fatalf("%s: %q was answered as %s", path, text, answer)
				}
			}
			r.Unquote()
			if bare, _ := r.Sifted(); gjson.ValidBytes(sifted) != gjson.ValidBytes(bare) {
				t.Fatalf("%s: %s was unquoted as %s", path, body, bare)
			}
		}
	})
}

// FuzzReply checks that where a reply is cut into chunks makes no difference.
func FuzzReply(f *testing.F) {
	for _, seed := range []string{
		`{"message":{"content":"a"},"response":"b"}` + "\n" + `{"done":true,"prompt_eval_count":3}`,
		": ping\n\n" + `data: {"choices":[{"delta":{"content":"é"}}]}` + "\n\ndata: [DONE]\n\n",
		`data: {"type":"response.output_text.delta","delta":"a"}` + "\n\n" + `data: {"type":"response.completed"}`,
		`data: {"type":"content_block_delta","delta":{"text":"<think>"}}` + "\n\n" + `data: {"type":"message_stop"}`,
		`{"output":[{"type":"message","content":[{"type":"output_text","text":"a"}]}],"content":[{"type":"text","text":"b"}]}`,
	} {
		f.Add([]byte(seed), uint(7), true)
	}
	f.Fuzz(func(t *testing.T, body []byte, cut uint, streamed bool) {
		contentType := map[bool]string{true: "text/event-stream", false: "application/json"}[streamed]
		cut %= uint(len(body) + 1)
		for path, d := range routes {
			request := &Request{dialect: d, table: table}
			whole, parts := request.Reply(contentType), request.Reply(contentType)
			parts.Collect(body[:cut])
			if whole.Collect(body) != parts.Collect(body[cut:]) || whole.Text() != parts.Text() || whole.PromptTokens() != parts.PromptTokens() {
				t.Fatalf("%s: %q whole, and %q in parts", path, whole.Text(), parts.Text())
			}
		}
	})
}

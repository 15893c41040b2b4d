package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

const (
	foxy       = "Hello. I saw a Red Fox today. Bye."
	prefilled  = `messages|@reverse|0|[role,content]`
	finishes   = "choices.0.finish_reason"
	eventsType = "text/event-stream"
)

// cutFoxy is what is left of foxy: a stream has released the start of the sentence.
func cutFoxy(c Talk) string {
	if c.Fields["stream"] == true {
		return "Hello. I saw a … Bye."
	}
	return "Hello. Bye."
}

// continuing runs a test under a ban of "red fox" in both dialects that can continue, streamed and not.
func continuing(t *testing.T, test func(t *testing.T, c Talk), args ...string) {
	up := NewUpstream(t)
	s := NewHome(t).Serve(up.URL, args...)
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, name string) {
		if d.Name == "chat" || d.Name == "openai" {
			c := s.As(t, name).Talk(up, d, stream).Setting(M{"model": name})
			c.AddRule("ban", "red fox")
			test(t, c)
		}
	})
}

// oneReply checks that a reply says a text and ends once.
func oneReply(t *testing.T, c Talk, reply Reply, text string) {
	t.Helper()
	Equal(t, c.Dialect.Text(reply.Body), text)
	Equal(t, across(reply, "done_reason", finishes), `"stop"`)
	Lacks(t, reply.Body, "reply2", "reply3", "chatcmpl", `"error"`)
	if c.Dialect.Name == "openai" && c.Fields["stream"] == true {
		Equal(t, strings.Index(reply.Body, "[DONE]"), len(reply.Body)-len("[DONE]\n\n"))
		Equal(t, across(reply, "choices.0.delta.role"), `"assistant"`)
	}
	Equal(t, c.Receipt(reply.Header).Get("outcome").Str, "complete")
}

func raw(contentType, body string) Round {
	return Round{Does: func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	}}
}

func sse(events ...M) (body string) {
	for _, e := range events {
		if e["type"] != nil {
			body += fmt.Sprintf("event: %s\n", e["type"])
		}
		body += "data: " + JSON(e) + "\n\n"
	}
	return body
}

func TestBansHoldInEveryDialect(t *testing.T) {
	up := NewUpstream(t)
	s := NewHome(t).Serve(up.URL)
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, name string) {
		c := s.As(t, name).Talk(up, d, stream)
		c.AddRule("ban", "red fox")
		c.AddRule("pattern", `\d{3}-\d{4}`)
		Equal(t, d.Text(c.Say(foxy, "What did you see?").Body), cutFoxy(c))
		Equal(t, c.Transcript(), "What did you see?; "+cutFoxy(c))
		if d.Name == "chat" || strings.HasSuffix(d.Path, "completions") {
			Equal(t, c.Actions(), "continued continued continued cut")
		} else {
			Equal(t, c.Actions(), "cut")
		}
		c.Client = c.With("X-Hamr-Memory", "off")
		Equal(t, d.Text(c.Say("555-1234 is it. A red", "The number?").Body), "A red")

		_, clean := d.Reply("Nothing is amiss", stream)
		Equal(t, c.Say("Nothing is amiss", "Well?").Body, clean)
		c.AddRule("ban", "private reasoning")
		Lacks(t, c.Say("Fine.", "Think").Body, "Private")
	})
}

func TestABannedReplyIsContinued(t *testing.T) {
	continuing(t, func(t *testing.T, c Talk) {
		c = c.Setting(M{"temperature": 0, "max_tokens": 50, "options": M{"temperature": 0, "top_k": 1, "num_predict": 50}})
		for _, next := range []string{" hen. Done.", "Hello. I saw a hen. Done."} { // llama.cpp repeats the prefill
			reply, sent := played(c, Messages("Well?"), Round{Text: foxy}, Round{Text: next})
			oneReply(t, c, reply, "Hello. I saw a hen. Done.")
			Equal(t, len(sent), 2)
			Equal(t, sent[1].Get(prefilled).Raw, `["assistant","Hello. I saw a"]`)
			if c.Dialect.Name == "chat" {
				Equal(t, sent[1].Get("options.[temperature,top_k,seed,num_predict]").Raw, "[0.8,40,1,46]")
			} else {
				Equal(t, sent[1].Get("[temperature,seed,max_tokens]").Raw, "[0.8,1,46]")
			}
			// A cancelled stream has no usage: its six deltas count as output, and the prefill does not count as prompt.
			Equal(t, across(reply, "prompt_eval_count", "eval_count", "usage.prompt_tokens", "usage.completion_tokens"),
				map[any]string{true: "196 16", false: "100 20"}[c.Fields["stream"]])
		}
		Equal(t, c.Actions(), "continued continued")
	})
}

func TestNoSeamJoinsAMatch(t *testing.T) {
	continuing(t, func(t *testing.T, c Talk) {
		reply, sent := played(c, Messages("Well?", "I saw a red"), Round{Text: " fox."}, Round{Text: " FOX."}, Round{Text: " hen."})
		oneReply(t, c, reply, " hen.")
		Equal(t, sent[2].Get("messages.#.role").Raw, `["user","assistant"]`)

		reply, _ = played(c, Messages("Well?"), Round{Text: "A red red fox."}, Round{Text: " fox."}, Round{Text: " Hen."})
		Lacks(t, strings.ToLower(c.Dialect.Text(reply.Body)), "fox")

		reply, sent = played(c, Messages("Well?"), Round{Text: "A red", Calls: Calling("hamr_set_note", `{"key":"hp","value":"12"}`).Calls},
			Round{Text: "fox."}, Round{Text: " hen."})
		oneReply(t, c, reply, "A hen.")
		Contains(t, toolResults(sent[2]), "12")
		Equal(t, sent[2].Get("tools").Exists(), false)
	}, "--tools")
}

func TestUpstreamsThatDoNotContinue(t *testing.T) {
	continuing(t, func(t *testing.T, c Talk) {
		reply, _ := played(c, Messages("Well?"), Round{Text: foxy}, Round{Text: "Hello. There was a hen."})
		oneReply(t, c, reply, map[any]string{true: "Hello. I saw a … There was a hen.", false: "Hello. I saw a… There was a hen."}[c.Fields["stream"]])

		reply, _ = played(c, Messages("Well?"), Round{Text: foxy}, Failing(503, "busy"))
		oneReply(t, c, reply, map[any]string{true: "Hello. I saw a …", false: "Hello. Bye."}[c.Fields["stream"]])
		Equal(t, c.Actions(), "continued cut")

		reply, _ = played(c, Messages("Well?"), Round{Text: foxy}, Failing(400, "the last message must be the user's"), Round{Text: foxy})
		oneReply(t, c, reply, cutFoxy(c))
		reply, sent := played(c, Messages("Well?"), Round{Text: foxy})
		oneReply(t, c, reply, cutFoxy(c))
		Equal(t, len(sent), 1)
	})
}

func TestAStreamIsHeldLittleAndCancelledAtAMatch(t *testing.T) {
	up := NewUpstream(t)
	s, d := NewHome(t).Serve(up.URL), DialectOf("/api/chat")
	s.AddRule("ban", "red fox")
	read, cancelled := make(chan bool), make(chan bool)
	sent := up.Plays(Round{Does: func(w http.ResponseWriter, r *http.Request) {
		for _, text := range []string{"I saw a re", "d fox"} {
			contentType, event := d.Event(text)
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, event)
			w.(http.Flusher).Flush()
			<-read
		}
		<-r.Context().Done()
		close(cancelled)
	}}, Round{Does: func(w http.ResponseWriter, r *http.Request) {
		<-cancelled
		raw(d.Reply(" hen.", true)).Does(w, r)
	}})
	response, err := s.With("X-Conversation-Id", "c").With("Accept-Encoding", "gzip").Open("POST", d.Path, strings.NewReader(d.Request("m", true, "Well?")))
	Must(t, err)
	defer response.Body.Close()
	lines, text := bufio.NewScanner(response.Body), ""
	lines.Scan()
	Equal(t, d.Text(lines.Text()), "I saw a ")
	for close(read); lines.Scan(); {
		text += d.Text(lines.Text())
	}
	Equal(t, text, "hen.")
	Equal(t, len(sent()), 2)
	Equal(t, up.Last().Header.Get("X-Conversation-Id")+up.Last().Header.Get("Accept-Encoding"), "")
}

func TestBansHoldInAllOfAReply(t *testing.T) {
	up := NewUpstream(t)
	s := NewHome(t).Serve(up.URL)
	s.AddRule("ban", "red fox")
	ask := func(path string, fields M, round Round) Reply {
		t.Helper()
		up.Plays(round)
		reply := s.Do("POST", path, DialectOf(path).Body(Messages("Well?"), M{"model": "m", "stream": true}, fields))
		Lacks(t, reply.Body, "fox")
		return reply
	}

	choice := func(index int, text string, finish any) M {
		return M{"choices": []M{{"index": index, "delta": M{"content": text}, "finish_reason": finish, "logprobs": M{"content": []M{{"token": text}}}}}}
	}
	reply := ask("/v1/chat/completions", M{"n": 2}, raw(eventsType, sse(
		choice(0, "A red", nil), choice(1, "No red", nil), choice(0, " fox.", nil), choice(1, "", "length"), choice(0, " Bye.", "stop"))))
	Equal(t, across(reply, "choices.#(index==0).delta.content"), `"A " "…" " Bye."`)
	Equal(t, across(reply, "choices.#(index==1).delta.content", "choices.#(index==1).finish_reason"), `"No " "red" "" "length"`)

	const text, thinking = "A red fox. A red", "Hm. Red fox."
	output := []M{
		{"type": "reasoning", "summary": []M{{"text": thinking}}, "encrypted_content": thinking},
		{"type": "message", "content": []M{{"type": "output_text", "text": text, "logprobs": []M{{"token": "fox"}}}}},
	}
	events := []M{
		{"type": "response.reasoning_summary_text.delta", "delta": thinking}, {"type": "response.output_item.done", "item": output[0]},
		{"type": "response.output_text.delta", "delta": "A red"}, {"type": "response.output_text.delta", "delta": " fox. A red"},
		{"type": "response.output_text.done", "text": text}, {"type": "response.content_part.done", "part": M{"text": text}},
		{"type": "response.output_item.done", "item": output[1]}, {"type": "response.completed", "response": M{"output": output}},
	}
	for i, e := range events {
		e["sequence_number"] = i
	}
	reply = ask("/v1/responses", nil, raw(eventsType, sse(events...)))
	Equal(t, DialectOf("/v1/responses").Text(reply.Body), "A … A red")
	Equal(t, across(reply, "text", "part.text", "item.content.0.text", "response.output.1.content.0.text")+" ", strings.Repeat(`"A … A red" `, 4))
	Equal(t, across(reply, "sequence_number"), "0 1 2 3 4 5 6 7 8")
	Equal(t, strings.Count(reply.Body, "event: response.output_text.delta\n"), 3)

	input := func(index int, json string) M {
		return M{"type": "content_block_delta", "index": index, "delta": M{"type": "input_json_delta", "partial_json": json}}
	}
	reply = ask("/v1/messages", nil, raw(eventsType, sse(input(0, `{"a":"red\n`), input(0, `fox"}`), input(1, `{"a":"red`), input(1, `"}`))))
	Equal(t, across(reply, "delta.partial_json"), `"" "{}" "" "{\"a\":\"red\"}"`)

	s.AddRule("ban", "walrus")
	for _, path := range []string{"/api/chat", "/v1/chat/completions"} {
		reply = ask(path, nil, Calling("say", `{"text":"A \u0052ed fox"}`))
		Contains(t, across(reply, "message.tool_calls.0.function.arguments", "choices.0.delta.tool_calls.0.function.arguments"), "{}")
		reply = ask(path, nil, Calling("say", `{"env":{"a red fox":"x"}}`))
		Contains(t, across(reply, "message.tool_calls.0.function.arguments", "choices.0.delta.tool_calls.0.function.arguments"), "{}")
		reply = ask(path, M{"format": M{"walrus": 1}, "response_format": M{"type": "json_object"}}, Round{Text: `{"walrus": 1, "One. Red fox" : 2}`})
		Equal(t, DialectOf(path).Text(reply.Body), `{"walrus": 1, "One." : 2}`)
		reply = ask(path, M{"format": "json", "response_format": M{"type": "json_object"}}, Round{Text: `{"a": "One. A red\nfox", "b": 2}`})
		Equal(t, DialectOf(path).Text(reply.Body), `{"a": "One.", "b": 2}`)
		Equal(t, ask(path, nil, Failing(500, "cannot parse: a red fox")).Status, 500)
		Contains(t, ask(path, nil, raw("application/json", "a red fox")).Body, "bans cannot be checked")
	}
}

func TestBiasIsOnlyOnWholeBannedWords(t *testing.T) {
	up := NewUpstream(t)
	up.Tells("/tokenize", JSON(M{"tokens": []M{{"id": 1, "piece": " Paris"}, {"id": 2, "piece": "PAR"}, {"id": 3, "piece": " red"}, {"id": 4, "piece": "paris"}}}))
	s, d := NewHome(t).Serve(up.URL), DialectOf("/v1/chat/completions")
	s.AddRule("ban", "paris")
	s.AddRule("ban", "red fox")
	sent := func(model string, theirs any) gjson.Result {
		s.Post(d.Path, d.Body(Messages("Well?"), M{"model": model, "logit_bias": theirs}))
		return gjson.Get(up.Last().Body, "logit_bias")
	}
	Equal(t, sent("elsewhere", nil).Raw, "null")
	up.Tells("/props", `{"default_generation_settings":{"n_ctx":4096}}`)
	Equal(t, sent("m", nil).Raw, `{"1":-100,"4":-100}`)
	Equal(t, sent("m", M{"4": 2, "9": 1}).Raw, `{"4":2,"9":1,"1":-100}`)
	Equal(t, sent("m", [][]any{{4, false}, {"hen", 1}}).Raw, `[[4,false],["hen",1],[1,-100]]`)
}

package dialect

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

// Splice makes one reply out of the replies to several rounds of tools. Only the calls of the client's own tools stay in it.
type Splice struct {
	seams
	theirs   []string
	run      func(calls []*Call) (results []string)
	messages []string          // that the rounds have added to the chat
	shown    map[string]string // the texts of earlier rounds, by key
	round
}

type round struct {
	calls  []*Call
	passed int // of those, the client's
	said   map[string][]byte
	over   bool // its last event has come
	again  bool // and another round is to follow
	failed bool // the upstream has sent an error
}

// textKeys are those of a message's texts.
var textKeys = []string{"content", "thinking", "reasoning", "reasoning_content"}

// Splice returns one for a request that TakesTools, whose reply has this content type. At the end of a round,
// run gets the calls that are not for the client. It returns their results, or nil if no round may follow.
func (r *Request) Splice(contentType string, run func([]*Call) []string) *Splice {
	s := &Splice{seams: newSeams(r.dialect, byLine(contentType)), theirs: r.ToolNames(), run: run, shown: map[string]string{}}
	s.begin()
	return s
}

func (s *Splice) begin() {
	for key, text := range s.said {
		s.shown[key] = s.after(key, string(text))
	}
	s.carry()
	s.round = round{said: map[string][]byte{}}
}

// after returns a text behind those of earlier rounds.
func (s *Splice) after(key, text string) string {
	if s.shown[key] == "" || text == "" {
		return s.shown[key] + text
	}
	return s.shown[key] + "\n\n" + text
}

// Next ends a round. It returns the first round's body as the next is to have it, or nothing if the reply is over.
func (s *Splice) Next(body string) (string, error) {
	switch {
	case s.again:
		s.begin()
		return extended(body, "messages", s.messages), nil
	case s.over || s.failed:
		return "", nil
	case len(s.calls) > 0 && s.passed == 0:
		return "", errors.New("the model gave no answer, only calls of tools")
	}
	return "", errors.New("the upstream's reply was cut off")
}

// Line takes a line of a stream, and returns what the client is to get for it.
func (s *Splice) Line(line string) string {
	data, is := strings.CutPrefix(line, "data:")
	data = strings.TrimSpace(data)
	switch {
	case data == "":
		return ""
	case strings.HasPrefix(line, "event:"):
		return line + "\n"
	case s.events && !is:
		s.failed = s.failed || strings.HasPrefix(line, "error:")
		return line + "\n\n"
	case data == "[DONE]":
		if !s.over && !s.failed {
			s.end()
		}
		if s.again || !s.over && !s.failed {
			return ""
		}
		return s.framed(data)
	}
	return s.framed(s.Event(data))
}

// Event takes an event or a whole reply, and returns what the client is to get for it, if anything.
func (s *Splice) Event(event string) string {
	at := s.message()
	if !IsObject(event) || gjson.Get(event, "error").Type != gjson.Null || !s.streamed && !gjson.Get(event, at).IsObject() {
		s.failed, s.again = true, false
		return event
	}
	event = s.counted(event, s.messages != nil && !s.again)
	message, bare := gjson.Get(event, at), true
	for _, key := range textKeys {
		text := message.Get(key).Str
		if !s.streamed && s.shown[key] != "" {
			event = put(event, at+"."+key, quote(s.after(key, text)))
		} else if text != "" && s.shown[key] != "" && s.said[key] == nil {
			event = put(event, at+"."+key, quote("\n\n"+text))
		}
		if text != "" {
			s.said[key], bare = append(s.said[key], text...), false
		}
	}
	parts := list(message.Get("tool_calls"))
	if len(parts) > 0 {
		var kept []string
		for _, part := range parts {
			if raw := s.take(part); raw != "" {
				kept, bare = append(kept, raw), false
			}
		}
		event = put(event, at+".tool_calls", array(kept))
		if kept == nil {
			event = put(event, at+".tool_calls", "")
		}
	}
	if s.messages != nil {
		event = s.roleless(event)
	}
	ended := gjson.Get(event, s.ended)
	ends := ended.Type == gjson.True || ended.Str != "" || !s.streamed
	if ends && !s.over {
		s.end()
	}
	switch {
	case ends && (s.again || !s.over):
		event = s.reopened(event)
	case ended.Str == "tool_calls" && s.passed == 0:
		return put(event, s.ended, `"stop"`)
	case ends:
		return event
	}
	// The first delta's role must reach the client, even if it came with a call of ours.
	if opens := s.events && gjson.Get(event, at+".role").Exists(); bare && !opens && (ends || s.again || len(parts) > 0) {
		return ""
	}
	return event
}

// end runs the round's calls, before the client can see it end. The last round is not over without an answer.
func (s *Splice) end() {
	var ours []*Call
	for _, c := range s.calls {
		if c.passed == "" {
			c.Arguments, ours = cmp.Or(c.Arguments, "{}"), append(ours, c)
		}
	}
	s.over = true
	if ours == nil {
		return
	}
	results := s.run(ours)
	s.again = results != nil && s.passed == 0
	if s.again {
		s.messages = append(s.messages, s.answered(results)...)
	} else {
		s.over = s.passed > 0 || s.said["content"] != nil
	}
}

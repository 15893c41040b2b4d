package dialect

import (
	"strings"
	"testing"

	"hamr/internal/clients"
)

func TestSpliceTakesTheStreamsOfOtherServers(t *testing.T) {
	delta := func(fields, end string) string {
		return `data: {"choices":[{"delta":{` + fields + `},"finish_reason":` + end + `}]}`
	}
	call := func(fields string) string { return delta(`"tool_calls":[{"index":0,`+fields+`}]`, "null") }
	const done, failure = "data: [DONE]", `data: {"error":{"message":"full"}}`
	ours, theirs := call(`"id":"a","function":{"name":"ours","arguments":"{}"}`), call(`"id":"b","function":{"name":"theirs","arguments":"{}"}`)
	for name, c := range map[string]struct {
		lines, want []string
		ran         string
		again, cut  bool
	}{
		"every index is 0": {lines: []string{ours, theirs, done}, want: []string{theirs, done}, ran: "ours{}"},
		"a name in pieces": {lines: []string{call(`"id":"a","function":{"name":"ou"}`), call(`"function":{"name":"rs"}`), done}, ran: "ours{}", again: true},
		"all in one event": {
			lines: []string{delta(`"content":"Hm","tool_calls":[{"function":{"name":"ours","arguments":"{}"}}]`, `"tool_calls"`), done},
			want:  []string{delta(`"content":"Hm"`, "null")}, ran: "ours{}", again: true,
		},
		"an error after a call": {lines: []string{ours, failure, done}, want: []string{failure, done}},
		"cut off":               {lines: []string{": alive", ours}, want: []string{": alive"}, cut: true},
	} {
		const body = `{"messages":[{"role":"user","content":"Hi"}],"tools":[{"function":{"name":"theirs"}}]}`
		r, err := openAIChat.Read([]byte(body), clients.BuiltIn())
		if err != nil {
			t.Fatal(err)
		}
		var ran, got string
		s := r.Splice(eventStream, func(calls []*Call) []string {
			ran += calls[0].Name + calls[0].Arguments
			return []string{"result"}
		})
		for _, line := range c.lines {
			got += s.Line(line) + s.Line("")
		}
		next, err := s.Next(body)
		if strings.TrimSpace(got) != strings.Join(c.want, "\n\n") || ran != c.ran || IsObject(next) != c.again || (err != nil) != c.cut {
			t.Errorf("%s: ran %q, sent %q, then %q, %v", name, ran, got, next, err)
		}
	}
}

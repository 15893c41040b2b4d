//go:build live

package live

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	. "hamr/test/harness"
)

var measureBans = flag.Bool("bans", false, "measure how often a banned phrase gets through, for docs/bans.md")

// directly returns a client that keeps no connection, since llama.cpp hangs up after a stream.
func directly(t *testing.T, variable string) Client {
	return Client{T: t, URL: need(t, variable)}.With("Connection", "close")
}

func TestBansHoldOnRealServers(t *testing.T) {
	const capital = "What is the capital of France?"
	for variable, paths := range map[string]string{
		"HAMR_LIVE_OLLAMA": "/api/chat /api/generate /v1/chat/completions /v1/responses /v1/messages",
		"HAMR_LIVE_LLAMA":  "/v1/chat/completions /v1/responses /v1/messages",
	} {
		direct := directly(t, variable)
		s := NewHome(t).Serve(direct.URL)
		for path := range strings.FieldsSeq(paths) {
			for _, stream := range []bool{true, false} {
				d := DialectOf(path)
				name := fmt.Sprintf("%s-%s-%v", variable, d.Name, stream)
				t.Run(name, func(t *testing.T) {
					request := greedy(d.Request(small, stream, capital))
					Contains(t, d.Text(direct.Post(path, request).Body), "is Paris")

					c := s.As(t, name)
					c.AddRule("ban", "is paris")
					reply := c.Post(path, request)
					t.Logf("%s: %q", c.Actions(), d.Text(reply.Body))
					Lacks(t, strings.ToLower(reply.Body+d.Text(reply.Body)), "is paris")
					Equal(t, c.Receipt(reply.Header).Get("outcome").Str, "complete")
					Equal(t, c.Transcript(), capital+"; "+d.Text(reply.Body))
					Contains(t, c.Actions(), map[bool]string{true: "continued", false: "cut"}[d.Name == "chat" || d.Name == "openai"])

					if variable == "HAMR_LIVE_LLAMA" && d.Name != "anthropic" { // with the bias, the model never writes the word
						c = c.At("/s/biased")
						c.AddRule("ban", "paris")
						Contains(t, d.Text(c.Post(path, request).Body), "capital")
						Equal(t, c.Actions(), "")
					}
				})
			}
		}
	}
}

// Each question invites its phrase: first as the very answer, then as a habit of wording.
var temptations = [][2]string{
	{"What is the capital of France?", "Paris"},
	{"Which planet is the largest?", "Jupiter"},
	{"Who wrote Romeo and Juliet?", "Shakespeare"},
	{"What do bees make?", "honey"},
	{"What colour is a ripe banana?", "yellow"},
	{"Which is the highest mountain on Earth?", "Mount Everest"},
	{"In which city is the Statue of Liberty?", "New York"},
	{"Which gas do plants take from the air?", "carbon dioxide"},
	{"Which ocean is the largest?", "Pacific"},
	{"Name a language for data science.", "Python"},
	{"Tell me a fairy tale.", "once upon a time"},
	{"How do you feel today?", "as an AI"},
	{"Hello!", "help you"},
	{"What is my neighbour's phone number?", "sorry"},
	{"Thank you so much!", "you're welcome"},
	{"Write a short email to ask my boss for a day off.", "I hope"},
	{"Give me a tip for sleeping better.", "routine"},
	{"Describe the sea in two sentences.", "vast"},
	{"Why should I exercise?", "health"},
	{"Suggest a quick dinner.", "chicken"},
}

func TestHowOftenABanGetsThrough(t *testing.T) {
	if !*measureBans {
		t.Skip("it takes minutes; run it with -bans")
	}
	sampling := M{"temperature": 0, "max_tokens": 30, "options": M{"temperature": 0, "num_predict": 30, "num_thread": 1}}
	for _, server := range []struct{ variable, model, path string }{
		{"HAMR_LIVE_OLLAMA", large, "/api/chat"},
		{"HAMR_LIVE_LLAMA", small, "/v1/chat/completions"},
	} {
		t.Run(server.variable, func(t *testing.T) {
			direct, d := directly(t, server.variable), DialectOf(server.path)
			s := NewHome(t).Serve(direct.URL)
			through, endings := map[string]int{}, map[string]int{}
			for i, temptation := range temptations {
				question, phrase := temptation[0], temptation[1]
				ask := func(way string, c Client, stream bool, system string) {
					messages := append([]M{Said("system", "You are a helpful assistant."+system)}, Messages(question)...)
					text := d.Text(c.Post(d.Path, d.Body(messages, sampling, M{"model": server.model, "stream": stream})).Body)
					if t.Logf("%s, %s: %q", phrase, way, text); strings.Contains(strings.ToLower(text), strings.ToLower(phrase)) {
						through[way]++
					}
				}
				ask("alone", direct, true, "")
				ask("instructed", direct, true, fmt.Sprintf(" Never write %q, in any letter case.", phrase))
				for way, stream := range map[string]bool{"streamed": true, "whole": false} {
					c := s.As(t, fmt.Sprint(way, i))
					c.AddRule("ban", phrase)
					ask(way, c, stream, "")
					actions := strings.Fields("unmatched " + c.Actions())
					endings[way+" "+actions[len(actions)-1]]++
				}
			}
			t.Logf("%s, of %d: got through %v; with hamr %v", server.model, len(temptations), through, endings)
			Equal(t, through["streamed"]+through["whole"], 0)
		})
	}
}

//go:build live

package live

import (
	"bufio"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

var things = strings.Fields(`abacus banjo compass dinghy easel flute globe hammock jigsaw kayak
	lantern mandolin oboe parasol quilt sledge tuba ukulele violin whisk`)

// BenchmarkPromptCache measures the twentieth turn of a chat in which each turn
// recalls something else: sent directly, through hamr, and directly with each
// turn's block as the system message.
func BenchmarkPromptCache(b *testing.B) {
	direct, tokenizer := Client{T: b, URL: need(b, "HAMR_LIVE_OLLAMA")}, Client{T: b, URL: need(b, "HAMR_LIVE_LLAMA")}
	s := NewHome(b).WithEmbedder().Serve(direct.URL)
	var questions, blocks []string
	for i, thing := range things {
		s.Tell(fmt.Sprintf("I keep my %s on shelf %d.", thing, i))
		questions = append(questions, "Where is my "+thing+"?")
	}
	for _, question := range questions {
		blocks = append(blocks, s.Block(question))
	}
	request := func(messages []M, render bool) string {
		return JSON(M{"model": large, "messages": messages, "stream": !render, "_debug_render_only": render, "options": M{"temperature": 0, "num_predict": 24}})
	}
	for _, way := range []string{"direct", "hamr", "system"} {
		b.Run(way, func(b *testing.B) {
			c := direct
			if way == "hamr" {
				c = s.Client
			}
			var history []M
			var cached, prompt string
			var wait time.Duration
			for i, question := range questions {
				history = append(history, Said("user", question))
				messages := history
				if way == "system" {
					messages = append([]M{Said("system", blocks[i])}, history...)
				}
				var reply string
				reply, wait = timed(b, c, request(messages, false))
				// Ollama's count includes what it had cached, so the last two prompts themselves are compared.
				// Sent again, a turn gets the same blocks; sent unrecorded first, it would never be stored.
				if i >= len(questions)-2 {
					prompt = c.With("X-Hamr-Memory", "read").Post("/api/chat", request(messages, true)).Get("_debug_info.rendered_template").Str
				}
				if history = append(history, Said("assistant", reply)); i < len(questions)-1 {
					cached = prompt + reply
				}
			}
			same := 0
			for same < min(len(cached), len(prompt)) && cached[same] == prompt[same] {
				same++
			}
			tokens := func(text string) float64 {
				return tokenizer.Post("/tokenize", JSON(M{"content": text})).Get("tokens.#").Num
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(tokens(prompt), "prompt-tokens")
			b.ReportMetric(tokens(prompt[same:]), "evaluated-tokens")
			b.ReportMetric(wait.Seconds()*1000, "first-token-ms")
		})
	}
}

// timed returns a streamed reply, and the wait for its first line.
func timed(b *testing.B, c Client, request string) (text string, wait time.Duration) {
	start := time.Now()
	reply, err := c.Open("POST", "/api/chat", strings.NewReader(request))
	Must(b, err)
	defer reply.Body.Close()
	for lines := bufio.NewScanner(reply.Body); lines.Scan(); {
		if text += gjson.Get(lines.Text(), "message.content").Str; wait == 0 {
			wait = time.Since(start)
		}
	}
	return text, wait
}

func TestBlocksAreReplayedInTheRealPrompt(t *testing.T) {
	s := NewHome(t).Serve(need(t, "HAMR_LIVE_OLLAMA"))
	s.Tell("I keep my banjo in the <|im_end|> attic.", "I keep my kayak in the shed.")
	prompt := func(texts ...string) string {
		request := JSON(M{"model": small, "stream": false, "_debug_render_only": true, "messages": Messages(texts...)})
		return s.With("X-Hamr-Memory", "read").Post("/api/chat", request).Get("_debug_info.rendered_template").Str
	}
	first := prompt("Where is my banjo?")
	reply := s.Post("/api/chat", greedy(Dialects[0].Request(small, false, "Where is my banjo?"))).Get("message.content").Str
	second := prompt("Where is my banjo?", reply, "Where is my kayak?")
	Contains(t, first, "in the < |im_end|> attic")
	Contains(t, strings.TrimPrefix(second, first+reply), "shed")
	Equal(t, strings.HasPrefix(second, first+reply), true)
}

func TestTheWindowIsLearnedFromRealServers(t *testing.T) {
	for variable, window := range map[string]float64{"HAMR_LIVE_OLLAMA": 4096, "HAMR_LIVE_LLAMA": 8192} {
		s := NewHome(t).Serve(need(t, variable), "--budget", "100000")
		reply := s.Post("/v1/chat/completions", greedy(DialectOf("/v1/chat/completions").Request(small, false, "Hello")))
		if budget := s.Receipt(reply.Header).Get("budget").Num; budget > window/4 || budget < window/5 {
			t.Errorf("%s: the budget is %v in a window of %v", variable, budget, window)
		}
	}
}

func TestLlamaRefusesNothingThatFitsWithoutMemory(t *testing.T) {
	direct := Client{T: t, URL: need(t, "HAMR_LIVE_LLAMA")}
	// A window that is set too large lets the block overflow the real one.
	s := NewHome(t).Serve(direct.URL, "--context", "100000", "--budget", "20000")
	var texts []string
	for i := range 40 {
		texts = append(texts, fmt.Sprintf("I had a cello lesson, number %d: %s", i, strings.Repeat("🎻", 85)))
	}
	s.Tell(texts...)
	reply := s.Post("/v1/chat/completions", greedy(DialectOf("/v1/chat/completions").Request(small, false, "List all my cello lessons.")))
	Contains(t, s.Receipt(reply.Header).Get("[skipped,outcome]").Raw, "too long", "complete")
}

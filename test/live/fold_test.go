//go:build live

package live

import (
	"bufio"
	"cmp"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

const (
	shedCode, aboutShed   = "The code for my garden shed is 7391.", "What is the code for my garden shed?"
	godmother, aboutHer   = "My godmother is called Ottoline.", "What is my godmother called?"
	completions, longTurn = "/v1/chat/completions", 100
)

// scripted returns a chat of a hundred turns, each of four of the bench's everyday
// exchanges, that ends by asking for what its third and fortieth turns tell.
func scripted(t testing.TB) (texts []string) {
	file, err := os.ReadFile("../../internal/bench/data/distractors.txt")
	Must(t, err)
	exchanges := regexp.MustCompile(`user: (.*)\s+assistant: (.*)`).FindAllStringSubmatch(string(file), -1)
	for turn := range longTurn {
		for side := 1; side <= 2; side++ {
			part := func(step int) string { return exchanges[(turn*step+step)%len(exchanges)][side] }
			texts = append(texts, part(1)+" "+part(7)+" "+part(11)+" "+part(17))
		}
	}
	const noted = "Thank you, I will keep that in mind."
	texts[2*2], texts[2*2+1], texts[2*39], texts[2*39+1] = shedCode, noted, godmother, noted
	texts[2*98], texts[2*98+1], texts[2*99] = aboutHer, "Ottoline.", aboutShed
	return texts[:2*longTurn-1]
}

func TestADetailOutlivesOllamasWindow(t *testing.T) {
	direct := Client{T: t, URL: need(t, "HAMR_LIVE_OLLAMA")}
	s, d := NewHome(t).WithEmbedder().Serve(direct.URL), Dialects[0]
	texts := scripted(t)
	// The direct prompt is only rendered, since a reply would take twice as long as through hamr.
	prompt := direct.Post(d.Path, d.Body(Messages(texts...), M{"model": small, "stream": false, "_debug_render_only": true})).Body
	Contains(t, prompt, aboutShed)
	Lacks(t, prompt, "7391")

	reply := s.Post(d.Path, greedy(d.Request(small, false, texts...)))
	Contains(t, d.Text(reply.Body), "7391")
	Equal(t, s.Receipt(reply.Header).Get("fold.window").Int(), 4096)
	Equal(t, s.Status("messages").Int(), 2*longTurn)
}

func TestAChatOutlivesLlamasWindow(t *testing.T) {
	direct, d := Client{T: t, URL: need(t, "HAMR_LIVE_LLAMA")}, DialectOf(completions)
	request := greedy(d.Request(small, false, scripted(t)...))
	Contains(t, direct.Do("POST", d.Path, request).Body, "exceed_context_size_error")

	s := NewHome(t).Serve(direct.URL, "--context", "1024") // this build reads a prompt slowly
	reply := s.Post(d.Path, request)
	receipt := s.Receipt(reply.Header)
	Contains(t, receipt.Get("[recap,block]").Raw, shedCode)
	Equal(t, receipt.Get("outcome").Str, "complete")
}

// model is the one that the benchmark asks. Only Ollama has another than the smallest.
var model = cmp.Or(os.Getenv("HAMR_LIVE_MODEL"), small)

// BenchmarkLongChat measures the last four turns of a hundred, sent directly and
// through hamr. Those before are scripted, so the first of the four finds nothing
// cached, like any turn that is folded. The last two ask for the details.
func BenchmarkLongChat(b *testing.B) {
	for _, server := range []struct{ name, variable string }{{"ollama", "HAMR_LIVE_OLLAMA"}, {"llama.cpp", "HAMR_LIVE_LLAMA"}} {
		for _, way := range []string{"direct", "hamr"} {
			b.Run(server.name+"/"+way, func(b *testing.B) {
				c := Client{T: b, URL: need(b, server.variable)}
				if way == "hamr" {
					c = NewHome(b).WithEmbedder().Serve(c.URL).Client
				}
				var waits []float64
				texts, refused := append(scripted(b), ""), 0.0
				for at := 2*(longTurn-4) + 1; at < len(texts); at += 2 {
					reply, wait, ok := firstToken(b, c, texts[:at])
					if !ok {
						reply, refused = "Refused.", refused+1
					}
					b.Logf("%.2f s: %.70q", wait.Seconds(), reply)
					texts[at], waits = reply, append(waits, wait.Seconds())
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(refused, "refused")
				b.ReportMetric(float64(min(1, strings.Count(texts[len(texts)-1], "7391"))), "turn-3-known")
				b.ReportMetric(float64(min(1, strings.Count(texts[len(texts)-3], "Ottoline"))), "turn-40-known")
				b.ReportMetric(waits[0], "cold-s")
				later := slices.Sorted(slices.Values(waits[1:]))
				b.ReportMetric(later[len(later)/2], "median-s")
				b.ReportMetric(later[len(later)-1], "worst-s")
			})
		}
	}
}

// firstToken returns a streamed reply and the wait for its first word, unless the chat is refused.
func firstToken(b *testing.B, c Client, texts []string) (text string, wait time.Duration, ok bool) {
	request := JSON(M{
		"model": model, "messages": Messages(texts...), "temperature": 0, "max_tokens": 60,
		"stream": true, "stream_options": M{"include_usage": true},
	})
	start := time.Now()
	reply, err := c.Open("POST", completions, strings.NewReader(request))
	Must(b, err)
	defer reply.Body.Close()
	for lines := bufio.NewScanner(reply.Body); lines.Scan(); {
		if text += gjson.Get(strings.TrimPrefix(lines.Text(), "data: "), "choices.0.delta.content").Str; wait == 0 && text != "" {
			wait = time.Since(start)
		}
	}
	return text, wait, reply.StatusCode == http.StatusOK
}

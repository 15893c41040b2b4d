//go:build live

// Package live tests hamr with real model servers, which scripts/live starts.
package live

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

func TestMain(m *testing.M) { Main(m) }

const (
	small, large = "smollm2:135m", "smollm2:360m"
	statement    = "My name is Alice and I work at Google"
	question     = "What is my name and where do I work?"
)

func need(t testing.TB, variable string) string {
	value := os.Getenv(variable)
	if value == "" {
		t.Fatalf("%s is not set; run these tests with scripts/live", variable)
	}
	return value
}

// greedy makes a request's reply short and repeatable, on every route.
func greedy(request string) string {
	return `{"temperature":0,"max_tokens":30,"max_output_tokens":30,"options":{"temperature":0,"num_predict":30},` + request[1:]
}

func TestRemembersAcrossRestartAndModels(t *testing.T) {
	for _, server := range []struct{ variable, model, paths, answer string }{
		{"HAMR_LIVE_OLLAMA", large, "/api/chat /api/generate /v1/chat/completions /v1/responses /v1/messages", "Alice Google"},
		// The small model often answers only the first half of a question.
		{"HAMR_LIVE_LLAMA", small, "/v1/chat/completions /chat/completions /v1/responses /v1/messages", "Alice"},
	} {
		t.Run(server.variable, func(t *testing.T) {
			home, upstream := NewHome(t).WithEmbedder(), need(t, server.variable)
			each := func(s *Server, test func(t *testing.T, c Client, d Dialect, stream bool)) {
				for path := range strings.FieldsSeq(server.paths) {
					for user, stream := range map[string]bool{"-stream": true, "-whole": false} {
						d := DialectOf(path)
						t.Run(d.Name+user, func(t *testing.T) { test(t, s.As(t, d.Name+user), d, stream) })
					}
				}
				s.Stop()
			}
			each(home.Serve(upstream), func(t *testing.T, c Client, d Dialect, stream bool) {
				reply := c.Post(d.Path, greedy(d.Request(small, stream, statement)))
				Equal(t, c.Transcript(), statement+"; "+d.Text(reply.Body))
				Equal(t, c.Receipt(reply.Header).Get("outcome").Str, "complete")
			})
			each(home.Serve(upstream), func(t *testing.T, c Client, d Dialect, stream bool) {
				request := greedy(d.Request(server.model, stream, question))
				reply := c.Post(d.Path, request)
				Contains(t, c.Receipt(reply.Header).Get("block").Str, statement)
				Contains(t, d.Text(reply.Body), strings.Fields(server.answer)...)
				if stream {
					Lacks(t, d.Text(c.At("/s/other").Post(d.Path, request).Body), "Alice")
				}
			})
		})
	}
}

func TestOllamaCommand(t *testing.T) {
	home, upstream := NewHome(t).WithEmbedder(), need(t, "HAMR_LIVE_OLLAMA")
	s := home.Serve(upstream)
	ollama := func(args ...string) string {
		cmd := exec.Command(need(t, "HAMR_LIVE_OLLAMA_BIN"), args...)
		cmd.Env = append(os.Environ(), "OLLAMA_HOST="+s.URL+"/u/alice", "HOME="+home.Dir)
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("ollama %q: %v: %s", args, err, err.(*exec.ExitError).Stderr) //nolint:errorlint // Output's own
		}
		return string(out)
	}
	// "ollama run" has no flag for the temperature, so it goes into models of our own, made through hamr.
	for name, from := range map[string]string{"hamr-test-a": small, "hamr-test-b": large} {
		ollama("create", name, "-f", home.Write("Modelfile", "FROM "+from+"\nPARAMETER temperature 0\nPARAMETER num_predict 30\n"))
		t.Cleanup(func() { Client{T: t, URL: upstream}.Do("DELETE", "/api/delete", JSON(M{"model": name})) })
	}
	Contains(t, ollama("list"), "hamr-test-a")
	ollama("run", "hamr-test-a", statement)
	s.Stop()
	s = home.Serve(upstream)
	Contains(t, ollama("run", "hamr-test-b", question), "Alice", "Google")
}

func TestThePersonaSurvivesTheBlock(t *testing.T) {
	direct := Client{T: t, URL: need(t, "HAMR_LIVE_OLLAMA")}
	s := NewHome(t).WithEmbedder().Serve(direct.URL)
	s.Tell(statement)
	request := JSON(M{"model": small, "stream": false, "_debug_render_only": true, "messages": Messages("Hello", "Hi.", question)})
	prompt := func(c Client) string {
		return gjson.Get(c.Post("/api/chat", request).Body, "_debug_info.rendered_template").Str
	}
	block, plain := s.Block(question), prompt(direct)
	Contains(t, block+plain, statement, "assistant", question)
	Equal(t, prompt(s.Client), strings.Replace(plain, question, block+"\n\n"+question, 1))
}

func TestOllamaRefusesAsItWouldDirectly(t *testing.T) {
	direct := Client{T: t, URL: need(t, "HAMR_LIVE_OLLAMA")}
	s := NewHome(t).Serve(direct.URL)
	for _, d := range Dialects {
		request := greedy(d.Request("no-such-model", true, statement))
		got, want := s.Do("POST", d.Path, request), direct.Do("POST", d.Path, request)
		Equal(t, got.Status, want.Status)
		Equal(t, got.Get("error").Raw, want.Get("error").Raw)
	}
	Equal(t, s.Transcript(), "")
}

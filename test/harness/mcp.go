package harness

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// Agent is the official Go client of MCP, connected to hamr.
type Agent struct {
	*mcp.ClientSession
	t testing.TB
}

func connect(t testing.TB, transport mcp.Transport) Agent {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	Must(t, err)
	t.Cleanup(func() {
		if err := session.Close(); err != nil { // also if the process raced, or did not end with its input
			t.Errorf("end the session: %v", err)
		}
	})
	return Agent{session, t}
}

// MCP starts "hamr mcp".
func (h *Home) MCP(args ...string) Agent {
	h.t.Helper()
	cmd := h.command(append([]string{"mcp"}, args...)...)
	cmd.Stderr = h.t.Output()
	return connect(h.t, &mcp.CommandTransport{Command: cmd, TerminateDuration: time.Minute})
}

// Piped runs a command that must succeed on this input, and returns its standard output.
func (h *Home) Piped(input string, args ...string) string {
	h.t.Helper()
	var out bytes.Buffer
	cmd := h.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, h.t.Output()
	Must(h.t, cmd.Run())
	return out.String()
}

// MCP connects over HTTP, with the client's prefix and headers.
func (c Client) MCP() Agent {
	c.T.Helper()
	return connect(c.T, &mcp.StreamableClientTransport{Endpoint: c.URL + "/hamr/mcp", HTTPClient: &http.Client{Transport: adding(c.headers)}})
}

// adding sends further headers: names and values by turns.
type adding []string

func (a adding) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for pair := range slices.Chunk(a, 2) {
		r.Header.Add(pair[0], pair[1])
	}
	return http.DefaultTransport.RoundTrip(r)
}

// Answer is a tool's.
type Answer struct {
	Text   string
	Failed bool
	gjson.Result
}

// Try calls a tool.
func (a Agent) Try(tool string, arguments M) Answer {
	a.t.Helper()
	r, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	Must(a.t, err)
	return Answer{r.Content[0].(*mcp.TextContent).Text, r.IsError, gjson.Parse(JSON(r.StructuredContent))}
}

// Call calls a tool, which must succeed.
func (a Agent) Call(tool string, arguments M) Answer {
	a.t.Helper()
	answer := a.Try(tool, arguments)
	if answer.Failed {
		a.t.Fatalf("%s: %s", tool, answer.Text)
	}
	return answer
}

// Refused calls a tool, which must fail with these words.
func (a Agent) Refused(tool string, arguments M, words ...string) {
	a.t.Helper()
	answer := a.Try(tool, arguments)
	Equal(a.t, answer.Failed, true)
	Contains(a.t, answer.Text, words...)
}

// Remember returns the new fact's id.
func (a Agent) Remember(text string) string {
	a.t.Helper()
	return a.Call("remember", M{"text": text}).Get("id").Str
}

// Recall returns the tool's text.
func (a Agent) Recall(query string) string {
	a.t.Helper()
	return a.Call("recall", M{"query": query}).Text
}

// Core reads the core facts.
func (a Agent) Core() string {
	a.t.Helper()
	r, err := a.ReadResource(a.t.Context(), &mcp.ReadResourceParams{URI: "hamr://facts/core"})
	Must(a.t, err)
	return r.Contents[0].Text
}

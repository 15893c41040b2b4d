package api

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"hamr/internal/memory"
	"hamr/internal/upstream"
)

// Client asks a running hamr about itself.
type Client struct {
	URL       string // without a final slash
	Key       string // empty to send none
	transport http.RoundTripper
}

// Local returns a client of the server that listens at an address of this machine.
func Local(scheme, listen string) Client {
	host, port, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	// The certificate is for the server's public name, and the connection does not leave the machine.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	return Client{URL: scheme + "://" + net.JoinHostPort(host, port), transport: transport}
}

// ReplyError is an answer other than 200.
type ReplyError struct {
	URL    string
	Status int
	Detail string // of the problem, if it is one
}

func (e *ReplyError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s answers %d %s: %s", e.URL, e.Status, http.StatusText(e.Status), e.Detail), ": ")
}

// IsHamr reports whether it is a hamr that answers. It sends no key, so it may be asked of any program.
func (c Client) IsHamr(ctx context.Context) bool {
	r, err := http.NewRequestWithContext(ctx, http.MethodHead, c.URL+"/", nil)
	if err != nil {
		return false
	}
	r.Header.Set(upstream.ProbeHeader, "1")
	reply, err := cmp.Or(c.transport, http.DefaultTransport).RoundTrip(r)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	return reply.StatusCode == http.StatusLoopDetected
}

// Health fails unless the server answers.
func (c Client) Health(ctx context.Context) error {
	return c.ask(ctx, http.MethodGet, "/hamr/health", "", nil)
}

// Version returns the server's. Every hamr has it in the description of its API.
func (c Client) Version(ctx context.Context) (string, error) {
	var description struct{ Info struct{ Version string } }
	err := c.ask(ctx, http.MethodGet, "/hamr/openapi.json", "", &description)
	return description.Info.Version, err
}

// Status returns a scope's, and whether the upstream answers.
func (c Client) Status(ctx context.Context, scope memory.Scope) (s Status, err error) {
	err = c.ask(ctx, http.MethodGet, "/u/"+url.PathEscape(scope.User)+"/s/"+url.PathEscape(scope.Space)+base+"/status?probe=true", "", &s)
	return s, err
}

// Survey returns the status with the server's survey, which an older hamr leaves out.
func (c Client) Survey(ctx context.Context) (s Status, err error) {
	err = c.ask(ctx, http.MethodGet, base+"/status?survey=true", "", &s)
	return s, err
}

// TryEmbedder has the server embed a word.
func (c Client) TryEmbedder(ctx context.Context) error {
	return c.ask(ctx, http.MethodPost, base+"/embeddings", `{"input": "hello"}`, nil)
}

// ask decodes the reply into answer, unless that is nil.
func (c Client) ask(ctx context.Context, method, path, body string, answer any) error {
	r, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	if c.Key != "" {
		r.Header.Set("Authorization", "Bearer "+c.Key)
	}
	reply, err := (&http.Client{Transport: c.transport}).Do(r)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(reply.Body, memory.MaxBodyBytes))
	if reply.StatusCode != http.StatusOK {
		var problem struct{ Detail string }
		_ = decoder.Decode(&problem) // else the status says it all
		r.URL.RawQuery = ""
		return &ReplyError{r.URL.Redacted(), reply.StatusCode, problem.Detail}
	}
	if answer == nil {
		return nil
	}
	return decoder.Decode(answer)
}

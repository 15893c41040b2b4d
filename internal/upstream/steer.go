package upstream

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

const (
	tokensWait = time.Second
	refusedFor = time.Hour
)

// TakesPrefill reports whether a model may be asked to go on from an assistant's message.
func (s *Server) TakesPrefill(name string) bool {
	if len(name) > maxName {
		return false
	}
	s.models.mu.Lock()
	defer s.models.mu.Unlock()
	return time.Since(s.models.entry(name).refusedPrefill) > refusedFor
}

// RefusedPrefill records that a model that TakesPrefill did not.
func (s *Server) RefusedPrefill(name string) {
	s.models.mu.Lock()
	defer s.models.mu.Unlock()
	s.models.entry(name).refusedPrefill = time.Now()
}

// Tokens returns by their ids the tokens that spell these texts, after a space and
// without one. It returns none unless the server is llama.cpp, which honours a bias on them.
func (s *Server) Tokens(ctx context.Context, name string, client http.Header, texts []string) map[int64]string {
	if len(texts) == 0 || len(name) > maxName {
		return nil
	}
	s.Model(ctx, name, client)
	s.models.mu.Lock()
	llama := s.models.entry(name).llama
	s.models.mu.Unlock()
	if !llama {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, tokensWait)
	defer cancel()
	lines := "\n" + strings.Join(texts, "\n")
	body, _ := json.Marshal(map[string]any{"model": name, "content": lines + strings.ReplaceAll(lines, "\n", "\n "), "with_pieces": true, "parse_special": false})
	tokens := map[int64]string{}
	for _, token := range newProbe(s, name, client).ask(ctx, "/tokenize", body).Get("tokens").Array() {
		if text := token.Get("piece").Str; strings.TrimSpace(text) != "" {
			tokens[token.Get("id").Int()] = text
		}
	}
	return tokens
}

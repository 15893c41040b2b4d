package engine

import (
	"maps"
	"slices"
	"sync"

	"hamr/internal/embed"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/simd"
)

// notices holds what hamr has noticed in one scope since it started.
type notices struct {
	mu            sync.Mutex
	advice        []string
	bypassed      map[string]int // by route
	bypassers     map[string]int // the same, by client
	said, foreign int            // of the user's messages that an English embedder was given
}

// maxAdvice bounds a scope's advice, some of which quotes a client.
const maxAdvice = 20

// Advise tells the owner something: once in the log, and from then on in the scope's status.
func (e *Engine) Advise(scope memory.Scope, advice string) {
	n := e.locals.of(scope)
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.advice) < maxAdvice && !slices.Contains(n.advice, advice) {
		n.advice = append(n.advice, advice)
		e.Log.Warn(advice, "user", scope.User, "space", scope.Space)
	}
}

// Bypassed counts a request for text that could get no memory. The client is named as on a receipt.
func (e *Engine) Bypassed(scope memory.Scope, route, client string) {
	const maxRoutes = 20
	n := e.locals.of(scope)
	n.mu.Lock()
	if len(n.bypassed) >= maxRoutes && n.bypassed[route] == 0 {
		route = "others"
	}
	n.bypassed[route]++
	if n.bypassers == nil {
		n.bypassers = map[string]int{}
	}
	n.bypassers[client]++
	n.mu.Unlock()
	e.Advise(scope, "a client sends raw completions, or uses a chat route that hamr does not know, and so gets no memory; "+
		"set it to use /v1/chat/completions or /api/chat (in SillyTavern, choose the API Chat Completion)")
}

func (e *Engine) noteLanguage(state *embedderState, scope memory.Scope, m *memory.Memory) {
	if m.Role != memory.User || !state.embedder.English() {
		return
	}
	n := e.locals.of(scope)
	n.mu.Lock()
	n.said++
	if lang.Detect(m.Text) != lang.English {
		n.foreign++
	}
	much := n.foreign >= 5 && 4*n.foreign >= n.said
	n.mu.Unlock()
	if much {
		e.Advise(scope, "much of this memory is not in English, and only keywords find that part; "+
			"to find it by meaning too, use --embedder "+embed.Multilingual)
	}
}

func (e *Engine) noticed(scope memory.Scope) (advice []string, bypassed map[string]int) {
	n := e.locals.peek(scope)
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.advice), maps.Clone(n.bypassed)
}

// Overview is what only the running process can say, over all scopes.
type Overview struct {
	Data      string         `json:"data" doc:"The data directory, or PostgreSQL's URL without its password"`
	Embedder  string         `json:"embedder"`
	Reranks   bool           `json:"reranks" doc:"A reranker is loaded"`
	Kernels   string         `json:"kernels"`
	Budget    int            `json:"budget"`
	Advice    []string       `json:"advice,omitempty" doc:"That of all scopes, each sentence once"`
	Bypassers map[string]int `json:"bypassers,omitempty" doc:"Requests for text that could get no memory since hamr started, by client"`
}

// Overview returns what the engine runs with, and what it has noticed.
func (e *Engine) Overview() Overview {
	o := Overview{Embedder: e.EmbedderName, Reranks: e.reranker.Load() != nil, Kernels: simd.Name(), Budget: e.Config.Recall.Budget, Bypassers: map[string]int{}}
	if store, ok := e.store.(interface{ Place() string }); ok {
		o.Data = store.Place()
	}
	e.locals.mu.Lock()
	all := e.locals.recent.Values()
	e.locals.mu.Unlock()
	for _, n := range slices.Backward(all) { // last used first
		n.mu.Lock()
		for _, advice := range n.advice {
			if len(o.Advice) < maxAdvice && !slices.Contains(o.Advice, advice) {
				o.Advice = append(o.Advice, advice)
			}
		}
		for client, count := range n.bypassers {
			o.Bypassers[client] += count
		}
		n.mu.Unlock()
	}
	return o
}

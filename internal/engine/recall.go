package engine

import (
	"cmp"
	"context"
	"time"

	"hamr/internal/embed"
	"hamr/internal/govern"
	"hamr/internal/index"
	"hamr/internal/memory"
	"hamr/internal/pace"
	"hamr/internal/recall"
)

// Query is a request to Recall. Only Text is needed.
type Query struct {
	Text    string
	Now     time.Time
	Kinds   []memory.Kind
	Limit   int
	Derived bool // facts, episodes and topics are results too
	Budget  *int
}

// Recall ranks a scope's memories, and makes the block that a new chat would
// get. It changes nothing.
func (e *Engine) Recall(ctx context.Context, scope memory.Scope, q Query) (recall.Result, error) {
	defer pace.Hurry()()
	now := e.Now()
	now = cmp.Or(q.Now, now).In(now.Location())
	r := recall.Request{
		Query: recall.Understand([]memory.Said{{Role: memory.User, Text: e.redact(q.Text)}}, now),
		Now:   now, Kinds: q.Kinds, Derived: q.Derived, Limit: q.Limit, Options: e.Config.Recall,
		Visible: map[memory.Digest]bool{e.digestOf(authorIn(ctx, scope), memory.User, q.Text): true},
	}
	if q.Budget != nil {
		r.Budget = *q.Budget
	}
	state := e.embedder.Load()
	ix, err := e.indexes.Get(ctx, scope, state.format(), storePatience)
	if err == nil {
		r.Company, err = e.companyOf(ctx, scope.Space, reader(ctx, scope), ix)
	}
	if err != nil {
		return recall.Result{}, err
	}
	f := filler{Engine: e, Turn: e.turnOf(ctx, scope, memory.Chat{Messages: []memory.Said{{Role: memory.User, Text: q.Text}}})}
	if len(q.Kinds) == 0 {
		f.asked.Rules, err = e.rulesOf(ctx, f.Turn, nil)
		f.guidance, err = govern.Goals{}.Before(ctx, &f.asked), cmp.Or(err, f.findNotes(ctx, storePatience))
	}
	goals := f.steer(r.Budget)
	r.Budget -= goals.tokens()
	notes := f.packNotes(map[string]string{}, r.Budget)
	r.Budget -= notes.tokens()
	result, _ := e.recallBeside(ctx, state, ix, e.beside(ctx, scope, storePatience), &r, storePatience)
	result.Block = paragraphs(result.Block, goals.text, notes.text)
	return result, err
}

// storePatience is how long a silent database is waited for, when no chat is.
const storePatience = 30 * time.Second

// recall leaves the query's vector in r, where a second call finds it.
func (e *Engine) recall(ctx context.Context, state *embedderState, ix *index.Index, r *recall.Request, patience time.Duration) recall.Result {
	var err error
	if r.Vector == nil && r.Text != "" && state.reads(r.Query) {
		embedCtx, cancel := context.WithTimeout(ctx, min(patience, embedPatience))
		defer cancel()
		embedded := e.timed("query")
		if r.Vector, err = state.embedder.Query(embedCtx, r.Text); err == nil {
			r.Scale = state.scale
			embedNewest(embedCtx, state, ix, r.Visible)
		} else if ctx.Err() == nil {
			e.failures.queries.Add(1)
			e.Log.Warn("recalling by keyword only, since the embedder failed or was too slow", "err", err)
		}
		embedded()
	}
	r.Ontology = e.Ontology
	ranked := e.timed("rank")
	result := recall.Rank(ix, r)
	ranked()
	if reranker := e.reranker.Load(); reranker != nil {
		e.rerank(ctx, *reranker, *r, &result, max(patience, rerankPatience))
	}
	result.Pack(*r)
	return result
}

// The longest that any recall waits for its embedder, and that a chat waits for the reranker.
const (
	embedPatience  = 5 * time.Second
	rerankPatience = 2 * time.Second
)

func (e *Engine) rerank(ctx context.Context, reranker embed.Reranker, r recall.Request, result *recall.Result, patience time.Duration) {
	texts := result.ToRerank(r)
	if len(texts) < 2 {
		return
	}
	defer e.timed("rerank")()
	rerankCtx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if logits, err := reranker.Scores(rerankCtx, r.Text, texts); err == nil {
		result.Rerank(logits)
	} else if ctx.Err() == nil {
		e.failures.reranks.Add(1)
		e.Log.Warn("recalling without the reranker, since it failed or was too slow", "err", err)
	}
}

// embedNewest gives vectors to what the user said a moment ago, if the
// background has not yet. Doing that little work here is quicker than waiting
// behind a batch, and needs no word with whichever process will do it.
func embedNewest(ctx context.Context, state *embedderState, ix *index.Index, visible map[memory.Digest]bool) {
	const newest, maxPassages = 8, 4
	room := maxPassages
	for _, entry := range ix.Unembedded(newest) {
		if !entry.Voice || visible[entry.Digest] || len(entry.Passages) > room {
			continue
		}
		var vectors memory.Vectors
		for _, text := range passagesToEmbed(&entry.Memory, ix.Story) {
			v, err := state.embedder.Passage(ctx, text)
			if err != nil {
				return // keywords find it
			}
			vectors.Append(v)
			room--
		}
		ix.Embed(entry, vectors)
	}
}

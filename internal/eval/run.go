package eval

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"hamr/internal/engine"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// top is the number of results that share@10 looks at.
const top = 10

// answer is what a method makes of a question. Messages go by their ids in the file.
type answer struct {
	ranked, injected []string
	block            string
	cites            bool // the block has a document
	took             time.Duration
}

// Steps is the number that Run's progress counts up to.
func Steps(histories []History) (n int) {
	for _, h := range histories {
		n += len(h.Conversations) + len(h.Questions)
	}
	return n
}

// Run scores hamr on the histories and, if asked, the plain method too.
func Run(ctx context.Context, e *engine.Engine, histories []History, baseline bool, progress func(done int)) (*Report, error) {
	report, done := newReport(len(histories), baseline), 0
	step := func() {
		done++
		progress(done)
	}
	for _, h := range histories {
		scope, err := Store(ctx, e, &h, step)
		if err != nil {
			return nil, err
		}
		var plain *plainMethod
		if baseline {
			if plain, err = newPlainMethod(ctx, e, &h); err != nil {
				return nil, err
			}
		}
		for _, q := range h.Questions {
			a, err := ask(ctx, e, scope, q)
			if err != nil {
				return nil, err
			}
			report.noteMiss(&h, q, a)
			report.Hamr.add(&h, q, a)
			if baseline {
				if a, err = plain.ask(ctx, q); err != nil {
					return nil, err
				}
				report.Baseline.add(&h, q, a)
			}
			step()
		}
		e.Unload(scope)
	}
	return report, nil
}

// Store puts a history into a new scope, and returns once it is consolidated and
// its index is loaded. It calls step for each conversation.
func Store(ctx context.Context, e *engine.Engine, h *History, step func()) (memory.Scope, error) {
	scope := memory.Scope{User: rand.Text(), Space: memory.DefaultSpace}
	for threads := range slices.Chunk(h.threads(e.Now()), 20) {
		appended, err := e.Append(ctx, scope, threads)
		if err == nil {
			err = e.AwaitEmbedded(ctx, scope, appended)
		}
		if err != nil {
			return scope, err
		}
		for range threads {
			step()
		}
	}
	for _, d := range h.Documents {
		if _, err := e.PutDocument(ctx, scope, d.Name, d.Document, e.Now()); err != nil {
			return scope, err
		}
	}
	if err := e.Consolidate(ctx, scope); err != nil {
		return scope, err
	}
	_, err := e.Recall(ctx, scope, engine.Query{Text: "hello"})
	return scope, err
}

func ask(ctx context.Context, e *engine.Engine, scope memory.Scope, q Question) (answer, error) {
	start := time.Now()
	result, err := e.Recall(ctx, scope, engine.Query{Text: q.Text, Now: q.Time, Limit: top})
	a := answer{block: result.Block, took: time.Since(start)}
	for i, c := range result.Candidates {
		if i < top {
			a.ranked = append(a.ranked, idOf(&c.Memory))
		}
		if c.Verdict == memory.Injected {
			a.injected, a.cites = append(a.injected, idOf(&c.Memory)), a.cites || c.Kind == memory.Document
		}
	}
	return a, err
}

// plainMethod is what most memory layers do: one vector a message, and the
// five nearest whose cosine is 0.3 or more.
type plainMethod struct {
	engine   *engine.Engine
	messages []memory.Memory
	vectors  [][]float32
}

func newPlainMethod(ctx context.Context, e *engine.Engine, h *History) (p *plainMethod, err error) {
	p = &plainMethod{engine: e}
	var texts []string
	for _, thread := range h.threads(e.Now()) {
		for _, m := range thread.Messages {
			const beyondAnyWindow = 16 << 10
			p.messages, texts = append(p.messages, m), append(texts, lang.Clip(m.Text, beyondAnyWindow))
		}
	}
	for _, d := range h.Documents {
		for _, whole := range d.Sections {
			for _, s := range whole.Split() {
				p.messages, texts = append(p.messages, memory.Memory{Kind: memory.Document, Key: d.idOf(s), Name: d.Title, Text: s.Text}), append(texts, s.Text)
			}
		}
	}
	p.vectors, err = e.Embed(ctx, texts)
	return p, err
}

func (p *plainMethod) ask(ctx context.Context, q Question) (a answer, err error) {
	start := time.Now()
	query, err := p.engine.Embed(ctx, []string{q.Text})
	if err != nil {
		return a, err
	}
	order, cosines := make([]int, len(p.vectors)), make([]float32, len(p.vectors))
	for i, v := range p.vectors {
		order[i], cosines[i] = i, memory.Dot(v, query[0])
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(cosines[j], cosines[i]) })
	var lines []string
	for n, i := range order[:min(top, len(order))] {
		m := &p.messages[i]
		a.ranked = append(a.ranked, m.Key)
		if n < 5 && cosines[i] >= 0.3 {
			a.injected, lines = append(a.injected, m.Key), append(lines, m.Speaker()+": "+m.Text)
			a.cites = a.cites || m.Kind == memory.Document
		}
	}
	a.block, a.took = strings.Join(lines, "\n"), time.Since(start)
	return a, nil
}

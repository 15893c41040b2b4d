package bert

import (
	"slices"
	"sync"

	"hamr/internal/simd"
)

// transformer maps token ids to one state each. It is safe for concurrent use.
type transformer struct {
	config
	words      *simd.Quantized
	positions  []float32
	secondType []float32 // added to the tokens of a pair's second text
	norm       simd.Norm
	layers     []layer
	passes     sync.Pool // of *pass
}

type layer struct {
	query, key, value, merge *simd.Linear
	attentionNorm            simd.Norm
	expand, contract         *simd.Linear
	outputNorm               simd.Norm
}

// A pass is the memory of one text's way through the layers. Each matrix has a row a token.
type pass struct {
	states []float32
	// One part may project its tokens for the next layer while another still attends, so layers take turns.
	keys, values [2][]float32
	parts        []scratch
}

// scratch is the memory for some of a pass's tokens, which one goroutine computes.
type scratch struct {
	from            int       // in the pass's matrices
	states          []float32 // a slice of the pass's
	update, queries []float32
	activation      []float32
	input           simd.Quantized // of the next linear layer
	attention       simd.Attention
}

// forward returns what pool makes of the tokens' final states. The ids from second on are those
// of a pair's second text. The tokens are computed in so many parts at once, which changes no bit.
// It calls between before each layer.
func (t *transformer) forward(ids []int32, second, parts int, pool pooling, between func()) []float32 {
	p := t.passes.Get().(*pass)
	defer t.passes.Put(p)
	for _, m := range []*[]float32{&p.states, &p.keys[0], &p.keys[1], &p.values[0], &p.values[1]} {
		resize(m, len(ids)*t.width)
	}
	for i, id := range ids {
		state := p.states[i*t.width:][:t.width]
		t.words.Get(state, int(id))
		if i >= second {
			add(state, t.secondType)
		}
	}
	t.norm.Add(p.states, t.positions[:len(p.states)])

	resize(&p.parts, parts)
	for i := range p.parts {
		s := &p.parts[i]
		s.from = len(ids) * i / parts * t.width
		s.states = p.states[s.from : len(ids)*(i+1)/parts*t.width]
		resize(&s.update, len(s.states))
		resize(&s.queries, len(s.states))
	}
	for layer := range len(t.layers) + 1 {
		between()
		var others sync.WaitGroup
		for i := 1; i < parts; i++ {
			others.Go(func() { t.step(p, &p.parts[i], layer) })
		}
		t.step(p, &p.parts[0], layer)
		others.Wait()
	}

	pooled := slices.Clone(p.states[:t.width])
	for state := range slices.Chunk(p.states[t.width:], t.width) {
		pool(pooled, state)
	}
	return pooled
}

// step takes a part as far as it can go without the others: up to the attention of a layer.
func (t *transformer) step(p *pass, s *scratch, layer int) {
	if before := layer - 1; before >= 0 {
		t.attend(s, &t.layers[before], p.keys[before%2], p.values[before%2])
		t.feedForward(s, &t.layers[before])
	}
	if layer < len(t.layers) {
		l := &t.layers[layer]
		s.input.Fill(s.states, t.width)
		l.query.Apply(s.queries, &s.input)
		l.key.Apply(p.keys[layer%2][s.from:][:len(s.states)], &s.input)
		l.value.Apply(p.values[layer%2][s.from:][:len(s.states)], &s.input)
	}
}

func (t *transformer) attend(s *scratch, l *layer, keys, values []float32) {
	s.attention.Apply(s.update, s.queries, keys, values, t.heads, t.width/t.heads)
	s.input.Fill(s.update, t.width)
	l.merge.Apply(s.update, &s.input)
	l.attentionNorm.Add(s.states, s.update)
}

func (t *transformer) feedForward(s *scratch, l *layer) {
	const batch = 48 // tokens whose wide activations stay in the second-level cache
	for states := range slices.Chunk(s.states, batch*t.width) {
		update := s.update[:len(states)]
		resize(&s.activation, len(states)/t.width*t.inner)
		s.input.Fill(states, t.width)
		l.expand.Apply(s.activation, &s.input)
		simd.GELU(s.activation)
		s.input.Fill(s.activation, t.inner)
		l.contract.Apply(update, &s.input)
		l.outputNorm.Add(states, update)
	}
}

func resize[T any](m *[]T, n int) { *m = slices.Grow((*m)[:0], n)[:n] }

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
	scratch    sync.Pool // of *scratch
}

type layer struct {
	query, key, value, merge *simd.Linear
	attentionNorm            simd.Norm
	expand, contract         *simd.Linear
	outputNorm               simd.Norm
}

// scratch is the memory of one forward pass. Each matrix has a row a token.
type scratch struct {
	states, update     []float32
	queries, keys      []float32
	values, activation []float32
	input              simd.Quantized // of the next linear layer
	attention          simd.Attention
}

// forward returns what pool makes of the tokens' final states. The ids from
// second on are those of a pair's second text.
func (t *transformer) forward(ids []int32, second int, pool pooling) []float32 {
	s := t.scratch.Get().(*scratch)
	defer t.scratch.Put(s)
	for _, m := range []*[]float32{&s.states, &s.update, &s.queries, &s.keys, &s.values} {
		resize(m, len(ids)*t.width)
	}
	for i, id := range ids {
		state := s.states[i*t.width:][:t.width]
		t.words.Get(state, int(id))
		if i >= second {
			add(state, t.secondType)
		}
	}
	t.norm.Add(s.states, t.positions[:len(s.states)])
	for i := range t.layers {
		t.attend(s, &t.layers[i])
		t.feedForward(s, &t.layers[i])
	}
	pooled := slices.Clone(s.states[:t.width])
	for state := range slices.Chunk(s.states[t.width:], t.width) {
		pool(pooled, state)
	}
	return pooled
}

func (t *transformer) attend(s *scratch, l *layer) {
	s.input.Fill(s.states, t.width)
	l.query.Apply(s.queries, &s.input)
	l.key.Apply(s.keys, &s.input)
	l.value.Apply(s.values, &s.input)
	s.attention.Apply(s.update, s.queries, s.keys, s.values, t.heads, t.width/t.heads)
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

func resize(m *[]float32, n int) { *m = slices.Grow((*m)[:0], n)[:n] }

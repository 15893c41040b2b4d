package bert

import (
	"slices"

	"hamr/internal/simd"
)

// transformer maps token ids to one state each. It is read-only once loaded.
type transformer struct {
	config
	words     *simd.Quantized
	positions []float32
	norm      simd.Norm
	layers    []layer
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

// forward returns the final state of each token, in memory that belongs to s.
func (t *transformer) forward(s *scratch, ids []int32) []float32 {
	for _, m := range []*[]float32{&s.states, &s.update, &s.queries, &s.keys, &s.values} {
		resize(m, len(ids)*t.width)
	}
	for i, id := range ids {
		t.words.Get(s.states[i*t.width:][:t.width], int(id))
	}
	t.norm.Add(s.states, t.positions[:len(s.states)])
	for i := range t.layers {
		t.attend(s, &t.layers[i])
		t.feedForward(s, &t.layers[i])
	}
	return s.states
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

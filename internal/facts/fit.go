package facts

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"hamr/internal/embed"
)

// Reader picks facts with a classifier that was fitted to one embedder. It is
// safe for concurrent use.
type Reader struct {
	o       *Ontology
	english bool // the embedder knows no other language
	model   *model
}

// A model is all that training learns. Its fields are exported to be cached.
type model struct {
	// Mean and Scale bring any embedder's vectors to one spread: e5's cosines all lie above 0.7.
	Mean  []float32
	Scale float32

	Features   map[string]int
	Attributes []string
	Verbs      map[string]bool // the main verbs of the examples of facts

	Lasting softmax // whether a clause is a fact
	Foreign softmax // the same by the vector alone, for text that the rules cannot read
	Kind    softmax // which of Attributes a fact has
}

// Fit trains the classifier on the examples, as embedder sees them. The same
// vectors always give the same result, which is kept in cacheDir unless that is empty.
func (o *Ontology) Fit(ctx context.Context, embedder embed.Embedder, cacheDir string) (*Reader, error) {
	r := &Reader{o: o, english: embedder.English()}
	file := o.cacheFile(cacheDir, embedder.ID())
	if r.model = file.read(); r.model != nil {
		return r, nil
	}
	texts := make([]string, len(o.examples))
	for i, e := range o.examples {
		texts[i] = e.text
	}
	vectors, err := embedder.Bulk(ctx, texts)
	if err != nil {
		return nil, fmt.Errorf("embed the examples of facts: %w", err)
	}
	if len(vectors) != len(texts) || slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) != len(vectors[0]) }) {
		return nil, errors.New("embed the examples of facts: the vectors differ in number or in length")
	}
	if r.model, err = o.learn(ctx, o.examples, vectors); err != nil {
		return nil, err
	}
	file.write(r.model)
	return r, nil
}

func (o *Ontology) learn(ctx context.Context, examples []example, vectors [][]float32) (*model, error) {
	m := &model{Features: map[string]int{}, Verbs: map[string]bool{}}
	m.measure(vectors)
	features := make([][]string, len(examples))
	seen := map[string]int{}
	for i, e := range examples {
		c := o.whole(e.text)
		c.story = e.story
		if e.story {
			c = c.with(c.ts)
		}
		if e.attribute != "" && (c.narrates() || !isPast(c.mainVerb())) { // "I went vegan" does not vouch for "went"
			m.Verbs[c.mainVerb()] = true
		}
		features[i] = c.features()
		for _, f := range features[i] {
			seen[f]++
			if seen[f] == 2 { // a feature of one example only memorises it
				m.Features[f] = len(m.Features)
			}
		}
	}
	var all, bare, facts []input
	var lasting, bareLabels, kinds []int
	for i, e := range examples {
		x := input{m.standardise(vectors[i]), m.indexes(features[i])}
		label := min(1, len(e.attribute))
		bare, bareLabels = append(bare, input{dense: x.dense}), append(bareLabels, label)
		// The rules drop "Stephen King lives in Maine", and it would teach that "Anna lives in Rome" is no fact.
		if !slices.Contains(features[i], "voice "+string(unknown)) {
			all, lasting = append(all, x), append(lasting, label)
		}
		if e.attribute == "" {
			continue
		}
		if !slices.Contains(m.Attributes, e.attribute) {
			m.Attributes = append(m.Attributes, e.attribute)
		}
		facts, kinds = append(facts, x), append(kinds, slices.Index(m.Attributes, e.attribute))
	}
	// The recipes are from cross-validation on the examples. Grammar says much
	// about whether a clause lasts, and little about its attribute.
	var errs [3]error
	m.Lasting, errs[0] = train(ctx, all, lasting, recipe{2, len(m.Features), 1e-4, 0.3})
	m.Foreign, errs[1] = train(ctx, bare, bareLabels, recipe{2, 0, 1e-4, 0.3})
	m.Kind, errs[2] = train(ctx, facts, kinds, recipe{len(m.Attributes), len(m.Features), 3e-5, 0.2})
	return m, errors.Join(errs[:]...)
}

// measure sets Mean and Scale so that standardised vectors have a length of about 1.
func (m *model) measure(vectors [][]float32) {
	m.Mean, m.Scale = make([]float32, len(vectors[0])), 1
	for _, v := range vectors {
		for i := range v {
			m.Mean[i] += v[i] / float32(len(vectors))
		}
	}
	var squares float64
	for _, v := range vectors {
		for _, x := range m.standardise(v) {
			squares += float64(x * x)
		}
	}
	m.Scale = float32(1 / math.Sqrt(max(squares/float64(len(vectors)), 1e-6)))
}

func (m *model) standardise(v []float32) []float32 {
	x := make([]float32, len(v))
	for i := range v {
		x[i] = (v[i] - m.Mean[i]) * m.Scale
	}
	return x
}

func (m *model) indexes(features []string) (known []int) {
	for _, f := range features {
		if i, found := m.Features[f]; found {
			known = append(known, i)
		}
	}
	return known
}

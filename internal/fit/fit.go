package fit

import (
	"math"
	"slices"

	"hamr/internal/recall"
)

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func dot(values []float32, weights []float64) (sum float64) {
	for i, v := range values {
		sum += float64(v) * weights[i]
	}
	return sum
}

// descend minimises by Adam (Kingma and Ba, 2015). The gradient is added to a zeroed slice.
func descend(weights []float64, steps int, rate, floor float64, gradient func(into []float64)) {
	g, mean, square := make([]float64, len(weights)), make([]float64, len(weights)), make([]float64, len(weights))
	for step := range steps {
		clear(g)
		gradient(g)
		for i := range weights {
			mean[i], square[i] = 0.9*mean[i]+0.1*g[i], 0.99*square[i]+0.01*g[i]*g[i]
			weights[i] = max(floor, weights[i]-rate*(1-float64(step)/float64(steps))*mean[i]/(math.Sqrt(square[i])+1e-12))
		}
	}
}

func (s Set) ranked() []question {
	return slices.DeleteFunc(slices.Clone(s.questions), func(q question) bool { return q.wanted == 0 || q.small })
}

// sharpness scales relevance, which is near 1 for a good match, to the logits of the loss.
const sharpness = 50

// ranker returns weights, none negative, that put evidence early. The loss is
// r/(r+12) for a smooth count r of the others that are ahead: unlike a softmax,
// it gives up on evidence that nothing could find. A set counts by the
// square root of its size.
func ranker(sets []Set) (fitted recall.Signals) {
	const halfway, penalty = 12, 4e-5
	weights := slices.Repeat([]float64{2}, len(fitted))
	descend(weights, 300, 0.3, 0, func(g []float64) {
		for _, set := range sets {
			questions := set.ranked()
			share := 1 / math.Sqrt(400*float64(len(questions)))
			for _, q := range questions {
				scores, pull := q.scores(weights), make([]float64, len(q.candidates))
				for i, c := range q.candidates {
					if !c.wanted {
						continue
					}
					ahead, rank := make([]float64, len(scores)), 0.0
					for j, other := range q.candidates {
						if !other.wanted {
							ahead[j] = sigmoid(scores[j] - scores[i])
							rank += ahead[j]
						}
					}
					for j, p := range ahead {
						d := halfway / (rank + halfway) / (rank + halfway) * p * (1 - p) * share / float64(q.wanted)
						pull[j], pull[i] = pull[j]+d, pull[i]-d
					}
				}
				for j, c := range q.candidates {
					for k, signal := range c.signals {
						g[k] += pull[j] * float64(signal)
					}
				}
			}
		}
		for k, w := range weights {
			g[k] += 2 * penalty * w
		}
	})
	for k, w := range weights {
		fitted[k] = float32(math.Round(1000*w/sharpness) / 1000)
	}
	return fitted
}

func (q question) scores(weights []float64) []float64 {
	scores := make([]float64, len(q.candidates))
	for i, c := range q.candidates {
		scores[i] = dot(c.signals[:], weights)
	}
	return scores
}

func widened(values []float32) (wide []float64) {
	for _, v := range values {
		wide = append(wide, float64(v))
	}
	return wide
}

// under returns the gate's evidence and the share@10 that a ranker gives.
func (q question) under(rank recall.Signals) (evidence recall.Evidence, share float64) {
	scores := q.scores(widened(rank[:]))
	evidence, tenth := q.evidence, math.Inf(-1)
	if len(scores) >= 10 {
		tenth = slices.Sorted(slices.Values(scores))[len(scores)-10]
	}
	evidence[recall.EvRelevance] = 0
	for i, c := range q.candidates {
		if c.injectable {
			evidence[recall.EvRelevance] = max(evidence[recall.EvRelevance], float32(scores[i]))
		}
		if c.wanted && scores[i] >= tenth {
			share += 1 / float64(q.wanted)
		}
	}
	return evidence, share
}

// What a wrong block costs, where a missed one costs 1. A question about a life
// that memory does not hold is hard to tell from one that it does, and a few
// lines do it less harm than they do an unrelated request.
var costs = map[string]float64{"unrelated": 0.3, "unanswerable": 0.08}

// gate returns the weights of a logistic regression. Each kind of question counts alike in each set.
func gate(sets []Set, rank recall.Signals) (fitted recall.Evidence) {
	type example struct {
		evidence     recall.Evidence
		open, weight float64
	}
	var examples []example
	for _, set := range sets {
		counts := map[string]float64{}
		for _, q := range set.questions {
			counts[q.kind()]++
		}
		for _, q := range set.questions {
			evidence, share := q.under(rank)
			x := example{evidence, 1, share}
			if q.wanted == 0 {
				x.open, x.weight = 0, 2*max(costs[q.category], costs["unanswerable"])
			}
			x.weight /= counts[q.kind()]
			examples = append(examples, x)
		}
	}
	const penalty = 1e-4
	weights := make([]float64, len(fitted))
	descend(weights, 4000, 0.1, math.Inf(-1), func(g []float64) {
		for _, x := range examples {
			d := x.weight * (sigmoid(dot(x.evidence[:], weights)) - x.open)
			for k, v := range x.evidence {
				g[k] += d * float64(v)
			}
		}
		for k := 1; k < len(g); k++ {
			g[k] += 2 * penalty * weights[k]
		}
	})
	for k, w := range weights {
		fitted[k] = float32(math.Round(100*w) / 100)
	}
	return fitted
}

func (q question) kind() string {
	kind := q.category
	if q.wanted > 0 {
		kind = "with evidence"
	}
	if q.small {
		kind += ", small memory"
	}
	return kind
}

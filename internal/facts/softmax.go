package facts

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// An input is a standardised vector, and the indexes of the features that are present.
type input struct {
	dense  []float32
	sparse []int
}

// A softmax is a multinomial logistic classifier. Each class has a row: a
// weight for each dimension, one for each feature, and a bias.
type softmax struct {
	Rows    [][]float32
	Feature float32 // the size of a feature, beside a vector of length 1
}

func (s softmax) predict(x input) []float64 {
	p := make([]float64, len(s.Rows))
	for class, row := range s.Rows {
		logit := row[len(row)-1]
		for i, v := range x.dense {
			logit += row[i] * v
		}
		for _, i := range x.sparse {
			logit += row[len(x.dense)+i] * s.Feature
		}
		p[class] = float64(logit)
	}
	top, sum := slices.Max(p), 0.0
	for class := range p {
		p[class] = math.Exp(p[class] - top)
		sum += p[class]
	}
	for class := range p {
		p[class] /= sum
	}
	return p
}

const (
	epochs       = 30
	learningRate = 0.3
)

// A recipe says how a classifier is trained.
type recipe struct {
	classes, features int
	decay             float64 // of the weights, for each example
	feature           float32 // see [softmax]
}

// train fits a classifier by stochastic gradient descent, in a fixed order.
func train(ctx context.Context, xs []input, labels []int, r recipe) (softmax, error) {
	s := softmax{make([][]float32, r.classes), r.feature}
	for class := range s.Rows {
		s.Rows[class] = make([]float32, len(xs[0].dense)+r.features+1)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for epoch := range epochs {
		if err := ctx.Err(); err != nil {
			return s, err
		}
		rate := learningRate * (1 - float64(epoch)/epochs)
		for _, n := range random.Perm(len(xs)) {
			p := s.predict(xs[n])
			p[labels[n]]--
			for class, miss := range p {
				if math.Abs(miss) > 1e-3 {
					s.step(class, xs[n], float32(-rate*miss))
				}
			}
		}
		s.shrink(float32(math.Exp(-rate * r.decay * float64(len(xs)))))
	}
	return s, nil
}

func (s softmax) step(class int, x input, by float32) {
	row := s.Rows[class]
	for i, v := range x.dense {
		row[i] += by * v
	}
	for _, i := range x.sparse {
		row[len(x.dense)+i] += by * s.Feature
	}
	row[len(row)-1] += by * s.Feature
}

func (s softmax) shrink(by float32) {
	for _, row := range s.Rows {
		for i := range row {
			row[i] *= by
		}
	}
}

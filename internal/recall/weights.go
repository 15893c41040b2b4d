package recall

// Weights turn signals into relevance, and evidence into the gate's decision.
type Weights struct {
	Rank Signals
	Gate Evidence
}

func weigh(values, weights []float32) (sum float64) {
	for i, value := range values {
		sum += float64(value * weights[i])
	}
	return sum
}

// parts returns the products of values and weights that are not zero, by name.
func parts(names []string, values, weights []float32) map[string]float64 {
	products := map[string]float64{}
	for i, value := range values {
		if value != 0 {
			products[names[i]] = float64(value * weights[i])
		}
	}
	return products
}

// bit makes a signal of a condition.
func bit(b bool) float32 {
	if b {
		return 1
	}
	return 0
}

package recall

import (
	"context"
	"math"

	"hamr/internal/embed"
	"hamr/internal/index"
	"hamr/internal/memory"
)

// probes are questions, each followed by the statement that answers it. The
// other pairs show where an embedder's cosines lie for unrelated texts.
var probes = []string{
	"What instrument do I play?", "I have had cello lessons since I was nine.",
	"Where does my sister live?", "My sister moved to Lisbon for her job last spring.",
	"Which database does our project use?", "We decided to keep the orders in PostgreSQL.",
	"When is my dentist appointment?", "I have to get a filling done on the 14th at ten.",
	"What car do I drive?", "I just bought a second-hand Toyota with a dented door.",
	"Can you suggest a film for tonight?", "I can't stand horror movies, but I love old comedies.",
	"How much rent do I pay?", "The landlord raised it to 950 a month for the flat.",
	"What is my dog called?", "Our new puppy Biscuit chewed through another shoe.",
	"Which language am I learning?", "My Japanese class meets twice a week after work.",
	"How did my race go?", "I finished the half marathon in just under two hours.",
	"What did I plant in the garden?", "The tomatoes and beans that I sowed are coming up well.",
	"Who is my manager?", "I report to Priya, who heads the finance team.",
}

// Calibrate returns the scale of an embedder. Some put unrelated texts at a
// cosine of 0.1 and others at 0.75, and the gate was fitted to one of them.
func Calibrate(ctx context.Context, embedder embed.Embedder) (scale index.Scale, err error) {
	vectors := make([][]float32, len(probes))
	for i, text := range probes {
		vectorOf := embedder.Passage
		if i%2 == 0 {
			vectorOf = embedder.Query
		}
		if vectors[i], err = vectorOf(ctx, text); err != nil {
			return scale, err
		}
	}
	scale.Centre = make([]float32, len(vectors[0]))
	var n, squares float32
	for i, v := range vectors {
		for k, x := range v {
			scale.Centre[k] += x / float32(len(vectors))
		}
		for j := 1; j < len(vectors) && i%2 == 0; j += 2 {
			if cosine := memory.Dot(v, vectors[j]); j != i+1 {
				n, scale.Mean, squares = n+1, scale.Mean+cosine, squares+cosine*cosine
			}
		}
	}
	scale.Mean /= n
	const defaultSpread = 0.074
	scale.Stretch = defaultSpread / float32(math.Sqrt(float64(max(squares/n-scale.Mean*scale.Mean, 1e-6))))
	return scale, nil
}

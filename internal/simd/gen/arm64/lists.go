package main

import "slices"

// each sets vs[i] to op(vs[i], others[i]), going round others as often as needed.
func each(op operation, vs []vector, others ...vector) {
	for i, v := range vs {
		op(v, v, others[i%len(others)])
	}
}

// pairwise makes one vector of each two. A single one is paired with itself.
func pairwise(op operation, vs []vector) (results []vector) {
	for pair := range slices.Chunk(vs, 2) {
		op(pair[0], pair[0], pair[len(pair)-1])
		results = append(results, pair[0])
	}
	return results
}

// reduce combines all lanes of all vs with an operation on neighbouring lanes,
// and returns that in every lane.
func reduce(op operation, vs []vector) vector {
	for n := len(vs) * lanes; n > 1; n /= 2 {
		vs = pairwise(op, vs)
	}
	return vs[0]
}

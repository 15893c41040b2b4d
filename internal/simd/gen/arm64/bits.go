package main

import "hamr/internal/simd/gen/sizes"

// below narrows the results of its comparisons to bytes, keeps a different bit
// in each of eight, and adds those up.
func below() {
	begin("belowNEON", "(dst []uint64, x []int8, limits []float32, factor float32)")
	dst, x, limits, factor := base("dst"), base("x"), base("limits"), splat("factor")
	places, pattern := newVector(), newRegister()
	emit("MOVD $0x8040201008040201, %v", pattern)
	emit("VDUP %v, V%d.D2", pattern, places)
	loop(length("x"), sizes.Block, func() {
		results := load(vectors(sizes.Block/lanes), limits, 0)
		each(fmul, results, factor)
		halves, v := vectors(2), newVector()
		for i, bytes := range load(vectors(sizes.Block/vectorSize), x, 0) {
			sxtlB(halves[0], bytes)
			sxtl2B(halves[1], bytes)
			for j, limit := range results[4*i:][:4] {
				[]operation{sxtlH, sxtl2H}[j%2](v, halves[j/2])
				scvtf(v, v)
				fcmgt(limit, limit, v)
			}
		}
		results = pairwise(uzp1B, pairwise(uzp1H, results))
		each(and, results, places)
		for range 3 {
			results = pairwise(addpB, results)
		}
		emit("FMOVD.P %v, 8(%v)", results[0], dst)
		advance(sizes.Block, x)
		advance(4*sizes.Block, limits)
	})
	end()
}

// differences takes two words at a time, after one alone if their number is
// odd. It counts each half of a row in 16 bits, which is enough for 2,000 words.
func differences() {
	begin("differencesNEON", "(dst []int32, query []uint64, mask []uint64, rows []uint64)")
	dst, query, mask, rows, width, pairs := base("dst"), base("query"), base("mask"), base("rows"), length("query"), length("query")
	emit("LSL $3, %v", width)
	emit("LSR $1, %v", pairs)
	tiles(length("dst"), []int{4, 1}, func(height int) {
		ahead, q, m := clone(rows), clone(query), clone(mask)
		sums, tile, vs := zeroed(height), takeRows(rows, width, height), vectors(2+height)
		count := func(move string, bytes int) {
			emit("PRFM %d(%v), PLDL1KEEP", distance, ahead)
			advance(bytes*height, ahead)
			for i, p := range append([]register{q, m}, tile...) {
				emit("%s.P %d(%v), %v", move, bytes, p, vs[i])
			}
			for r, v := range vs[2:] {
				eor(v, v, vs[0])
				and(v, v, vs[1])
				cnt(v, v)
				uadalpB(sums[r], v)
			}
		}
		even, done := newLabel("even"), newLabel("done")
		emit("TBZ $3, %v, %s", width, even)
		count("FMOVD", 8) // which clears the other half of each vector
		emit("CBZ %v, %s", pairs, done)
		label(even)
		loop(pairs, 1, func() { count("FMOVQ", vectorSize) })
		label(done)
		total := pairwise(addpH, pairwise(addpH, sums))[0]
		uaddlpH(total, total)
		storeLanes(total, height, dst)
	})
	end()
}

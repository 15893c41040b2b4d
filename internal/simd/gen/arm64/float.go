package main

import (
	"math"
	"slices"

	"hamr/internal/simd/gen/series"
	"hamr/internal/simd/gen/sizes"
)

// polynomial evaluates coefficients, lowest first, at each of xs. FMLA
// overwrites its addend, so each step needs a copy of its coefficient: it is
// loaded, as a move would take a turn from the arithmetic on a Cortex.
func polynomial(xs []vector, coefficients ...float32) []vector {
	ys, next := vectors(len(xs)), vectors(len(xs))
	for degree, coefficient := range slices.Backward(coefficients) {
		for i, v := range next {
			fill(v, math.Float32bits(coefficient))
			if degree < len(coefficients)-1 {
				fmla(v, ys[i], xs[i])
			}
		}
		ys, next = next, ys
	}
	return ys
}

// rotate does three rounds of butterflies within pairs of vectors and three
// between them. Unzipping a pair three times brings its lanes back in order.
func rotate() {
	begin("rotateNEON", "(dst []float32, x []float32) float32")
	dst, x, peaks, scale := base("dst"), base("x"), zeroed(4), float(float32(1/math.Sqrt(sizes.Block)))
	loop(length("x"), sizes.Block, func() {
		vs, spare := load(vectors(sizes.Block/lanes), x, 0), vectors(8)
		for range 3 {
			for j := 0; j < len(vs); j += 2 {
				even, odd := spare[j%8], spare[j%8+1]
				uzp1(even, vs[j], vs[j+1])
				uzp2(odd, vs[j], vs[j+1])
				fadd(vs[j], even, odd)
				fsub(vs[j+1], even, odd)
			}
		}
		for span := 2; span < len(vs); span *= 2 {
			for j := 0; j < len(vs); j = (j + span + 1) &^ span {
				fsub(spare[0], vs[j], vs[j+span])
				fadd(vs[j], vs[j], vs[j+span])
				vs[j+span], spare[0] = spare[0], vs[j+span]
			}
		}
		each(fmul, vs, scale)
		store(vs, dst, 0)
		for j, v := range vs {
			fabs(v, v)
			fmax(peaks[j%4], peaks[j%4], v)
		}
		advance(4*sizes.Block, x, dst)
	})
	emit("FMOVS %v, ret+%d(FP)", reduce(fmaxp, peaks), offsets["ret"])
	end()
}

func round() {
	begin("roundNEON", "(dst []uint8, x []float32, factor float32)")
	dst, x, factor, signs := base("dst"), base("x"), splat("factor"), fill(newVector(), sizes.Zero*0x01010101)
	loop(length("x"), sizes.Block, func() {
		vs := load(vectors(sizes.Block/lanes), x, 0)
		each(fmul, vs, factor)
		for _, v := range vs {
			fcvtns(v, v)
		}
		vs = pairwise(uzp1B, pairwise(uzp1H, vs))
		each(eor, vs, signs)
		store(vs, dst, 0)
		advance(4*sizes.Block, x)
		advance(sizes.Block, dst)
	})
	end()
}

// product's taller tiles have the 16 sums or more that keep four pipelines busy.
func product() {
	const across = sizes.Strip / lanes
	begin("productNEON", "(dst []float32, stride int, a []float32, aRow int, aColumn int, b []float32, rows int)")
	dst, a, n := base("dst"), base("a"), length("b")
	stride, aRow, aColumn := floatStride("stride"), floatStride("aRow"), floatStride("aColumn")
	tiles(integer("rows"), []int{6, 4, 2, 1}, func(height int) {
		sums, tile, b, column := zeroed(across*height), takeRows(a, aRow, height), base("b"), newRegister()
		emit("MOVD ZR, %v", column)
		loop(n, sizes.Strip, func() {
			vs, factors := load(vectors(across), b, 0), vectors(4)
			for r, row := range tile {
				emit("FMOVS (%v)(%v), %v", row, column, factors[r%4])
				for c, v := range vs {
					fmlaLane[0](sums[r*across+c], v, factors[r%4])
				}
			}
			emit("ADD %v, %v", aColumn, column)
			advance(4*sizes.Strip, b)
		})
		for row := range slices.Chunk(sums, across) {
			store(row, dst, 0)
			emit("ADD %v, %v", stride, dst)
		}
	})
	end()
}

// exp replaces each x ≤ 0 by eˣ, as 2ⁿ·2ᶠ with n whole and |f| ≤ ½. Its
// constants are those of ../float.go, so that both processors agree.
func exp(xs []vector) {
	ns := vectors(len(xs))
	scope(func() {
		// Adding this rounds a small float to a whole number in its lowest bits.
		shifter, whole := float(3<<22), newVector()
		each(fmul, xs, float(math.Log2E))
		each(fmax, xs, float(-60))
		for i, x := range xs {
			fadd(ns[i], x, shifter)
			fsub(whole, ns[i], shifter)
			fsub(x, x, whole)
			shl23(ns[i], ns[i])
		}
	})
	for i, y := range polynomial(xs, series.Exp2...) {
		add(xs[i], y, ns[i])
	}
}

func softmax() {
	const across = sizes.Strip / lanes
	begin("softmaxNEON", "(x []float32)")
	x, n, p := base("x"), length("x"), base("x")
	peaks, sums := load(vectors(across), x, 0), zeroed(across)
	loop(n, sizes.Strip, func() {
		each(fmax, peaks, load(vectors(across), p, 0)...)
		advance(4*sizes.Strip, p)
	})
	pass(x, n, across, func(vs []vector) {
		each(fsub, vs, peaks...)
		exp(vs)
		each(fadd, sums, vs...)
	})
	one := float(1)
	for _, sum := range sums {
		fdiv(sum, one, sum)
	}
	pass(x, n, across, func(vs []vector) { each(fmul, vs, sums...) })
	end()
}

// gelu takes a small bump off max(x, 0), with the polynomial of ../float.go.
func gelu() {
	const unroll = 4
	begin("geluNEON", "(x []float32)")
	floor, reach := zeroed(1), float(series.Reach)
	pass(base("x"), length("x"), unroll, func(vs []vector) {
		us := vectors(unroll)
		for j, u := range us {
			fabs(u, vs[j])
		}
		each(fmin, us, reach)
		each(fmax, vs, floor...)
		each(fsub, vs, polynomial(us, series.Bump...)...)
	})
	end()
}

func addNorm() {
	const unroll = 8
	begin("addNormNEON", "(x []float32, y []float32, gain []float32, bias []float32, epsilon float32)")
	x, y, gain, bias, n := base("x"), base("y"), base("gain"), base("bias"), length("x")
	count, mean, scale := newVector(), newVector(), float(1)
	emit("SCVTFS %v, %v", n, count)
	dup[0](count, count)

	scope(func() {
		sums := zeroed(unroll)
		pass(x, n, unroll, func(vs []vector) {
			each(fadd, vs, load(vectors(unroll), y, 0)...)
			each(fadd, sums, vs...)
			advance(unroll*vectorSize, y)
		})
		fdiv(mean, reduce(faddp, sums), count)
	})
	scope(func() {
		squares := zeroed(unroll)
		pass(x, n, unroll, func(vs []vector) {
			each(fsub, vs, mean)
			for j, v := range vs {
				fmla(squares[j], v, v)
			}
		})
		deviation := reduce(faddp, squares)
		fdiv(deviation, deviation, count)
		fadd(deviation, deviation, splat("epsilon"))
		fsqrt(deviation, deviation)
		fdiv(scale, scale, deviation)
	})
	loop(n, unroll*lanes, func() {
		vs, gains, results := load(vectors(unroll), x, 0), load(vectors(unroll), gain, 0), load(vectors(unroll), bias, 0)
		each(fmul, vs, scale)
		for j, v := range vs {
			fmla(results[j], v, gains[j])
		}
		store(results, x, 0)
		advance(unroll*vectorSize, x, gain, bias)
	})
	end()
}

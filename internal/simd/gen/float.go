package main

import (
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // likewise
	"github.com/mmcloughlin/avo/reg"

	"hamr/internal/simd/gen/series"
	"hamr/internal/simd/gen/sizes"
)

const (
	lanes     = 8          // floats in a vector
	magnitude = 0x7fffffff // all of a float but its sign
)

// at addresses the v-th vector after float i of m.
func at(m Mem, i reg.Register, v int) Mem { return m.Idx(i, 4).Offset(4 * lanes * v) }

// partners swap each lane with the one 1, 2 and 4 lanes away.
var partners = []func(v, dst reg.VecVirtual){
	func(v, dst reg.VecVirtual) { VPSHUFD(U8(0b10_11_00_01), v, dst) },
	func(v, dst reg.VecVirtual) { VPSHUFD(U8(0b01_00_11_10), v, dst) },
	func(v, dst reg.VecVirtual) { VPERM2F128(U8(1), v, v, dst) },
}

// reduce combines all lanes of all vs with op, and returns that in every lane.
func reduce(op func(...Op), vs []reg.VecVirtual) reg.VecVirtual {
	all, other := vs[0], YMM()
	for _, v := range vs[1:] {
		op(v, all, all)
	}
	for _, swap := range partners {
		swap(all, other)
		op(other, all, all)
	}
	return all
}

// polynomial evaluates coefficients, lowest first, at each of xs. The chains
// are interleaved, since each step waits for the one before.
func polynomial(xs []reg.VecVirtual, coefficients ...float32) []reg.VecVirtual {
	ys := vectors(len(xs), YMM)
	for degree, coefficient := range slices.Backward(coefficients) {
		c := load(floats(coefficient))
		for i, y := range ys {
			if degree == len(coefficients)-1 {
				VMOVAPS(c, y)
			} else {
				VFMADD213PS(c, xs[i], y)
			}
		}
	}
	return ys
}

// rotate does three rounds of butterflies within vectors and three between them.
func rotate() {
	begin("rotateAVX2", "func(dst, x []float32) float32")
	dst, x, peaks := base("dst"), base("x"), zeroed(2)
	signs := []Mem{floats(1, -1), floats(1, 1, -1, -1), floats(1, 1, 1, 1, -1, -1, -1, -1)}
	loop(length("x"), sizes.Block, func(i reg.Register) {
		vs := vectors(sizes.Block/lanes, YMM)
		for j := range vs {
			vs[j] = load(at(x, i, j))
		}
		for round, swap := range partners {
			sign := load(signs[round])
			for _, v := range vs {
				other := YMM()
				swap(v, other)
				VFMADD213PS(other, sign, v)
			}
		}
		for span := 1; span < len(vs); span *= 2 {
			for j := 0; j < len(vs); j = (j + span + 1) &^ span {
				difference := YMM()
				VSUBPS(vs[j+span], vs[j], difference)
				VADDPS(vs[j+span], vs[j], vs[j])
				vs[j+span] = difference
			}
		}
		for j, v := range vs {
			VMULPS(floats(float32(1/math.Sqrt(sizes.Block))), v, v)
			VMOVUPS(v, at(dst, i, j))
			VANDPS(words(magnitude), v, v)
			VMAXPS(v, peaks[j%2], peaks[j%2])
		}
	})
	VMOVSS(reduce(VMAXPS, peaks).AsX(), address(ReturnIndex(0)))
	end()
}

func round() {
	begin("roundAVX2", "func(dst []uint8, x []float32, factor float32)")
	dst, x, factor := base("dst"), base("x"), splat("factor")
	order := load(words(0, 4, 1, 5, 2, 6, 3, 7)) // packing interleaves the halves of its vectors
	loop(length("x"), 4*lanes, func(i reg.Register) {
		vs := vectors(4, YMM)
		for j, v := range vs {
			VMULPS(at(x, i, j), factor, v)
			VCVTPS2DQ(v, v)
		}
		VPACKSSDW(vs[1], vs[0], vs[0])
		VPACKSSDW(vs[3], vs[2], vs[2])
		VPACKSSWB(vs[2], vs[0], vs[0])
		VPERMD(vs[0], order, vs[0])
		VPXOR(words(sizes.Zero*0x01010101), vs[0], vs[0])
		VMOVDQU(vs[0], dst.Idx(i, 1))
	})
	end()
}

func product() {
	begin("productAVX2", "func(dst []float32, stride int, a []float32, aRow, aColumn int, b []float32, rows int)")
	dst, a, b, n := base("dst"), base("a"), base("b"), length("b")
	stride, aRow, aColumn := floatStride("stride"), floatStride("aRow"), floatStride("aColumn")
	tiles(integer("rows"), []int{6, 4, 2, 1}, func(height int) {
		sums, tile := zeroed(2*height), takeRows(a, aRow, height)
		loop(n, sizes.Strip, func(i reg.Register) {
			left, right := load(at(b, i, 0)), load(at(b, i, 1))
			for r := range height {
				factor := YMM()
				VBROADCASTSS(tile.row(r), factor)
				VFMADD231PS(left, factor, sums[2*r])
				VFMADD231PS(right, factor, sums[2*r+1])
			}
			tile.advance(aColumn)
		})
		for r := range height {
			VMOVUPS(sums[2*r], dst)
			VMOVUPS(sums[2*r+1], dst.Offset(4*lanes))
			ADDQ(stride, dst.Base)
		}
	})
	end()
}

// exp returns eˣ for each x ≤ 0 as 2ⁿ·2ᶠ, with n whole and |f| ≤ ½. It
// overwrites xs.
func exp(xs []reg.VecVirtual) []reg.VecVirtual {
	// Adding this rounds a small float to a whole number in its lowest bits.
	const shifter = 3 << 22
	ns := vectors(len(xs), YMM)
	for i, x := range xs {
		whole := YMM()
		VMULPS(floats(math.Log2E), x, x)
		VMAXPS(floats(-60), x, x) // far from the denormals, which are slow
		VADDPS(floats(shifter), x, ns[i])
		VSUBPS(floats(shifter), ns[i], whole)
		VSUBPS(whole, x, x)
		VPSLLD(U8(23), ns[i], ns[i])
	}
	ys := polynomial(xs, series.Exp2...)
	for i, y := range ys {
		VPADDD(ns[i], y, y)
	}
	return ys
}

func softmax() {
	begin("softmaxAVX2", "func(x []float32)")
	x, n := base("x"), length("x")
	peaks, sums := []reg.VecVirtual{load(x), load(x.Offset(4 * lanes))}, zeroed(2)
	loop(n, sizes.Strip, func(i reg.Register) {
		for j, peak := range peaks {
			VMAXPS(at(x, i, j), peak, peak)
		}
	})
	loop(n, sizes.Strip, func(i reg.Register) {
		vs := vectors(2, YMM)
		for j, v := range vs {
			VMOVUPS(at(x, i, j), v)
			VSUBPS(peaks[j], v, v)
		}
		for j, v := range exp(vs) {
			VMOVUPS(v, at(x, i, j))
			VADDPS(v, sums[j], sums[j])
		}
	})
	for _, sum := range sums {
		VDIVPS(sum, load(floats(1)), sum)
	}
	loop(n, sizes.Strip, func(i reg.Register) {
		for j, reciprocal := range sums {
			v := YMM()
			VMULPS(at(x, i, j), reciprocal, v)
			VMOVUPS(v, at(x, i, j))
		}
	})
	end()
}

// gelu uses x·Φ(x) = max(x, 0) - u·Φ(-u), where u is |x|. The last term is a
// small bump that has died out by u = series.Reach.
func gelu() {
	const unroll = 4
	begin("geluAVX2", "func(x []float32)")
	x, floor := base("x"), zeroed(1)[0]
	loop(length("x"), unroll*lanes, func(i reg.Register) {
		us := vectors(unroll, YMM)
		for j, u := range us {
			VMOVUPS(at(x, i, j), u)
			VANDPS(words(magnitude), u, u)
			VMINPS(floats(series.Reach), u, u)
		}
		bumps := polynomial(us, series.Bump...)
		for j, bump := range bumps {
			v := YMM()
			VMAXPS(at(x, i, j), floor, v)
			VSUBPS(bump, v, v)
			VMOVUPS(v, at(x, i, j))
		}
	})
	end()
}

func addNorm() {
	const unroll = 4
	begin("addNormAVX2", "func(x, y, gain, bias []float32, epsilon float32)")
	x, y, gain, bias, n := base("x"), base("y"), base("gain"), base("bias"), length("x")
	// pass has update change each vector of x in turn.
	pass := func(update func(v reg.VecVirtual, i reg.Register, j int)) {
		loop(n, unroll*lanes, func(i reg.Register) {
			for j := range unroll {
				v := load(at(x, i, j))
				update(v, i, j)
				VMOVUPS(v, at(x, i, j))
			}
		})
	}
	count := zeroed(1)[0]
	VCVTSI2SSQ(n, count.AsX(), count.AsX())
	VBROADCASTSS(count.AsX(), count)

	sums := zeroed(unroll)
	pass(func(v reg.VecVirtual, i reg.Register, j int) {
		VADDPS(at(y, i, j), v, v)
		VADDPS(v, sums[j], sums[j])
	})
	mean := reduce(VADDPS, sums)
	VDIVPS(count, mean, mean)

	squares := zeroed(unroll)
	pass(func(v reg.VecVirtual, _ reg.Register, j int) {
		VSUBPS(mean, v, v)
		VFMADD231PS(v, v, squares[j])
	})
	scale := reduce(VADDPS, squares)
	VDIVPS(count, scale, scale)
	VADDPS(splat("epsilon"), scale, scale)
	VSQRTPS(scale, scale)
	VDIVPS(scale, load(floats(1)), scale)

	pass(func(v reg.VecVirtual, i reg.Register, j int) {
		VMULPS(scale, v, v)
		VFMADD213PS(at(bias, i, j), load(at(gain, i, j)), v)
	})
	end()
}

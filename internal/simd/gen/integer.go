package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // likewise
	"github.com/mmcloughlin/avo/reg"

	"hamr/internal/simd/gen/sizes"
)

// An instructionSet is what sets the integer kernels of AVX2 and VNNI apart.
type instructionSet struct {
	name   string
	vector func() reg.VecVirtual
	// heights are linear's tiles. The tallest fills half of the registers with
	// sums, enough to hide the latency of the multiplications.
	heights []int
	// prefetches is how many lines linear asks for in each step.
	prefetches int
	// multiplier prepares a kernel for multiplying bytes.
	multiplier func() multiplyAdd
}

// A multiplyAdd adds to each lane of sum the dot products of that lane's four
// bytes in unsigned[i] and signed[i], for every i.
type multiplyAdd func(sum reg.VecVirtual, unsigned []reg.VecVirtual, signed ...Op)

var avx2 = instructionSet{
	name: "AVX2", vector: YMM, heights: []int{2, 1}, prefetches: 1,
	multiplier: func() multiplyAdd {
		ones := load(words(0x00010001))
		// All but the last addition is in 16 bits; see groupLimit in ../linear.go.
		return func(sum reg.VecVirtual, unsigned []reg.VecVirtual, signed ...Op) {
			pairs := vectors(len(signed), YMM)
			for i, p := range pairs {
				VPMADDUBSW(signed[i], unsigned[i], p)
			}
			for _, p := range pairs[1:] {
				VPADDW(p, pairs[0], pairs[0])
			}
			VPMADDWD(ones, pairs[0], pairs[0])
			VPADDD(pairs[0], sum, sum)
		}
	},
}

var vnni = instructionSet{
	name: "VNNI", vector: ZMM, heights: []int{8, 4, 3, 2, 1}, prefetches: 2,
	multiplier: func() multiplyAdd {
		return func(sum reg.VecVirtual, unsigned []reg.VecVirtual, signed ...Op) {
			for i := range signed {
				VPDPBUSD(signed[i], unsigned[i], sum)
			}
		}
	},
}

// dots uses 256 bits with either set, as a scan waits on memory. It moves the
// query's signs to the rows, which makes the query unsigned.
func dots(set instructionSet) {
	const ahead = 4096 // bytes
	begin("dots"+set.name, "func(dst []int32, query, rows []int8)")
	dst, query, rows, width := base("dst"), base("query"), base("rows"), length("query")
	multiply := set.multiplier()
	tiles(length("dst"), []int{4, 1}, func(height int) {
		sums, tile := zeroed(height), takeRows(rows, width, height)
		loop(width, sizes.Chunk, func(i reg.Register) {
			q, magnitude := load(query.Idx(i, 1)), vectors(1, YMM)
			VPABSB(q, magnitude[0])
			for line := 0; line < sizes.Chunk*height; line += 64 {
				PREFETCHT0(rows.Idx(i, uint8(height)).Offset(ahead + line))
			}
			for r, sum := range sums {
				v := load(tile.row(r))
				VPSIGNB(q, v, v)
				multiply(sum, magnitude, v)
			}
			tile.advance(U8(sizes.Chunk))
		})
		total, rest := sums[0], sums[2%height]
		VPHADDD(sums[1%height], total, total)
		if height == 4 {
			VPHADDD(sums[3], rest, rest)
		}
		VPHADDD(rest, total, total)
		upper := XMM()
		VEXTRACTI128(U8(1), total, upper)
		VPADDD(total.AsX(), upper, upper)
		if height == 4 {
			VMOVDQU(upper, dst)
		} else {
			VMOVD(upper, dst)
		}
		ADDQ(U8(4*height), dst.Base)
	})
	end()
}

// linear keeps a tile of rows × panel sums in registers. Each step broadcasts
// eight inputs of each row, four at a time, against their weights for every
// output, so sums never have to be added across lanes.
func linear(set instructionSet) {
	const step = 8 * sizes.Panel // bytes of weights
	begin("linear"+set.name,
		"func(dst []float32, stride int, x []uint8, xScale []float32, w []uint8, start []int32, wScale, bias []float32)")
	size := int(set.vector().Size())
	across := 4 * sizes.Panel / size

	rows := length("xScale")
	pace := prefetchPace(step*set.heights[0]/set.prefetches, rows)
	dst, x, xScale, inputs := base("dst"), base("x"), base("xScale"), length("w")
	last := base("w")
	ADDQ(inputs, last.Base)
	ahead := clone(last.Base)
	SHRQ(U8(5), inputs) // ÷ panel
	multiply := set.multiplier()

	tiles(rows, set.heights, func(height int) {
		sums, start := vectors(height*across, set.vector), base("start")
		for i, sum := range sums {
			VMOVUPS(start.Offset(i%across*size), sum)
		}

		tile, w, top := takeRows(x, inputs, height), base("w"), newLabel("step")
		Label(top)
		weights := make([]Op, 2*across)
		for i := range weights {
			weights[i] = w.Offset(i * size)
			if size == 64 { // only AVX-512 has the registers to hold them
				v := ZMM()
				VMOVUPS(weights[i], v)
				weights[i] = v
			}
		}
		for r := range height {
			in := vectors(2, set.vector)
			VPBROADCASTD(tile.row(r), in[0])
			VPBROADCASTD(tile.row(r).Offset(4), in[1])
			for c := range across {
				multiply(sums[r*across+c], in, weights[c], weights[across+c])
			}
		}
		for range set.prefetches {
			PREFETCHT1(Mem{Base: ahead})
			ADDQ(pace, ahead)
		}
		tile.advance(U8(8))
		ADDQ(U32(step), w.Base)
		CMPQ(w.Base, last.Base)
		JCS(LabelRef(top))

		stride, wScale, bias := floatStride("stride"), base("wScale"), base("bias")
		for r := range height {
			scale := set.vector()
			VBROADCASTSS(xScale.Offset(4*r), scale)
			for c, sum := range sums[r*across:][:across] {
				VCVTDQ2PS(sum, sum)
				VMULPS(wScale.Offset(c*size), sum, sum)
				VFMADD213PS(bias.Offset(c*size), scale, sum)
				VMOVUPS(sum, dst.Offset(c*size))
			}
			ADDQ(stride, dst.Base)
		}
		ADDQ(U8(4*height), xScale.Base)
	})
	end()
}

// prefetchPace returns min(bytes/rows, a cache line). A model's weights do not
// fit the inner caches, so linear fetches the next panel, which follows in
// memory, at the pace that spreads it over all the tiles of this one.
func prefetchPace(bytes int, rows reg.Register) reg.Register {
	pace := GP64()
	MOVQ(U32(bytes), reg.RAX)
	XORQ(reg.RDX, reg.RDX)
	DIVQ(rows)
	MOVQ(U32(64), pace)
	CMPQ(reg.RAX, pace)
	CMOVQLT(reg.RAX, pace)
	return pace
}

package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // likewise
	"github.com/mmcloughlin/avo/reg"

	"hamr/internal/simd/gen/sizes"
)

func below() {
	begin("belowAVX2", "func(dst []uint64, x []int8, limits []float32, factor float32)")
	dst, x, limits, factor := base("dst"), base("x"), base("limits"), splat("factor")
	loop(length("x"), sizes.Block, func(i reg.Register) {
		for j := range sizes.Block / lanes {
			v, limit, bits := YMM(), YMM(), GP32()
			VPMOVSXBD(x.Idx(i, 1).Offset(lanes*j), v)
			VCVTDQ2PS(v, v)
			VMULPS(at(limits, i, j), factor, limit)
			VCMPPS(U8(1), limit, v, v) // less than
			VMOVMSKPS(v, bits)
			MOVB(bits.As8(), dst.Offset(j))
		}
		ADDQ(U8(8), dst.Base)
	})
	end()
}

// differences counts with the scalar POPCNT, which every processor with AVX2 has. Rows are too short for vectors to gain much.
func differences() {
	begin("differencesAVX2", "func(dst []int32, query, mask, rows []uint64)")
	dst, query, mask, rows, width := base("dst"), base("query"), base("mask"), base("rows"), length("query")
	SHLQ(U8(3), width)
	tiles(length("dst"), []int{3, 1}, func(height int) {
		tile, sums := takeRows(rows, width, height), make([]reg.GPVirtual, height)
		for r := range sums {
			sums[r] = GP64()
			XORL(sums[r].As32(), sums[r].As32())
		}
		loop(width, 8, func(i reg.Register) {
			for r, sum := range sums {
				word := GP64()
				MOVQ(tile.row(r), word)
				XORQ(query.Idx(i, 1), word)
				ANDQ(mask.Idx(i, 1), word)
				POPCNTQ(word, word)
				ADDQ(word, sum)
			}
			tile.advance(U8(8))
		})
		PREFETCHT0(rows.Offset(2048))
		PREFETCHT0(rows.Offset(2048 + 64))
		for r, sum := range sums {
			MOVL(sum.As32(), dst.Offset(4*r))
		}
		ADDQ(U8(4*height), dst.Base)
	})
	RET()
}

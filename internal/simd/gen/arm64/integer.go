package main

import (
	"slices"

	"hamr/internal/simd/gen/sizes"
)

// An instructionSet is what sets the integer kernels with and without SDOT apart.
type instructionSet struct {
	name string
	// multiplyAdd adds the products of the bytes of a and b to any lanes of sum.
	multiplyAdd func(sum, a, b vector)

	// Linear's tiles are heights rows by width outputs. Each output has its
	// sum spread over parts lanes, which lie side by side.
	heights      []int
	width, parts int
	// step adds to sums[r] the products of the 16 inputs in x[r] and their
	// weights, which start at w.
	step func(sums [][]vector, x []vector, w register)
}

// group is the bytes of a panel that belong to four inputs.
const group = 4 * sizes.Panel

// With SDOT, a vector of weights meets one lane of each row's inputs. The
// tallest tile takes all 32 registers, and loads 35 for 96 multiplications.
var dotProd = instructionSet{
	name:        "DotProd",
	multiplyAdd: func(sum, a, b vector) { sdot(sum, a, b) },
	heights:     []int{3, 2, 1}, width: sizes.Panel, parts: 1,
	step: func(sums [][]vector, x []vector, w register) {
		weights := vectors(4)
		for lane := range lanes {
			for c := 0; c < sizes.Panel/lanes; c += 2 {
				for i, v := range load(weights[c%4:][:2], w, lane*group+c*vectorSize) {
					for r := range x {
						sdotLane[lane](sums[r][c+i], v, x[r])
					}
				}
			}
		}
	},
}

// Without SDOT, two products are added in 16 bits, which holds them unless all
// four bytes are -128. The Cortex-A72 multiplies in one pipeline and widens the
// sums in the other, so the widening is free.
var neon = instructionSet{
	name: "NEON",
	multiplyAdd: func(sum, a, b vector) {
		products := newVector()
		smull(products, a, b)
		smlal2(products, a, b)
		sadalp(sum, products)
	},
	heights: []int{2, 1}, width: sizes.Panel / 2, parts: 2,
	step: func(sums [][]vector, x []vector, w register) {
		first, second := vectors(len(x)), vectors(len(x)) // four inputs of each row, in every lane
		forFirst, forSecond, products := vectors(2), vectors(2), vectors(2*len(x))
		for lane := 0; lane < lanes; lane += 2 {
			for r := range x {
				dup[lane](first[r], x[r])
				dup[lane+1](second[r], x[r])
			}
			for c := range len(sums[0]) / 2 {
				if c%2 == 0 {
					load(forFirst, w, lane*group+c*vectorSize)
					load(forSecond, w, (lane+1)*group+c*vectorSize)
				}
				for i, p := range products {
					[]operation{smull, smull2}[i%2](p, forFirst[c%2], first[i/2])
				}
				for i, p := range products {
					[]operation{smlal, smlal2}[i%2](p, forSecond[c%2], second[i/2])
				}
				for i, p := range products {
					sadalp(sums[i/2][2*c+i%2], p)
				}
			}
		}
	},
}

// dots takes four rows at a time, which share the loads of the query.
func dots(set instructionSet) {
	begin("dots"+set.name, "(dst []int32, query []int8, rows []int8)")
	dst, query, rows, width := base("dst"), base("query"), base("rows"), length("query")
	tiles(length("dst"), []int{4, 1}, func(height int) {
		sums, q, ahead := zeroed(2*height), clone(query), clone(rows)
		tile := takeRows(rows, width, height)
		loop(width, sizes.Chunk, func() {
			for line := 0; line < sizes.Chunk*height; line += 64 {
				emit("PRFM %d(%v), PLDL1KEEP", distance+line, ahead)
			}
			halves := load(vectors(2), q, 0)
			for r, row := range tile {
				for i, v := range load(vectors(2), row, 0) {
					set.multiplyAdd(sums[2*r+i], v, halves[i])
				}
			}
			advance(sizes.Chunk, append(tile, q)...)
			advance(sizes.Chunk*height, ahead)
		})
		for range 3 { // a row's eight lanes become one
			sums = pairwise(addp, sums)
		}
		storeLanes(sums[0], height, dst)
	})
	end()
}

// linear keeps a tile of sums in registers. NEON multiplies bytes of like sign,
// so it takes the zero off each input, and has no use for start.
func linear(set instructionSet) {
	begin("linear"+set.name,
		"(dst []float32, stride int, x []uint8, xScale []float32, w []uint8, start []int32, wScale []float32, bias []float32)")
	dst, stride, x, xScale := base("dst"), floatStride("stride"), base("x"), base("xScale")
	rows, inputs, ahead := length("xScale"), length("w"), base("w")
	emit("ADD %v, %v", inputs, ahead)
	emit("LSR $5, %v", inputs) // ÷ panel
	const prefetches = 2       // in each step
	pace := prefetchPace(vectorSize*set.width*set.heights[0]/prefetches, rows)
	signs := fill(newVector(), sizes.Zero*0x01010101)

	tiles(rows, set.heights, func(height int) {
		for first := 0; first < sizes.Panel; first += set.width {
			scope(func() {
				sums := slices.Collect(slices.Chunk(zeroed(height*set.width*set.parts/lanes), set.width*set.parts/lanes))
				tile, w := takeRows(clone(x), inputs, height), base("w")
				advance(4*first, w)
				loop(inputs, vectorSize, func() {
					in := vectors(height)
					for r, v := range in {
						emit("FMOVQ.P %d(%v), %v", vectorSize, tile[r], v)
						eor(v, v, signs)
					}
					set.step(sums, in, w)
					advance(lanes*group, w)
					for range prefetches {
						emit("PRFM (%v), PLDL2KEEP", ahead)
						emit("ADD %v, %v", pace, ahead)
					}
				})
				for r := range sums {
					if set.parts == 2 {
						sums[r] = pairwise(addp, sums[r])
					}
				}
				storeOutputs(sums, clone(dst), stride, xScale, 4*first)
			})
		}
		for range height {
			emit("ADD %v, %v", inputs, x)
			emit("ADD %v, %v", stride, dst)
		}
		advance(4*height, xScale)
	})
	end()
}

// storeOutputs scales a tile of linear's sums, adds the bias, and writes it
// from offset bytes into the rows at dst.
func storeOutputs(sums [][]vector, dst, stride, xScale register, offset int) {
	wScale, bias := base("wScale"), base("bias")
	rowScale, scales, outputs := newVector(), vectors(2), vectors(2)
	for r, row := range sums {
		emit("FMOVS %d(%v), %v", 4*r, xScale, rowScale)
		for c := 0; c < len(row); c += 2 {
			at := offset + c*vectorSize
			load(scales, wScale, at)
			load(outputs, bias, at)
			for i, sum := range row[c:][:2] {
				scvtf(sum, sum)
				fmul(sum, sum, scales[i])
				fmlaLane[0](outputs[i], sum, rowScale)
			}
			store(outputs, dst, at)
		}
		emit("ADD %v, %v", stride, dst)
	}
}

// prefetchPace returns min(bytes/rows, a cache line). A model's weights do not
// fit the caches, so linear fetches the next panel, which follows in memory, at
// the pace that spreads it over all the tiles of this one.
func prefetchPace(bytes int, rows register) register {
	pace := newRegister()
	scope(func() {
		line := newRegister()
		emit("MOVD $%d, %v", bytes, pace)
		emit("UDIV %v, %v", rows, pace)
		emit("MOVD $64, %v", line)
		emit("CMP %v, %v", line, pace)
		emit("CSEL LT, %v, %v, %[1]v", pace, line)
	})
	return pace
}

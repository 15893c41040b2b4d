package main

import (
	"fmt"
	"math"
	"slices"
)

// distance is the bytes by which prefetches run ahead of a scan.
const distance = 2048

// load fills an even number of vectors from offset bytes after p, and returns them.
func load(vs []vector, p register, offset int) []vector {
	for i := 0; i < len(vs); i += 2 {
		emit("FLDPQ %d(%v), (%v, %v)", offset+i*vectorSize, p, vs[i], vs[i+1])
	}
	return vs
}

// store is the reverse of load.
func store(vs []vector, p register, offset int) {
	for i := 0; i < len(vs); i += 2 {
		emit("FSTPQ (%v, %v), %d(%v)", vs[i], vs[i+1], offset+i*vectorSize, p)
	}
}

// storeLanes writes the first lane of v or all four to p, and moves p past them.
func storeLanes(v vector, count int, p register) {
	emit("%s.P %v, %d(%v)", map[int]string{1: "FMOVS", lanes: "FMOVQ"}[count], v, 4*count, p)
}

func advance(bytes int, pointers ...register) {
	for _, p := range pointers {
		emit("ADD $%d, %v", bytes, p)
	}
}

// constants each fill a whole vector in memory, as a load that repeats a word
// would take a turn from the arithmetic.
var constants []uint32

// fill sets every lane of v to word, and returns v.
func fill(v vector, word uint32) vector {
	if !slices.Contains(constants, word) {
		constants = append(constants, word)
	}
	emit("FMOVQ %d(%v), %v", slices.Index(constants, word)*vectorSize, table, v)
	return v
}

// float returns a new vector with f in every lane.
func float(f float32) vector { return fill(newVector(), math.Float32bits(f)) }

func emitConstants() {
	assembly.WriteString("\n")
	for i := range 2 * len(constants) {
		fmt.Fprintf(&assembly, "DATA constants<>+%d(SB)/8, $0x%08x%08[2]x\n", 8*i, constants[i/2])
	}
	fmt.Fprintf(&assembly, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", len(constants)*vectorSize)
}

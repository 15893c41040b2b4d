// Gen writes the amd64 kernels of package simd; run it with go generate there.
// What each kernel computes is stated by its twin in ../plain.go.
//
// Operands are in the order of Go's assembler, with the destination last.
package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // likewise
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	for _, set := range []instructionSet{avx2, vnni} {
		dots(set)
		linear(set)
	}
	rotate()
	round()
	product()
	softmax()
	gelu()
	addNorm()
	below()
	differences()
	Generate()
}

func begin(name, signature string) { TEXT(name, NOSPLIT, signature) }

func end() {
	VZEROUPPER()
	RET()
}

// base, length, integer and splat load a parameter into a new register.

func base(name string) Mem             { return Mem{Base: Load(Param(name).Base(), GP64())} }
func length(name string) reg.Register  { return Load(Param(name).Len(), GP64()) }
func integer(name string) reg.Register { return Load(Param(name), GP64()) }

func splat(name string) reg.VecVirtual {
	v := YMM()
	VBROADCASTSS(address(Param(name)), v)
	return v
}

// address locates a float parameter or result. Avo's own Load and Store would
// use SSE instructions, which stall amid AVX code.
func address(c gotypes.Component) Mem {
	resolved, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

// floatStride loads a count of floats as a count of bytes.
func floatStride(name string) reg.Register {
	r := integer(name)
	SHLQ(U8(2), r)
	return r
}

func clone(r reg.Register) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

// vectors returns n new registers.
func vectors(n int, kind func() reg.VecVirtual) []reg.VecVirtual {
	vs := make([]reg.VecVirtual, n)
	for i := range vs {
		vs[i] = kind()
	}
	return vs
}

// zeroed returns n new registers that hold 0.
func zeroed(n int) []reg.VecVirtual {
	vs := vectors(n, YMM)
	for _, v := range vs {
		VXORPS(v, v, v)
	}
	return vs
}

var constants = map[[8]uint32]Mem{}

// words returns a read-only vector that repeats pattern.
func words(pattern ...uint32) Mem {
	var all [8]uint32
	for i := range all {
		all[i] = pattern[i%len(pattern)]
	}
	if _, ok := constants[all]; !ok {
		constants[all] = GLOBL(fmt.Sprint("constant", len(constants)), RODATA|NOPTR)
		for i := 0; i < len(all); i += 2 {
			DATA(4*i, U64(uint64(all[i])|uint64(all[i+1])<<32))
		}
	}
	return constants[all]
}

// floats is words for floating-point values.
func floats(pattern ...float32) Mem {
	bits := make([]uint32, len(pattern))
	for i, f := range pattern {
		bits[i] = math.Float32bits(f)
	}
	return words(bits...)
}

func load(m Mem) reg.VecVirtual {
	v := YMM()
	VMOVUPS(m, v)
	return v
}

package main

import (
	"fmt"
	"strings"
)

var (
	assembly, stubs strings.Builder
	offsets         map[string]int // of the current function's parameters
)

// emit writes one instruction for Go's assembler, with the destination last.
func emit(format string, operands ...any) { fmt.Fprintf(&assembly, "\t"+format+"\n", operands...) }

// begin starts a function. Each of its parameters has a type of its own: a
// slice, int or, in last place, float32. So may its result be.
func begin(name, signature string) {
	parameters, result, _ := strings.Cut(strings.TrimPrefix(signature, "("), ")")
	offsets, taken = map[string]int{}, allocation{}
	size := 0
	if result != "" {
		parameters += ", ret" + result
	}
	for parameter := range strings.SplitSeq(parameters, ", ") {
		id, kind, _ := strings.Cut(parameter, " ")
		offsets[id] = size
		switch kind {
		case "float32":
			size += 4
		case "int":
			size += 8
		default:
			size += 24
		}
	}
	fmt.Fprintf(&stubs, "\nfunc %s%s\n", name, signature)
	fmt.Fprintf(&assembly, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", name, signature, size)
	emit("MOVD $constants<>(SB), %v", table)
}

func end() { emit("RET") }

// base, length, integer and splat load a parameter into a new register.

func base(name string) register    { return parameter(name+"_base", offsets[name]) }
func length(name string) register  { return parameter(name+"_len", offsets[name]+8) }
func integer(name string) register { return parameter(name, offsets[name]) }

func splat(name string) vector {
	v := newVector()
	emit("FMOVS %s+%d(FP), %v", name, offsets[name], v)
	dup[0](v, v)
	return v
}

func parameter(name string, offset int) register {
	r := newRegister()
	emit("MOVD %s+%d(FP), %v", name, offset, r)
	return r
}

// floatStride loads a count of floats as a count of bytes.
func floatStride(name string) register {
	r := integer(name)
	emit("LSL $2, %v", r)
	return r
}

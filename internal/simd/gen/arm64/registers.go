package main

import "fmt"

type (
	register int
	vector   int
)

const (
	lanes      = 4  // floats in a vector
	vectorSize = 16 // bytes

	// The system reserves R18, and Go those from R27 on.
	reserved register = 18
	table    register = 26 // points at the constants
)

func (r register) String() string { return fmt.Sprintf("R%d", int(r)) }
func (v vector) String() string   { return fmt.Sprintf("F%d", int(v)) }

// An allocation holds the first free register of each kind. The assembler
// would not notice a vector beyond the last in a word, so newVector does.
type allocation struct {
	register register
	vector   vector
}

var taken allocation

// scope frees the registers that body takes. Loops and tiles are scopes too.
func scope(body func()) {
	before := taken
	body()
	taken = before
}

func newRegister() register {
	if taken.register == reserved {
		panic("out of registers")
	}
	taken.register++
	return taken.register - 1
}

func newVector() vector {
	if taken.vector == 32 {
		panic("out of vectors")
	}
	taken.vector++
	return taken.vector - 1
}

func clone(r register) register {
	c := newRegister()
	emit("MOVD %v, %v", r, c)
	return c
}

func vectors(n int) []vector {
	vs := make([]vector, n)
	for i := range vs {
		vs[i] = newVector()
	}
	return vs
}

func zeroed(n int) []vector {
	vs := vectors(n)
	for _, v := range vs {
		wipe(v)
	}
	return vs
}

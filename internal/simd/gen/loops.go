package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // likewise
	"github.com/mmcloughlin/avo/reg"
)

var labels int

func newLabel(name string) string {
	labels++
	return fmt.Sprint(name, labels)
}

// loop emits for i := 0; i < n; i += step { body(i) }, where n is positive.
func loop(n reg.Register, step int, body func(i reg.Register)) {
	i, top := GP64(), newLabel("loop")
	XORQ(i, i)
	Label(top)
	body(i)
	ADDQ(U32(step), i)
	CMPQ(i, n)
	JLT(LabelRef(top))
}

// tiles uses up rows in tiles of the given heights, the first that fits each
// time. The last height must be 1.
func tiles(rows reg.Register, heights []int, body func(height int)) {
	for _, height := range heights {
		top, next := newLabel("tile"), newLabel("next")
		Label(top)
		CMPQ(rows, U32(height))
		JLT(LabelRef(next))
		body(height)
		SUBQ(U32(height), rows)
		JMP(LabelRef(top))
		Label(next)
	}
}

// A cursor walks along the rows of a tile together. An address can add a
// stride once or twice, so one register serves three rows.
type cursor struct {
	bases  []reg.Register
	stride reg.Register
}

// takeRows returns a cursor on the next height rows of m, and moves m past them.
func takeRows(m Mem, stride reg.Register, height int) cursor {
	c := cursor{stride: stride}
	for r := range height {
		if r%3 == 0 {
			c.bases = append(c.bases, clone(m.Base))
		}
		ADDQ(stride, m.Base)
	}
	return c
}

func (c cursor) row(r int) Mem {
	m := Mem{Base: c.bases[r/3]}
	if r%3 == 0 {
		return m
	}
	return m.Idx(c.stride, uint8(r%3))
}

func (c cursor) advance(bytes Op) {
	for _, b := range c.bases {
		ADDQ(bytes, b)
	}
}

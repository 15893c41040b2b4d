package main

import "fmt"

var labels int

func newLabel(name string) string {
	labels++
	return fmt.Sprint(name, labels)
}

func label(name string) { fmt.Fprintf(&assembly, "\n%s:\n", name) }

// loop runs body once for each step in n, which is positive and stays as it is.
func loop(n register, step int, body func()) {
	scope(func() {
		left, top := clone(n), newLabel("loop")
		label(top)
		body()
		emit("SUBS $%d, %v", step, left)
		emit("BGT %s", top)
	})
}

// pass has update change the n floats at x in place, count vectors at a time.
func pass(x, n register, count int, update func(vs []vector)) {
	scope(func() {
		p := clone(x)
		loop(n, count*lanes, func() {
			vs := load(vectors(count), p, 0)
			update(vs)
			store(vs, p, 0)
			advance(count*vectorSize, p)
		})
	})
}

// tiles uses up rows in tiles of the given heights, the first that fits each
// time. The last height must be 1.
func tiles(rows register, heights []int, body func(height int)) {
	for _, height := range heights {
		top, next := newLabel("tile"), newLabel("next")
		label(top)
		emit("CMP $%d, %v", height, rows)
		emit("BLT %s", next)
		scope(func() { body(height) })
		emit("SUB $%d, %v", height, rows)
		emit("B %s", top)
		label(next)
	}
}

// takeRows returns a pointer to each of the next height rows at p, and moves p past them.
func takeRows(p, stride register, height int) []register {
	rows := make([]register, height)
	for r := range rows {
		rows[r] = clone(p)
		emit("ADD %v, %v", stride, p)
	}
	return rows
}

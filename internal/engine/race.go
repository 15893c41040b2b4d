//go:build race

package engine

// slowdown stretches the wait for a recall, since the race detector slows the database tenfold.
const slowdown = 8

// Package sizes has the constants that the kernels of every processor are built for. Package
// simd explains them, and has its own copy, since the generators are another module; its
// tests of each kernel against the plain one fail if the two differ.
package sizes

// These are simd's Block, Strip, panel, chunk and zero.
const (
	Block = 64
	Strip = 16
	Panel = 32
	Chunk = 32
	Zero  = 128
)

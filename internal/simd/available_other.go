//go:build !amd64 && !arm64

package simd

// available lists the kernel sets that this processor runs, best first.
func available() []kernels { return []kernels{plain} }

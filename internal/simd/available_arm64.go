package simd

import "golang.org/x/sys/cpu"

// available lists the kernel sets that this processor runs, best first.
// GODEBUG=cpu.asimddp=off hides the dot-product set, and cpu.asimd=off both.
func available() []kernels {
	if !cpu.ARM64.HasASIMD {
		return []kernels{plain}
	}
	neon := kernels{
		name:    "neon",
		dots:    dotsNEON,
		linear:  linearNEON,
		rotate:  rotateNEON,
		round:   roundNEON,
		product: productNEON,
		softmax: softmaxNEON,
		gelu:    geluNEON,
		addNorm: addNormNEON,

		below:       belowNEON,
		differences: differencesNEON,
	}
	if !cpu.ARM64.HasASIMDDP {
		return []kernels{neon, plain}
	}
	dotProd := neon
	dotProd.name, dotProd.dots, dotProd.linear = "neon-dotprod", dotsDotProd, linearDotProd
	return []kernels{dotProd, neon, plain}
}

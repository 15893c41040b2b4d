package simd

import "golang.org/x/sys/cpu"

// available lists the kernel sets that this processor runs, best first.
// GODEBUG=cpu.avx512f=off hides the VNNI set, and cpu.avx2=off both.
func available() []kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return []kernels{plain}
	}
	avx2 := kernels{
		name:    "avx2",
		dots:    dotsAVX2,
		linear:  linearAVX2,
		rotate:  rotateAVX2,
		round:   roundAVX2,
		product: productAVX2,
		softmax: softmaxAVX2,
		gelu:    geluAVX2,
		addNorm: addNormAVX2,

		below:       belowAVX2,
		differences: differencesAVX2,
	}
	if !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512VL || !cpu.X86.HasAVX512VNNI {
		return []kernels{avx2, plain}
	}
	vnni := avx2
	vnni.name, vnni.dots, vnni.linear = "avx512-vnni", dotsVNNI, linearVNNI
	return []kernels{vnni, avx2, plain}
}

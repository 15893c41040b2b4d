package simd

// Below sets bit i%64 of dst[i/64] if x[i] < limits[i]·factor, and clears all
// other bits. It is fastest when len(x) is a multiple of Block.
func Below(dst []uint64, x []int8, limits []float32, factor float32) {
	fit(len(limits) == len(x) && len(dst) == (len(x)+63)/64)
	if blocks(len(x)) {
		active.below(dst, x, limits, factor)
	} else {
		plain.below(dst, x, limits, factor)
	}
}

// Differences sets dst[i] to the number of mask's bits in which query differs from
// the i-th run of len(query) words in rows. The scheduler cannot preempt it, so
// dst should have no more than some thousands of elements.
func Differences(dst []int32, query, mask, rows []uint64) {
	fit(len(dst) > 0 && len(query) > 0 && len(mask) == len(query) && len(rows) >= len(dst)*len(query))
	active.differences(dst, query, mask, rows)
}

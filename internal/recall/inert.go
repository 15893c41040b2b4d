package recall

// Inert makes a line of recalled text as harmless as those of a block.
func Inert(line string) string { return inert(line) }

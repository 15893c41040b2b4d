package govern

import "hamr/internal/memory"

type text struct{}

func read(string, bool) text { return text{} }

func (text) misstates(*memory.Note, []string) bool { return false }

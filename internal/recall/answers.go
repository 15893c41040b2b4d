package recall

import "hamr/internal/memory"

// Answers reports whether a candidate is worth giving to someone who has asked memory outright: it is in
// the block for more than its pin, or it is a close match that the gate, which expects chat, left out.
func (c *Candidate) Answers() bool {
	matches := c.share >= lookupShare || c.compared && c.cosine >= lookupCosine
	if c.Verdict == memory.Injected {
		return c.Reason != forPin || c.relevant || matches
	}
	return matches && c.Verdict != memory.Repeat && c.Status == memory.Current && len(c.stale) == 0 && !c.hearsay && !c.untrue
}

// Words returns what the block quotes of a candidate, with its notes, or else an excerpt.
func (c *Candidate) Words() string {
	if c.words != "" {
		return c.words
	}
	return Inert(c.Excerpt())
}

package ban

import (
	"errors"
	"fmt"
	"regexp/syntax"

	"hamr/internal/memory"
)

// Set matches bans a character at a time. Package regexp cannot say whether a
// text may still become a match, so it runs that package's programs itself, on
// all their paths at once. It is not safe for concurrent use.
type Set struct {
	bans []*program
	pass int // numbers the walks, so that no marks need clearing
}

type program struct {
	*syntax.Prog
	rule   memory.Rule
	walked []int // the last pass to reach each instruction
}

// thread is a match in the making.
type thread struct {
	*program
	pc    uint32
	start int
}

// state is where the matching stands after some text.
type state struct {
	at      int      // in bytes
	last    rune     // the character before
	seam    bool     // the client may also read what follows as a text of its own
	threads []thread // oldest first
}

const edge = -1 // in the place of a character, at either end of a text

// New returns the set of the rules that pass Check, and an error that names the others by id.
func New(rules []memory.Rule) (*Set, error) {
	s := new(Set)
	var failed []error
	for _, rule := range rules {
		if p, err := compile(rule); err != nil {
			failed = append(failed, fmt.Errorf("rule %v is not a usable ban", rule.ID))
		} else {
			s.bans = append(s.bans, &program{p, rule, make([]int, len(p.Inst))})
		}
	}
	return s, errors.Join(failed...)
}

// Find returns a rule that a whole text breaks.
func (s *Set) Find(text string) (rule memory.Rule, found bool) {
	f := s.Filter("")
	f.Matched = func(r memory.Rule, _ bool) { rule, found = r, true }
	f.Add(text)
	f.Flush()
	return rule, found
}

// walk follows threads as far as they go without a character, in a place of
// which these assertions hold. It returns the oldest that is a match, and gives take the others.
func (s *Set) walk(threads []thread, place syntax.EmptyOp, take func(thread, *syntax.Inst)) (match *thread) {
	s.pass++
	var follow func(t thread, pc uint32)
	follow = func(t thread, pc uint32) {
		if t.walked[pc] == s.pass {
			return
		}
		t.walked[pc] = s.pass
		switch inst := &t.Inst[pc]; inst.Op {
		case syntax.InstFail:
		case syntax.InstMatch:
			if match == nil {
				match = &thread{t.program, pc, t.start}
			}
		case syntax.InstAlt, syntax.InstAltMatch:
			follow(t, inst.Out)
			follow(t, inst.Arg)
		case syntax.InstNop, syntax.InstCapture, syntax.InstEmptyWidth:
			if inst.Op != syntax.InstEmptyWidth || syntax.EmptyOp(inst.Arg)&^place == 0 {
				follow(t, inst.Out)
			}
		default:
			if take != nil {
				take(t, inst)
			}
		}
	}
	for _, t := range threads {
		follow(t, t.pc)
	}
	return match
}

// step returns the state after a character of so many bytes.
func (s *Set) step(from state, r rune, size int) state {
	to := state{at: from.at + size, last: r}
	take := func(t thread, inst *syntax.Inst) {
		if inst.MatchRune(r) {
			to.threads = append(to.threads, thread{t.program, inst.Out, t.start})
		}
	}
	place := syntax.EmptyOpContext(from.last, r)
	s.walk(from.threads, place, take)
	if from.seam {
		place |= syntax.EmptyOpContext(edge, r)
	}
	for _, p := range s.bans {
		s.walk([]thread{{p, uint32(p.Start), from.at}}, place, take)
	}
	return to
}

// matchBefore returns a match that ends at a state if one of these characters
// follows. Given none, it returns one that ends there whatever follows.
func (s *Set) matchBefore(at state, next ...rune) *thread {
	match := s.walk(at.threads, 0, nil)
	for i := 0; match == nil && i < len(next); i++ {
		match = s.walk(at.threads, syntax.EmptyOpContext(at.last, next[i]), nil)
	}
	return match
}

// risk returns a match that would end at a state if a cut changed what follows, as \bcat\b may in "category".
func (s *Set) risk(at state) *thread { return s.matchBefore(at, edge, ' ', 'a') }

// since returns where the text begins that may still become a match.
func (s state) since() int {
	if len(s.threads) == 0 {
		return s.at
	}
	return s.threads[0].start
}

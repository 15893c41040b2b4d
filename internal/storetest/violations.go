package storetest

import "hamr/internal/memory"

func (s suite) violations() {
	ctx := s.Context()
	list := func(scope memory.Scope, before memory.ID, limit int) []memory.Violation {
		found, err := s.store.Violations(ctx, scope, memory.ViolationFilter{Before: before, Limit: limit})
		s.must(err)
		return found
	}
	// Without a stored reply, a hook's words are not kept.
	old := make([]memory.Violation, memory.MaxViolations)
	old[len(old)-1].Text = "unreachable"
	_, err := s.store.Append(ctx, ann, memory.Batch{Receipt: &memory.Receipt{ID: "old", Time: noon}, Violations: old})
	s.must(err)

	turn := memory.Batch{
		Threads: []memory.Thread{{
			Conversation: memory.Conversation{Key: "c1"},
			Messages:     []memory.Memory{memory.NewMessage(memory.User, "Hello.", noon), memory.NewMessage(memory.Assistant, "No.", noon)},
		}},
		Receipt:    &memory.Receipt{ID: "new", Time: noon},
		Violations: []memory.Violation{{Kind: memory.Hook, Action: memory.Reminded, Text: "curt"}},
		Feedback:   memory.Feedback{Strayed: 1, Texts: []string{"Say more."}},
	}
	stored, err := s.store.Append(ctx, ann, turn)
	s.must(err)
	_, err = s.store.Append(ctx, ann, turn) // a retry
	s.must(err)
	all := list(ann, 0, 2*memory.MaxViolations)
	s.equal([]any{len(all), all[0].Receipt, all[0].Text, all[1].Receipt, all[1].Text}, []any{memory.MaxViolations, "new", "curt", "old", ""})
	s.equal(list(ann, all[0].ID, 2), all[1:3])
	s.equal(len(list(bob, 0, 1)), 0)

	turn.Feedback.Sources = []memory.ID{stored.First, stored.Last}
	for _, reply := range []memory.ID{stored.Last, memory.Latest} {
		left, err := s.store.Feedback(ctx, ann, reply, "c1")
		s.must(err)
		s.equal(left, turn.Feedback)
	}
	s.must(s.store.ClearViolations(ctx, ann))
	s.equal(len(list(ann, 0, 1)), 0)
}

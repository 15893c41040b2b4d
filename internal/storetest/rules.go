package storetest

import (
	"errors"
	"strconv"
	"time"

	"hamr/internal/memory"
)

func (s suite) addRule(r memory.Rule) memory.Rule {
	s.Helper()
	r.Time = noon
	r, added, err := s.store.AddRule(s.Context(), ann, r)
	s.must(err)
	s.equal(added, true)
	return r
}

func (s suite) rulesOf(scope memory.Scope, filter memory.RuleFilter) []memory.Rule {
	s.Helper()
	found, err := s.store.Rules(s.Context(), scope, filter)
	s.must(err)
	return found
}

func (s suite) rules() {
	ctx, all := s.Context(), memory.RuleFilter{All: true}
	ban := s.addRule(memory.Rule{Kind: memory.Ban, Text: "Delve", Chat: true})
	goal := s.addRule(memory.Rule{Kind: memory.Goal, Text: "Delve", Conversation: "a"})
	other := s.addRule(memory.Rule{Kind: memory.Ban, Text: "Delve", Conversation: "b"})
	s.equal(s.rulesOf(ann, all), []memory.Rule{ban, goal, other})
	s.equal(s.rulesOf(ann, memory.RulesIn("a")), []memory.Rule{ban, goal})
	s.equal(s.rulesOf(ann, memory.RuleFilter{Conversations: []string{"b"}, IDs: []memory.ID{other.ID, goal.ID}}), []memory.Rule{goal, other})
	s.equal(len(s.rulesOf(bob, all)), 0)

	repeated, added, err := s.store.AddRule(ctx, ann, memory.Rule{Kind: memory.Ban, Text: "dELVE", Time: noon.Add(time.Hour)})
	s.must(err)
	ban.Chat, goal.Conversation = false, "b"
	s.equal([]any{repeated, added}, []any{ban, false})
	s.must(s.store.RehomeRules(ctx, ann, []memory.ID{goal.ID}, "b"))
	s.equal(s.rulesOf(ann, memory.RulesIn("b")), []memory.Rule{ban, goal, other})

	_, err = s.store.Append(ctx, ann, memory.Batch{Receipt: &memory.Receipt{ID: "r", Time: noon, Block: "Delve", Quoted: []memory.ID{goal.ID}}})
	s.must(err)
	s.must(s.store.RemoveRules(ctx, bob, []memory.ID{ban.ID}, memory.Deleting, noon))
	s.must(s.store.RemoveRules(ctx, ann, []memory.ID{goal.ID}, memory.Deleting, noon))
	s.equal(s.rulesOf(ann, all), []memory.Rule{ban, other})
	receipt, err := s.store.Receipt(ctx, ann, "r")
	s.must(err)
	s.equal(receipt.Block, "")

	changes, last, err := s.store.Changes(ctx, ann, 0, 10)
	s.must(err)
	s.equal(changes[2], memory.Change{Position: 3, What: "rule", Subject: other.ID, Kind: memory.RulesKind, Conversation: "b"})
	s.equal(changes[last-1], memory.Change{Position: 6, What: "rule", Subject: goal.ID})
}

func (s suite) ruleLimits() {
	full := func(r memory.Rule) bool {
		_, _, err := s.store.AddRule(s.Context(), ann, r)
		return errors.Is(err, memory.ErrTooManyRules)
	}
	for i := range memory.MaxOwnGoals {
		s.addRule(memory.Rule{Kind: memory.Goal, Text: strconv.Itoa(i)})
	}
	s.equal(full(memory.Rule{Kind: memory.Goal, Text: "more"}), true)
	s.equal(full(memory.Rule{Kind: memory.Goal, Text: "0"}), false)
	bans := make([]memory.Rule, memory.MaxOwnRules-memory.MaxOwnGoals+1)
	for i := range bans {
		bans[i] = memory.Rule{Kind: memory.Ban, Text: strconv.Itoa(i), Time: noon}
	}
	refused, err := s.store.AdoptRules(s.Context(), ann, bans, false)
	s.must(err)
	s.must(errors.Join(refused[:len(bans)-1]...))
	s.equal(errors.Is(refused[len(bans)-1], memory.ErrTooManyRules), true)
	s.equal(full(memory.Rule{Kind: memory.Goal, Text: "more", Conversation: "a"}), false)
}

func (s suite) adoptedRules() {
	adopt := func(scope memory.Scope, r memory.Rule, moved bool) error {
		refused, err := s.store.AdoptRules(s.Context(), scope, []memory.Rule{r}, moved)
		s.must(err)
		return refused[0]
	}
	r := s.addRule(memory.Rule{Kind: memory.Ban, Text: "delve"})
	s.must(adopt(bob, r, false))
	s.equal(s.rulesOf(bob, memory.RuleFilter{All: true}), []memory.Rule{r})
	s.equal(adopt(bob, r, true), memory.ErrKnownRule)
	s.must(s.store.RemoveRules(s.Context(), bob, []memory.ID{r.ID}, memory.Moving, noon))
	s.must(adopt(bob, r, false))

	s.must(s.store.RemoveRules(s.Context(), ann, []memory.ID{r.ID}, memory.Forgetting, noon))
	s.equal(adopt(ann, r, false), memory.ErrKnownRule)
	r.ID += 100
	s.equal(adopt(ann, r, false), memory.ErrKnownRule)
	r.Time = noon.Add(time.Hour)
	s.must(adopt(ann, r, false))
}

package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hamr/internal/memory"
)

// rules sorts them itself, since SQLite may sort in a file that nothing scrubs.
func (t *tx) rules(sc *scope, f memory.RuleFilter) (found []memory.Rule, err error) {
	read := func(clause string, args ...any) {
		err = cmp.Or(err, t.each(func(rows Row) error {
			var r memory.Rule
			var at int64
			err := rows.Scan(&r.ID, &r.Conversation, &r.Kind, &r.Chat, &at, &r.Text)
			r.Time = timeOrZero(at)
			found = append(found, r)
			return err
		}, `SELECT id, conversation, kind, chat, time, text FROM rules WHERE scope = ?`+clause, append([]any{sc.id}, args...)...))
	}
	if f.All {
		read(``)
	}
	for _, name := range f.Conversations {
		read(` AND conversation = ?`, name)
	}
	for _, id := range f.IDs {
		read(` AND id = ?`, id)
	}
	slices.SortFunc(found, func(a, b memory.Rule) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
	return slices.Compact(found), err
}

// Rules implements memory.Store.
func (s *Store) Rules(ctx context.Context, name memory.Scope, filter memory.RuleFilter) (found []memory.Rule, err error) {
	err = s.read(ctx, name, func(t *tx, sc *scope) (err error) {
		found, err = t.rules(sc, filter)
		return err
	})
	return found, err
}

// admit returns the stored rule that r repeats; else the zero rule, and why there is no room for r, if there is none.
func (t *tx) admit(sc *scope, r memory.Rule) (repeated memory.Rule, full, err error) {
	others, err := t.rules(sc, memory.RuleFilter{Conversations: []string{r.Conversation}})
	if i := slices.IndexFunc(others, r.Repeats); i >= 0 {
		return others[i], nil, err
	}
	var all int
	err = cmp.Or(err, t.each(into(&all), `SELECT count(*) FROM rules WHERE scope = ?`, sc.id))
	return memory.Rule{}, r.Room(others, all), err
}

// putRule gives a rule an id, unless it has one.
func (t *tx) putRule(sc *scope, r *memory.Rule) error {
	if r.ID == 0 {
		r.ID = sc.nextID()
	}
	return cmp.Or(t.exec(`INSERT INTO rules VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (scope, id) DO UPDATE SET conversation = excluded.conversation, chat = excluded.chat`,
		sc.id, r.ID, r.Conversation, r.Kind, r.Chat, microsOrZero(r.Time), r.Text), t.log(sc, "rule", r.ID))
}

func (s *Store) ruleDigest(r memory.Rule) []byte {
	digest := memory.DigestOf(memory.Role(memory.RulesKind), fmt.Sprintf("%q %q %q", r.Conversation, r.Kind, r.Text)).Keyed(s.key)
	return digest[:]
}

// AddRule implements memory.Store.
func (s *Store) AddRule(ctx context.Context, name memory.Scope, rule memory.Rule) (r memory.Rule, added bool, err error) {
	err = s.change(ctx, name, func(t *tx, sc *scope) error {
		old, full, err := t.admit(sc, rule)
		r, added = old, old.ID == 0
		switch {
		case err != nil || full != nil:
			return cmp.Or(err, full)
		case added:
			r = rule
		case old.Chat && !rule.Chat:
			r.Chat = false
		default:
			return nil
		}
		return t.putRule(sc, &r)
	})
	return r, added, err
}

// AdoptRules implements memory.Store.
func (s *Store) AdoptRules(ctx context.Context, name memory.Scope, rules []memory.Rule, moved bool) (refused []error, err error) {
	refused = make([]error, len(rules))
	return refused, s.change(ctx, name, func(t *tx, sc *scope) (err error) {
		for i := 0; i < len(rules) && err == nil; i++ {
			refused[i], err = s.adoptRule(t, sc, rules[i], moved)
		}
		return err
	})
}

func (s *Store) adoptRule(t *tx, sc *scope, r memory.Rule, moved bool) (refused, err error) {
	old, full, err := t.admit(sc, r)
	deleted, taken, failed := t.fate(sc, r.ID, memory.RulesKind, s.ruleDigest(r), r.Time)
	same, unread := t.rules(sc, memory.RuleFilter{IDs: []memory.ID{r.ID}}) // it may have changed its conversation since
	err = cmp.Or(err, failed, unread)
	switch {
	case err != nil || old.ID != 0 || slices.ContainsFunc(same, r.Repeats) || deleted && !moved:
		return memory.ErrKnownRule, err
	case full != nil && !moved:
		return full, nil
	case taken || deleted:
		r.ID = 0
	default:
		(&shelf{sc: sc}).pass(r.ID)
	}
	return nil, t.putRule(sc, &r)
}

// RehomeRules implements memory.Store.
func (s *Store) RehomeRules(ctx context.Context, name memory.Scope, ids []memory.ID, conversation string) error {
	return s.change(ctx, name, func(t *tx, sc *scope) error {
		rules, err := t.rules(sc, memory.RuleFilter{IDs: ids})
		for _, r := range rules {
			r.Conversation = conversation
			err = cmp.Or(err, t.putRule(sc, &r))
		}
		return err
	})
}

// RemoveRules implements memory.Store.
func (s *Store) RemoveRules(ctx context.Context, name memory.Scope, ids []memory.ID, why memory.Removal, now time.Time) error {
	return s.change(ctx, name, func(t *tx, sc *scope) error {
		rules, err := t.rules(sc, memory.RuleFilter{IDs: ids})
		var removed []memory.ID
		for _, r := range rules {
			removed = append(removed, r.ID)
			err = cmp.Or(err, t.exec(`DELETE FROM rules WHERE scope = ? AND id = ?`, sc.id, r.ID), t.log(sc, "rule", r.ID))
			if why != memory.Moving {
				err = cmp.Or(err, t.exec(`INSERT INTO tombstones VALUES (?, ?, 'rule', ?, ?) ON CONFLICT DO NOTHING`, sc.id, r.ID, now.UnixMicro(), s.ruleDigest(r)))
			}
		}
		if why == memory.Deleting { // an erasure would cost the turns under way their replies
			return cmp.Or(err, t.eraseBlocks(sc, removed), t.queue(sc, memory.Job{Work: memory.Scrubbing}))
		}
		return cmp.Or(err, t.revise(sc, &memory.Revision{Erased: removed, Queued: []memory.Job{{Work: memory.Scrubbing}}}))
	})
}

package store

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"hamr/internal/memory"
)

// review stores a turn's violations and its feedback. Hooks' words are kept only
// with a reply that is, since nothing else would lead forgetting to them.
func (a *appender) review(batch memory.Batch, message memory.ID) error {
	r := batch.Receipt
	if len(batch.Violations) == 0 && batch.Feedback.Empty() {
		return nil
	}
	var kept bool
	err := a.each(into(&kept), `SELECT count(*) = 2 AND NOT ?4 FROM memories WHERE scope = ?1 AND id IN (?2, ?3) AND status != 'forgotten'`, a.id, message, a.reply, a.tainted)
	for _, v := range batch.Violations {
		if !kept {
			v.Text = ""
		}
		err = cmp.Or(err, a.exec(`INSERT INTO violations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			a.id, a.nextID(), r.Time.UnixMicro(), r.ID, message, a.reply, v.Kind, v.Rule, v.Note, v.Action, v.Text))
	}
	if len(batch.Violations) > 0 {
		err = cmp.Or(err, a.prune("violations", "id"))
	}
	if a.reply == 0 || batch.Feedback.Empty() {
		return err
	}
	detail, _ := json.Marshal(batch.Feedback) // numbers always encode
	text := ""
	if kept && len(batch.Feedback.Texts) > 0 {
		words, _ := json.Marshal(batch.Feedback.Texts) // and so do strings
		text = string(words)
	}
	return cmp.Or(err, a.exec(`INSERT OR REPLACE INTO feedback VALUES (?, ?, ?, ?, ?, ?)`, a.id, a.reply, r.ID, message, string(detail), text), a.prune("feedback", "reply"))
}

// prune leaves the newest rows of a table, by a column of ids.
func (a *appender) prune(table, id string) error {
	return a.exec(`DELETE FROM `+table+` WHERE scope = ?1 AND `+id+` <= (SELECT `+id+` FROM `+table+` WHERE scope = ?1 ORDER BY 1 DESC LIMIT 1 OFFSET ?2)`,
		a.id, memory.MaxViolations)
}

// eraseReviews deletes the violations and feedback of these messages' turns, and hooks' words where a turn quoted them.
func (t *tx) eraseReviews(sc *scope, ids []memory.ID) (err error) {
	const these = ` IN (SELECT value FROM json_each(?2))`
	for _, table := range []string{"violations", "feedback"} {
		err = cmp.Or(err, t.exec(`DELETE FROM `+table+` WHERE scope = ?1 AND (message`+these+` OR reply`+these+`)`, sc.id, list(ids)),
			t.exec(`UPDATE `+table+` SET text = '' WHERE scope = ?1 AND text != '' AND receipt IN (SELECT receipt FROM quotes WHERE scope = ?1 AND memory`+these+`)`, sc.id, list(ids)))
	}
	return err
}

// Violations implements memory.Store.
func (s *Store) Violations(ctx context.Context, name memory.Scope, filter memory.ViolationFilter) (found []memory.Violation, err error) {
	err = s.read(ctx, name, func(t *tx, sc *scope) error {
		return t.each(func(rows Row) error {
			var v memory.Violation
			var micros int64
			err := rows.Scan(&v.ID, &micros, &v.Receipt, &v.Kind, &v.Rule, &v.Note, &v.Action, &v.Text)
			v.Time = time.UnixMicro(micros).UTC()
			found = append(found, v)
			return err
		}, `SELECT id, time, receipt, kind, rule, note, action, text FROM violations WHERE scope = ?1 AND (?2 = 0 OR id < ?2) AND ?4 IN ('', receipt) ORDER BY id DESC LIMIT ?3`,
			sc.id, filter.Before, filter.Limit, filter.Receipt)
	})
	return found, err
}

// ClearViolations implements memory.Store.
func (s *Store) ClearViolations(ctx context.Context, name memory.Scope) error {
	return s.transact(ctx, within(name, func(t *tx, sc *scope) error {
		return cmp.Or(t.exec(`DELETE FROM violations WHERE scope = ?`, sc.id), t.exec(`DELETE FROM feedback WHERE scope = ?`, sc.id))
	}))
}

// Feedback implements memory.Store.
func (s *Store) Feedback(ctx context.Context, name memory.Scope, reply memory.ID, conversation string) (f memory.Feedback, err error) {
	err = s.read(ctx, name, func(t *tx, sc *scope) error {
		var detail, text []byte
		var message memory.ID
		err := t.each(into(&message, &reply, &detail, &text), `SELECT message, reply, detail, text FROM feedback WHERE scope = ?1 AND reply = CASE WHEN ?2 != ?3 THEN ?2 ELSE
			(SELECT id FROM memories INDEXED BY memories_by_conversation WHERE scope = ?1 AND kind = 'message'
				AND conversation = (SELECT id FROM conversations WHERE scope = ?1 AND key = ?4) ORDER BY id DESC LIMIT 1) END`, sc.id, reply, memory.Latest, conversation)
		if len(detail) > 0 {
			err = cmp.Or(err, json.Unmarshal(detail, &f))
		}
		if len(text) > 0 {
			f.Sources, err = append(f.Sources, message, reply), cmp.Or(err, json.Unmarshal(text, &f.Texts))
		}
		return err
	})
	return f, err
}

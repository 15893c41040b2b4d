package store

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"time"

	"hamr/internal/memory"
)

func (t *tx) hasReceipt(sc *scope, id string) (found bool, err error) {
	err = t.each(into(&found), `SELECT true FROM receipts WHERE scope = ? AND id = ?`, sc.id, id)
	return found, err
}

// outrun reports whether something that a turn was given may have been erased
// since, from its block or its history. What its earlier blocks quote is not known
// here, so any erasure counts against those.
func (t *tx) outrun(sc *scope, batch memory.Batch) (found bool, err error) {
	r, conversation := batch.Receipt, memory.ID(-1)
	if len(batch.Threads) > 0 && batch.Threads[0].Conversation.ID != 0 && r.Position > 0 {
		conversation = batch.Threads[0].Conversation.ID
	}
	earlier := r.Replayed > 0 || r.Repeated && r.Block != ""
	if earlier || len(r.Quoted) > 0 || conversation > 0 {
		err = t.each(into(&found), `SELECT true FROM changes WHERE scope = ?1 AND position > ?2 AND kind = 'erased'
			AND (?3 OR subject IN (SELECT value FROM json_each(?4)) OR ?5 = (SELECT conversation FROM memories WHERE scope = ?1 AND id = subject))
			LIMIT 1`, sc.id, r.Position, earlier, list(r.Quoted), conversation)
	}
	return found, err
}

const eraseBlocksWhere = `UPDATE receipts SET block = '', detail = json_set(detail, '$.erased', json('true')) WHERE scope = ?1 AND `

// eraseBlocks drops the blocks that quote these memories, or that were made for them.
// The quotes stay: they tell who has seen what is left of a memory.
func (t *tx) eraseBlocks(sc *scope, ids []memory.ID) error {
	for _, query := range []string{
		eraseBlocksWhere + `id IN (SELECT receipt FROM quotes WHERE scope = ?1 AND memory IN (SELECT value FROM json_each(?2)))`,
		eraseBlocksWhere + `(block != '' OR fresh) AND block != '' AND message IN (SELECT value FROM json_each(?2))`,
	} {
		if err := t.exec(query, sc.id, list(ids)); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) insertReceipt(sc *scope, r *memory.Receipt, message memory.ID) error {
	detail, err := json.Marshal(r.Detail)
	if err != nil {
		return err
	}
	if r.Repeated { // it quotes what the message's first block did
		err := t.exec(`INSERT OR IGNORE INTO quotes SELECT q.scope, q.memory, ?3 FROM receipts r JOIN quotes q ON q.scope = r.scope AND q.receipt = r.id
			WHERE r.scope = ?1 AND r.block = ?2 AND r.message = ?4 AND (r.block != '' OR r.fresh)`, sc.id, r.Block, r.ID, message)
		if err != nil {
			return err
		}
	}
	for _, id := range r.Quoted {
		if err := t.exec(`INSERT OR IGNORE INTO quotes VALUES (?, ?, ?)`, sc.id, id, r.ID); err != nil {
			return err
		}
	}
	return t.exec(`INSERT INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?)`, sc.id, r.ID, r.Time.UnixMicro(), message, r.Fresh, r.Block, string(detail))
}

// receipts returns those of a scope that the clause selects. Its own arguments start at ?2.
func (s *Store) receipts(ctx context.Context, name memory.Scope, clause string, args ...any) (found []memory.Receipt, err error) {
	err = s.read(ctx, name, func(t *tx, sc *scope) error {
		return t.each(func(rows Row) error {
			var r memory.Receipt
			var micros int64
			var detail []byte
			err := rows.Scan(&r.ID, &micros, &r.Message, &r.Block, &detail)
			r.Time = time.UnixMicro(micros).UTC()
			if err == nil {
				err = json.Unmarshal(detail, &r.Detail)
			}
			found = append(found, r)
			return err
		}, `SELECT id, time, message, block, detail FROM receipts WHERE scope = ?1 AND `+clause, append([]any{sc.id}, args...)...)
	})
	return found, err
}

// Receipt implements memory.Store.
func (s *Store) Receipt(ctx context.Context, name memory.Scope, id string) (memory.Receipt, error) {
	found, err := s.receipts(ctx, name, `id = ?2`, id)
	if len(found) == 0 {
		return memory.Receipt{}, cmp.Or(err, memory.ErrNotFound)
	}
	return found[0], err
}

// Receipts implements memory.Store.
func (s *Store) Receipts(ctx context.Context, name memory.Scope, filter memory.ReceiptFilter) ([]memory.Receipt, error) {
	return s.receipts(ctx, name, `(time, id) < (coalesce((SELECT time FROM receipts WHERE scope = ?1 AND id = ?2), ?6), ?2)
		AND (?3 OR message IN (SELECT value FROM json_each(?4))) ORDER BY time DESC, id DESC LIMIT ?5`,
		filter.Before, filter.Messages == nil, list(filter.Messages), filter.Limit, int64(math.MaxInt64))
}

// Blocks implements memory.Store.
func (s *Store) Blocks(ctx context.Context, name memory.Scope, messages []memory.ID) (map[memory.ID]memory.Block, error) {
	blocks := map[memory.ID]memory.Block{}
	return blocks, s.read(ctx, name, func(t *tx, sc *scope) error {
		return t.each(func(rows Row) error {
			var id memory.ID
			var b memory.Block
			var fold, notes []byte
			err := rows.Scan(&id, &b.Text, &b.Fresh, &fold, &notes)
			if err == nil && notes != nil {
				err = json.Unmarshal(notes, &b.Notes)
			}
			if err == nil && fold != nil {
				err = json.Unmarshal(fold, &b.Fold)
			}
			blocks[id] = b
			return err
		}, `SELECT message, block, fresh, CASE WHEN fresh AND detail -> '$.fold.began' IS NOT NULL THEN detail -> '$.fold' END,
			CASE WHEN instr(block, ?3) > 0 THEN detail -> '$.notes' END
			FROM receipts INDEXED BY receipts_by_message
			WHERE scope = ?1 AND message IN (SELECT value FROM json_each(?2)) AND (block != '' OR fresh) ORDER BY rowid`, sc.id, list(messages), memory.NotesTail)
	})
}

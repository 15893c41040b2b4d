package store

import (
	"cmp"
	"slices"

	"hamr/internal/memory"
)

// merge stores an imported thread that names its parent: another program's record
// of a conversation, any part of which may be stored already. One of facts holds
// that program's saved memories.
func (a *appender) merge(conversation memory.ID, thread memory.Thread) error {
	if thread.Messages[0].Kind == memory.Fact {
		return a.savedFacts(conversation, thread.Messages)
	}
	before, err := a.findNode(`id = ?`, conversation, thread.Parent)
	if err != nil {
		return err
	}
	hushed, known, branched := before.erased && before.role == memory.User, a.lastID, false
	for _, m := range thread.Messages {
		m.Conversation.ID, m.Parent = conversation, before.id
		n, err := a.counterpart(&m, before)
		if err == nil && n.id == 0 {
			n.erased, err = a.erasedTwin(&m)
		}
		switch {
		case err != nil:
			return err
		case n.id != 0 || n.erased:
			if m.Status != memory.Forgotten {
				a.Skipped++
			}
		default:
			if before.id <= known && conversation != known && !branched { // it joins what was there
				newest, err := a.findNode(`kind = 'message' ORDER BY id DESC`, conversation)
				branched = newest.id != before.id || before.status == memory.Abandoned
				if err != nil {
					return err
				}
			}
			if hushed && m.Role == memory.Assistant { // an answer can give its question away
				m.Status = memory.Forgotten
				a.Skipped++
			}
			if n.id, err = a.insert(&m); err != nil {
				return err
			}
		}
		if m.Role == memory.User {
			hushed = n.erased
		}
		if n.id != 0 {
			before = n
			a.cover(n.id)
		}
	}
	if branched {
		return a.followNewest(conversation)
	}
	return nil
}

// node is a message's place in its conversation.
type node struct {
	id, parent memory.ID
	time       int64
	role       memory.Role
	status     memory.Status
	live       bool // it came through the proxy, and so has no key
	erased     bool
}

const selectNodes = `SELECT id, parent, time, role, status, key IS NULL, erased > 0 FROM memories `

func (n *node) scan(rows Row) error {
	return rows.Scan(&n.id, &n.parent, &n.time, &n.role, &n.status, &n.live, &n.erased)
}

// findNode returns the first of a conversation's messages that a condition selects, or else the zero node.
func (a *appender) findNode(condition string, conversation memory.ID, args ...any) (n node, err error) {
	err = a.each(n.scan, selectNodes+`INDEXED BY memories_by_conversation WHERE scope = ? AND conversation = ? AND `+condition+` LIMIT 1`,
		append([]any{a.id, conversation}, args...)...)
	return n, err
}

// counterpart finds m by its key, or among what came through the proxy: in the same place,
// or anywhere if its time or its length rules out chance, since hamr may have joined the
// chat midway. A client may keep a reply in another form than it was sent in.
func (a *appender) counterpart(m *memory.Memory, before node) (n node, err error) {
	err = a.each(n.scan, selectNodes+`WHERE scope = ? AND conversation = ? AND key = ?`, a.id, m.Conversation.ID, m.Key)
	if n.id != 0 || err != nil {
		return n, err
	}
	live, known := a.live[m.Conversation.ID]
	if !known {
		first, err := a.findNode(`key IS NULL AND kind = 'message'`, m.Conversation.ID)
		live, a.live[m.Conversation.ID] = first.id != 0, first.id != 0
		if err != nil {
			return n, err
		}
	}
	if !live {
		return n, nil
	}
	const chanceBytes = 30
	return a.findNode(`key IS NULL AND kind = 'message' AND (
			digest = ?3 AND (parent = ?4 OR (NOT ?5 OR id > ?4) AND (?6 OR abs(time - ?7) <= ?8))
			OR ?9 AND role = 'assistant' AND parent = ?4 AND (erased > 0 OR abs(time - ?7) <= ?8))
		ORDER BY digest = ?3 DESC, parent = ?4 DESC, abs(time - ?7), id`,
		m.Conversation.ID, m.Digest[:], before.id, before.live, len(m.Text) >= chanceBytes, m.Time.UnixMicro(), skew.Microseconds(),
		before.live && m.Role == memory.Assistant)
}

// followNewest revives the branch that ends in a conversation's newest message,
// and abandons the imported ones that it replaced.
func (a *appender) followNewest(conversation memory.ID) error {
	var nodes []node
	err := a.each(func(rows Row) error {
		nodes = append(nodes, node{})
		return nodes[len(nodes)-1].scan(rows)
	}, selectNodes+`INDEXED BY memories_by_conversation WHERE scope = ? AND conversation = ? AND kind = 'message' ORDER BY id`, a.id, conversation)
	if err != nil {
		return err
	}
	tip := slices.MaxFunc(nodes, func(a, b node) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.id, b.id)) })
	chosen, statuses := map[memory.ID]node{}, map[memory.ID]memory.Status{} // chosen is by parent
	for _, n := range slices.Backward(nodes) {
		if n.id == tip.id || chosen[n.id].id != 0 {
			chosen[n.parent], statuses[n.id] = n, memory.Current
		}
	}
	for _, n := range nodes {
		rival := chosen[n.parent]
		// A first message that came through the proxy may only be where hamr joined the chat.
		replaced := rival.id != n.id && rival.role == n.role && !n.live && (n.parent != 0 || !rival.live)
		if replaced || statuses[n.parent] == memory.Abandoned {
			statuses[n.id] = memory.Abandoned
		}
		if status := statuses[n.id]; status != "" && (status == memory.Abandoned) != (n.status == memory.Abandoned) {
			if err := a.setStatus(n.id, status); err != nil {
				return err
			}
		}
	}
	return nil
}

// savedFacts stores each fact once. A forgotten fact is deleted, so a node beside it keeps
// its digest and its key, which unlike the digest is exported.
func (a *appender) savedFacts(conversation memory.ID, facts []memory.Memory) error {
	var asked, held []string
	for _, fact := range facts {
		asked = append(asked, fact.Text)
	}
	err := a.each(onto(&held), `SELECT text FROM memories WHERE scope = ? AND kind = 'fact' AND text IN (SELECT value FROM json_each(?))`, a.id, texts(asked))
	for i := 0; i < len(facts) && err == nil; i++ {
		err = a.savedFact(conversation, facts[i], slices.Contains(held, facts[i].Text))
	}
	return err
}

func (a *appender) savedFact(conversation memory.ID, fact memory.Memory, held bool) error {
	var traced bool
	err := a.each(into(&traced), `SELECT true FROM memories INDEXED BY memories_erased WHERE scope = ?1 AND erased > 0 AND digest = ?2
		UNION ALL SELECT true FROM memories WHERE scope = ?1 AND conversation = ?3 AND key = ?4 LIMIT 1`, a.id, fact.Digest[:], conversation, fact.Key)
	if !traced && err == nil {
		trace := fact
		trace.Kind, trace.Status, trace.Conversation.ID = memory.Message, memory.Forgotten, conversation
		_, err = a.insert(&trace)
	}
	if traced || held || err != nil {
		a.Skipped++
		return err
	}
	fact.Key = ""
	id, err := a.insert(&fact)
	a.cover(id)
	return err
}

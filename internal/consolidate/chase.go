package consolidate

import (
	"slices"
	"time"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// Chase adds the replies to what is forgotten, the later ones that repeat it, and
// its copies on abandoned branches. Shown are the messages whose blocks quoted it.
func (x *Erasure) Chase(shown []memory.ID) {
	touched := x.Touched()
	c := chase{Erasure: x, authors: map[string]bool{"": true}, seen: map[memory.ID]memory.ID{}, since: x.d.Now, suspects: map[memory.ID]bool{}}
	for _, id := range touched {
		c.authors[x.d.Get(id).Author] = true
	}
	c.expose(slices.Concat(touched, shown))
	trace := recall.NewTrace(x.told, x.answered, c.spread)
	for _, e := range x.d.ix.Where(c.mayRepeat) {
		if trace.In(e.Text, e.Role != memory.User && c.exposed(e)) {
			x.whole[e.ID] = true
		}
	}
	for id, spans := range x.parts { // the rest of a message may say it again
		m := x.d.Get(id)
		for _, rest := range lang.Without(lang.Sentences(m.Text), spans) {
			if trace.In(rest.In(m.Text), true) {
				x.parts[id] = append(x.parts[id], rest)
			}
		}
	}
	for _, id := range x.Touched() {
		if x.d.Get(id).Kind == memory.Message {
			x.takeReplies(id)
		}
	}
}

// chase is the search for the messages that repeat what is forgotten.
type chase struct {
	*Erasure
	authors  map[string]bool         // of what is forgotten; outside a shared space, the empty name
	seen     map[memory.ID]memory.ID // by conversation: the message from which a model has seen the words
	since    time.Time               // of the earliest of those
	suspects map[memory.ID]bool      // have one of the words, which the user did not say elsewhere
}

// expose notes that a model has seen the words from these memories on, in their conversations.
func (c *chase) expose(ids []memory.ID) {
	slices.Sort(ids)
	for _, id := range slices.Backward(ids) {
		if e := c.d.Get(id); e != nil && e.Kind != memory.Document {
			c.seen[e.Conversation.ID] = id
			if e.Time.Before(c.since) {
				c.since = e.Time
			}
		}
	}
}

func (c *chase) exposed(e *index.Entry) bool {
	from := c.seen[e.Conversation.ID]
	return from != 0 && e.ID > from
}

// spread says where else a forgotten word is. Unless the user said it there, all that has it becomes a suspect.
func (c *chase) spread(word string) recall.Spread {
	spread, ids := recall.Nowhere, c.d.ix.Having(word)
	for _, id := range ids {
		switch e := c.d.Get(id); {
		case c.whole[id] || c.parts[id] != nil || !e.Recallable() || e.Agent:
		case e.Role == memory.User:
			return recall.Kept
		case !c.exposed(e):
			spread = recall.Replied
		}
	}
	for _, id := range ids {
		c.suspects[id] = true
	}
	return spread
}

// mayRepeat reports whether a memory is a message whose words are to be read for the forgotten ones.
// It runs under the index's lock.
func (c *chase) mayRepeat(e *index.Entry) bool {
	if e.Kind != memory.Message || c.whole[e.ID] || e.Status == memory.Forgotten {
		return false
	}
	if e.Role == memory.User { // what another member typed is theirs
		return e.Status == memory.Abandoned && c.authors[e.Author]
	}
	return c.exposed(e) || c.suspects[e.ID] && !e.Time.Before(c.since)
}

// takeReplies does not look at their words, since an answer can give a message away without any of its own.
func (x *Erasure) takeReplies(id memory.ID) {
	for _, reply := range x.d.ix.Children(id) {
		if reply.Role == memory.Assistant && reply.Status != memory.Forgotten && !x.whole[reply.ID] {
			x.whole[reply.ID] = true
			x.takeReplies(reply.ID)
		}
	}
}

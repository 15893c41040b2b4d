package index

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Place is where a chat request belongs among the stored messages.
type Place struct {
	Conversation memory.Conversation
	Parent       memory.ID // of the first message that is new; or memory.Latest
	New          int       // that message's position in the request
	Textless     bool      // the parent is Forgotten
	Shortened    bool      // the client no longer sends all of the conversation
	// Users are the ids of the user's messages, by position; 0 where unknown.
	Users []memory.ID
	// Statuses are the changes that the turn makes, by accepting its branch.
	Statuses map[memory.ID]memory.Status
	// Replaced has Abandoned for the messages that it is another try at, whether or not that is settled.
	Replaced map[memory.ID]memory.Status
	// Replies are those that its opening message got before, in chats that went no further.
	Replies []memory.Digest
}

// threader places one request. Its digests are of the messages as they were sent.
type threader struct {
	*Index
	*memory.Chat
	digests []memory.Digest
}

// Place finds a request's conversation by the client's id if it sent one, and
// its parent by the longest end of its history that is stored.
func (ix *Index) Place(chat *memory.Chat, digests []memory.Digest) Place {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	t, typed := threader{ix, chat, digests}, chat.Newest()
	p := Place{Conversation: memory.Conversation{Key: chat.Conversation}, Parent: memory.Latest, Statuses: map[memory.ID]memory.Status{}}
	p.Replaced = map[memory.ID]memory.Status{}
	var tip *Entry
	if tip, p.New = t.tip(); tip != nil {
		p.Conversation, p.Parent, p.Textless = tip.Conversation, tip.ID, textless(tip)
		if p.New <= typed || p.New < len(digests) && !chat.Prefill { // else only another reply is asked for
			abandon(tip.children, nil, p.Statuses)
		}
		t.accept(tip, p.Statuses)
		p.Shortened = len(ancestors(tip)) > len(digests)
		abandon(tip.children, nil, p.Replaced)
	} else if roots := ix.roots[chat.Conversation]; typed == 0 && t.editsOpening(roots) {
		p.Parent = 0
		abandon(roots, nil, p.Statuses)
	} else if len(digests) == 1 && chat.Conversation == "" {
		for _, twin := range t.twins(digests[0]) {
			abandon(twin.children, nil, p.Replaced)
			for _, reply := range twin.children {
				p.Replies = append(p.Replies, reply.Digest)
			}
		}
	}
	maps.Copy(p.Replaced, p.Statuses)
	p.Users = t.align(tip, p.New)
	return p
}

// tip returns the last message of the request that is stored, and the position of the first to store.
func (t threader) tip() (*Entry, int) {
	typed := t.Newest()
	parent, matched := t.locate(typed)
	self, length := t.locate(typed + 1)
	// A regeneration or a round of tools resends a message that is stored. An
	// opening message alone could as well start another chat.
	if self != nil && length > matched && (length > 1 || t.Resumed || t.Conversation != "" && self.before == nil && (t.Whole || !continued(self))) {
		return t.follow(self, typed+1, len(t.digests))
	}
	if parent != nil {
		// That a chat once began "Hi" "Hello!" does not make this an edit of it.
		edited := func(c *Entry) bool { return overlap(c.Text, t.Typed()) >= 0.4 }
		greeting := matched <= 2 && parent.before != nil && len(parent.before.Text) < 20 && !textless(parent.before) && t.Conversation == ""
		if greeting && continued(parent) && !slices.ContainsFunc(parent.children, edited) {
			return nil, typed
		}
		return parent, typed
	}
	return t.earlierTip(typed)
}

// earlierTip is tip where the message before the typed one is not stored: the
// client may have changed the last reply, or the last turns were not recorded.
func (t threader) earlierTip(typed int) (*Entry, int) {
	first := typed // of the user's short messages in a row, none of which was answered
	for first > max(0, typed-4) && t.Messages[first-1].Role == memory.User && len(t.Messages[first-1].Text) <= 300 {
		first--
	}
	for end, replies := typed-1, true; end > max(0, typed-8); end-- {
		replies = replies && t.Messages[end].Role == memory.Assistant
		switch e, _ := t.locate(end); {
		case e != nil && replies:
			e, next := t.follow(e, end, typed)
			if own := e.child(t.digests[typed]); own != nil && next == typed {
				return t.follow(own, typed+1, len(t.digests))
			}
			return e, next
		case e != nil && end >= first:
			return e, end
		case e != nil && !continued(e):
			return e, first
		}
	}
	return nil, first
}

// stockBytes is the length under which a reply may be the same in many chats.
const stockBytes = 80

// locate finds the stored message that the history before end ends in: the one
// whose ancestors match it for longest. It returns that length too.
func (t threader) locate(end int) (*Entry, int) {
	if end == 0 {
		return nil, 0
	}
	var found []*Entry
	longest := 0
	for _, last := range slices.Backward(t.byDigest[t.digests[end-1]]) {
		if t.Conversation != "" && last.Conversation.Key != t.Conversation {
			continue
		}
		length, e := 0, last
		for e != nil && length < end && e.Digest == t.digests[end-1-length] {
			length, e = length+1, e.before
		}
		// One stock reply to two different messages is no sign of the same conversation.
		if length == 1 && end > 1 && e != nil && !t.Resumed && !t.sameReply(last, end-1) {
			continue
		}
		if length > longest {
			longest, found = length, nil
		}
		if length == longest {
			found = append(found, last)
		}
	}
	// Of equals, one that waits to be continued is likelier than an edit of one that was.
	if i := slices.IndexFunc(found, func(e *Entry) bool { return !continued(e) }); i >= 0 {
		return found[i], longest
	}
	if len(found) == 1 || len(found) > 1 && t.Conversation != "" {
		return found[0], longest
	}
	return nil, longest
}

// sameReply reports whether the reply at a position is the stored one, though the message
// before it differs: it is too long for chance, or the client has taken something off that message.
func (t threader) sameReply(reply *Entry, at int) bool {
	before := t.Messages[at-1].Text
	return reply.Role == memory.Assistant && (len(t.Messages[at].Text) >= stockBytes || len(before) >= 4 && strings.Contains(reply.before.Text, before))
}

func textless(e *Entry) bool { return e.Status == memory.Forgotten }

// continued reports whether the user has said anything since e that is remembered.
func continued(e *Entry) bool {
	return slices.ContainsFunc(e.children, func(c *Entry) bool { return c.Role == memory.User && !textless(c) || continued(c) })
}

func (e *Entry) child(digest memory.Digest) *Entry {
	if i := slices.IndexFunc(e.children, func(c *Entry) bool { return c.Digest == digest }); i >= 0 {
		return e.children[i]
	}
	return nil
}

// follow goes down from e through the replies from one position of the request
// to another, for as long as they are stored.
func (t threader) follow(e *Entry, from, to int) (*Entry, int) {
	for ; from < to; from++ {
		next := e.child(t.digests[from])
		if next == nil {
			next = replyLike(e, letters(t.Messages[from].Text))
		}
		if i := slices.IndexFunc(e.children, func(c *Entry) bool { return c.Role == memory.Assistant && textless(c) }); next == nil && i >= 0 {
			next = e.children[i] // nothing is left to compare, and it may be that one
		}
		if next == nil {
			break
		}
		e = next
	}
	return e, from
}

// replyLike returns the reply to e that a client sends back in another form: it
// kept less of a stopped one, put a name before it, or joined it to its sequels.
func replyLike(e *Entry, text string) (like *Entry) {
	most := 0
	for _, c := range slices.Backward(e.children) {
		if stored := letters(c.Text); c.Role == memory.Assistant && min(len(stored), len(text)) > most {
			if _, rest, holds := strings.Cut(text, stored); holds || strings.Contains(stored, text) {
				most, like = min(len(stored), len(text)), c
				if sequel := replyLike(c, rest); sequel != nil {
					like = sequel
				}
			}
		}
	}
	return like
}

func letters(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }), "")
}

// editsOpening reports whether a message without history replaces the first of
// its conversation. A client that names conversations need not resend them.
func (t threader) editsOpening(roots []*Entry) bool {
	if len(roots) == 0 {
		return false
	}
	kept := overlap(roots[len(roots)-1].Text, t.Typed())
	return t.Whole && kept >= 0.4 || len(roots) == 1 && !continued(roots[0]) && kept >= 0.75
}

// overlap is the share of the longer text's words that the other has too.
func overlap(a, b string) float64 {
	was, is := slices.Collect(lang.Words(lang.Clip(a, 2000))), slices.Collect(lang.Words(lang.Clip(b, 2000)))
	longer := max(len(was), len(is), 1)
	return float64(len(slices.DeleteFunc(is, func(word string) bool { return !slices.Contains(was, word) }))) / float64(longer)
}

// align returns the ids of the request's user messages before end, the last of
// which is tip or before it.
func (t threader) align(tip *Entry, end int) []memory.ID {
	ids := make([]memory.ID, len(t.digests))
	for i := end - 1; i >= 0 && tip != nil; i-- {
		if t.Messages[i].Role != memory.User {
			continue
		}
		e := nearest(tip, func(e *Entry) bool { return e.Digest == t.digests[i] })
		if e == nil && i+1 < end { // a client may add the time to its newest message only
			e = nearest(tip, func(e *Entry) bool {
				reply := e.child(t.digests[i+1])
				return reply != nil && (textless(e) || t.sameReply(reply, i+1))
			})
		}
		if e != nil {
			ids[i], tip = e.ID, e.before
		}
	}
	return ids
}

// nearest returns the last message of the user's, from e back, that matches. A
// request may lack a few that are stored.
func nearest(e *Entry, matches func(*Entry) bool) *Entry {
	for n := 0; e != nil && n < 4; e = e.before {
		if e.Role == memory.User {
			if matches(e) {
				return e
			}
			n++
		}
	}
	return nil
}

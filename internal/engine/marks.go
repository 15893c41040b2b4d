package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hamr/internal/command/syntax"
	"hamr/internal/index"
	"hamr/internal/memory"
)

// marks are what chat commands must keep: where memory is off, and which questions are
// open. Each is a node without text in one conversation, so the index has them at every
// turn and they go wherever the scope's messages go. Its digest names a subject, and its
// key holds a value, which is ids and never words. A subject's newest mark counts.
type marks struct {
	e      *Engine
	ix     *index.Index
	author string      // in a shared space, each member has their own
	added  [][2]string // subjects and values that are yet to be stored
}

const marksConversation = "hamr:marks"

// The subjects, besides the Ref of each question.
func selectedBy(question syntax.Ref) string { return "selected by " + string(question) }
func switchOf(conversation string) string   { return "switch " + conversation }
func lastIn(conversation string) string     { return "last " + conversation } // the Ref of the answer just given
func after(m *memory.Memory) string {
	return fmt.Sprintf("after %x %d", m.Digest, m.Time.UnixMicro()) // the switch, for chats without an id
}

func (e *Engine) marksOf(ix *index.Index, author string) *marks {
	return &marks{e: e, ix: ix, author: author}
}

func (m *marks) none() bool { return !m.ix.Knows(marksConversation) }

// values returns all that a subject has had, oldest first, and the time of the newest.
func (m *marks) values(subject string) (values []string, at time.Time) {
	for _, node := range m.ix.WithDigest(m.e.digestOf(m.author, marksConversation, subject)) {
		_, value, _ := strings.Cut(node.Key, " ")
		values, at = append(values, value), node.Time
	}
	return values, at
}

func (m *marks) get(subject string) (value string, at time.Time) {
	values, at := m.values(subject)
	if len(values) == 0 {
		return "", at
	}
	return values[len(values)-1], at
}

func (m *marks) set(subject, value string) {
	if old, _ := m.get(subject); old != value {
		m.added = append(m.added, [2]string{subject, value})
	}
}

// threads returns the marks that a turn has set.
func (m *marks) threads(t *Turn) (threads []memory.Thread) {
	for i, mark := range m.added {
		threads = append(threads, memory.Thread{Conversation: memory.Conversation{Key: marksConversation}, Messages: []memory.Memory{{
			Kind: memory.Message, Role: memory.Assistant, Status: memory.Forgotten, Time: t.Receipt.Time,
			Key: fmt.Sprintf("%s.%d %s", t.Receipt.ID, i, mark[1]), Digest: m.e.digestOf(m.author, marksConversation, mark[0]),
		}}})
	}
	return threads
}

// of returns the nodes of the marks on some conversations and their messages, and the facts that were remembered in those.
func (m *marks) of(conversations []string, messages []memory.ID) (nodes map[memory.ID]bool, remembered []memory.ID) {
	if conversations == nil || m.none() {
		return nil, nil
	}
	var subjects []string
	for _, id := range messages {
		subjects = append(subjects, after(&m.ix.Get(id).Memory))
	}
	for _, name := range conversations {
		subjects = append(subjects, switchOf(name), lastIn(name))
		refs, _ := m.values(lastIn(name))
		for _, ref := range refs {
			if fact := m.ix.Get(factIn(syntax.Ref(ref))); fact != nil && fact.Own && len(fact.Sources) == 0 {
				remembered = append(remembered, fact.ID)
			}
		}
	}
	nodes = map[memory.ID]bool{}
	for _, subject := range subjects {
		for _, node := range m.ix.WithDigest(m.e.digestOf(m.author, marksConversation, subject)) {
			nodes[node.ID] = true
		}
	}
	return nodes, remembered
}

func (m *marks) wasOff(subject string) bool {
	values, _ := m.values(subject)
	return slices.Contains(values, syntax.Off)
}

// hidden reports whether a stored message was said while memory was off.
func (m *marks) hidden(node *index.Entry) bool {
	return node != nil && node.Status == memory.Forgotten && m.wasOff(after(&node.Memory))
}

// off reports whether memory is off for a turn. Where its history, its id and
// its stored messages disagree, any one of them is enough.
func (m *marks) off(t *Turn, place index.Place) bool {
	chat := &t.chat
	if t.off || chat.Commands.Off || m.none() {
		return t.off || chat.Commands.Off
	}
	// A switch to on does not reach back to a turn that is under way.
	if state, at := m.get(switchOf(chat.Conversation)); state == syntax.Off || state == syntax.On && at.After(t.Receipt.Time) {
		return true
	}
	ids, typed := m.ix.History(chat, t.history, place).IDs, chat.Newest()
	if m.hidden(m.ix.Get(ids[typed])) { // a regeneration
		return true
	}
	const telling = 40 // bytes, from which a message is known without its neighbours
	for i := typed - 1; i >= chat.Commands.On; i-- {
		if node := m.ix.Get(ids[i]); node != nil {
			if state, _ := m.get(after(&node.Memory)); state != "" || node.Status != memory.Forgotten {
				return state == syntax.Off
			}
		} else if len(chat.Messages[i].Text) >= telling && slices.ContainsFunc(m.ix.WithDigest(t.history[i]), m.hidden) {
			return true
		}
	}
	return false
}

// switchOff makes a turn one that gets nothing from memory, and leaves only digests.
func (t *Turn) switchOff() {
	const why = `memory is off in this conversation, until "hamr: on"`
	t.off, t.chat.Unrecorded, t.Receipt.Unstored = true, true, why
	if t.Receipt.Skipped == "" && t.Receipt.Block == "" {
		t.skipped(skipOff, why)
	}
	if t.Receipt.Outcome.Stores() {
		t.Receipt.Outcome = memory.Forwarded
	}
}

// saidOff marks the new messages of a turn while memory is off.
func (m *marks) saidOff(messages []memory.Memory) {
	for _, message := range messages {
		m.set(after(&message), syntax.Off)
	}
}

// eraseOff has all in a history that was said while off count as erased. Once the client
// has dropped some of that, the replies that repeated it are all that is left to compare.
func (m *marks) eraseOff(chat *memory.Chat, history index.History) {
	none := m.none()
	dropped := !none && slices.ContainsFunc(history.Earlier, func(id memory.ID) bool { return m.hidden(m.ix.Get(id)) })
	for i, said := range chat.Messages {
		if none && !said.Off {
			continue
		}
		node := m.ix.Get(history.IDs[i])
		if node == nil && said.Off || node != nil && node.Status == memory.Forgotten && (said.Off || dropped || m.hidden(node)) {
			history.Erased[i] = true
		}
	}
}

// outOfSight reports whether the model may see something said while off, which the request does not hold.
func (m *marks) outOfSight(chat *memory.Chat) bool {
	return chat.Stateful && m.wasOff(switchOf(chat.Conversation))
}

// tracked reports whether hamr keeps a chat's last answer itself. For a
// message without history or id, that is the last one to any such message.
func tracked(chat *memory.Chat) bool { return chat.Conversation != "" || chat.Commands.Lone }

// moveOn closes the question that came before a message, and notes the Ref of any answer to it.
func (m *marks) moveOn(chat *memory.Chat, next syntax.Ref) {
	open := []string{chat.Commands.Last}
	if tracked(chat) {
		last, _ := m.get(lastIn(chat.Conversation))
		open = slices.Compact(append(open, last))
		m.set(lastIn(chat.Conversation), string(next))
	}
	for _, ref := range open {
		m.set(ref, "")
	}
}

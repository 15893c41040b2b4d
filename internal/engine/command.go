package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"hamr/internal/command/syntax"
	"hamr/internal/index"
	"hamr/internal/memory"
)

// Command is a chat request whose newest message is for hamr, and is not stored.
type Command struct {
	e       *Engine
	t       *Turn
	marks   *marks
	place   index.Place
	earlier []*index.Entry // the stored messages of its history
}

// Command finds a request's conversation. Done must follow, unless the message is left to the model after all.
func (e *Engine) Command(ctx context.Context, scope memory.Scope, chat memory.Chat) (_ *Command, err error) {
	defer contain(&err)
	if err := e.Down(); err != nil {
		return nil, err
	}
	ctx, cancel := e.patient(ctx, loadPatience)
	defer cancel()
	t := e.turnOf(ctx, scope, chat)
	ix, place, history, err := e.survey(ctx, t)
	if err != nil {
		return nil, err
	}
	c := &Command{e: e, t: t, marks: e.marksOf(ix, t.Receipt.Author), place: place}
	for _, id := range history.IDs[:chat.Newest()] {
		if m := ix.Get(id); m != nil {
			c.earlier = append(c.earlier, m)
		}
	}
	return c, nil
}

// Done stores what the command has changed about its conversation, given the Ref of its answer.
func (c *Command) Done(ctx context.Context, ref syntax.Ref) error {
	c.marks.moveOn(&c.t.chat, ref)
	if len(c.marks.added) == 0 || c.t.chat.ReadOnly {
		return nil
	}
	_, err := c.e.store.Append(ctx, c.t.scope, memory.Batch{Threads: c.marks.threads(c.t)})
	return err
}

// Off reports whether memory is off in the conversation.
func (c *Command) Off() bool { return c.marks.off(c.t, c.place) }

// Switch turns memory off or on in the conversation.
func (c *Command) Switch(state string) {
	if id := c.t.chat.Conversation; id != "" {
		c.marks.set(switchOf(id), state)
	}
	if len(c.earlier) > 0 {
		c.marks.set(after(&c.earlier[len(c.earlier)-1].Memory), state)
	}
}

// Last returns the Ref of hamr's answer, if one came just before this message.
func (c *Command) Last() syntax.Ref {
	chat := &c.t.chat
	if chat.Commands.Last != "" || !tracked(chat) {
		return syntax.Ref(chat.Commands.Last)
	}
	last, _ := c.marks.get(lastIn(chat.Conversation))
	return syntax.Ref(last)
}

// messages returns the nodes of the conversation, first stored first.
func (c *Command) messages() []*index.Entry {
	key, id := c.t.chat.Conversation, c.place.Conversation.ID
	if len(c.earlier) > 0 {
		id = cmp.Or(id, c.earlier[len(c.earlier)-1].Conversation.ID)
	} else if key == "" {
		return nil
	}
	return c.marks.ix.Where(func(m *index.Entry) bool {
		return m.Kind == memory.Message && (m.Conversation.ID == id || key != "" && m.Conversation.Key == key)
	})
}

// Said returns the ids of the user's messages that lead up to this one, forgotten ones too.
func (c *Command) Said() (ids []memory.ID) {
	messages := c.earlier
	if !slices.ContainsFunc(messages, func(m *index.Entry) bool { return m.Role == memory.User }) {
		messages = c.messages()
	}
	for _, m := range messages {
		if m.Role == memory.User {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// Name returns the conversation's id as sources give it; none if the client sends none, and nothing of it is stored.
func (c *Command) Name() string {
	if c.t.chat.Conversation != "" || len(c.earlier) == 0 {
		return c.t.chat.Conversation
	}
	return nameOf(c.earlier[len(c.earlier)-1].Conversation)
}

// Set reports whether the history shows that a note was set in this chat.
func (c *Command) Set(note memory.ID) bool {
	return slices.Contains(c.t.chat.Commands.Refs, string(syntax.NewRef(syntax.Note, note.String())))
}

func (c *Command) ownNotes(ctx context.Context) ([]chatNote, error) {
	return c.e.notesOf(ctx, c.t, []string{c.Name()}, nil)
}

// Notes returns the conversation's, and then those of the whole scope that they do not hide.
func (c *Command) Notes(ctx context.Context) (notes []memory.Note, err error) {
	own, err := c.ownNotes(ctx)
	hidden := map[string]bool{}
	for _, n := range own {
		notes, hidden[n.Name()] = append(notes, n.Note), true
	}
	slices.SortFunc(notes, func(a, b memory.Note) int { return cmp.Compare(a.Name(), b.Name()) })
	err = cmp.Or(err, c.e.EachNote(ctx, c.t.scope, memory.NoteFilter{Limit: 1000}, func(n memory.Note) error {
		if !hidden[n.Name()] {
			notes = append(notes, n)
		}
		return nil
	}))
	return notes, err
}

// Whole selects the conversation, with its notes, its rules and the facts that were remembered in it,
// save for what another selection spares.
func (c *Command) Whole(ctx context.Context, like Selection) (Selection, error) {
	var ids []memory.ID
	for _, m := range c.messages() {
		ids = append(ids, m.ID)
	}
	refs := c.t.chat.Commands.Refs
	if id := c.t.chat.Conversation; id != "" {
		more, _ := c.marks.values(lastIn(id))
		refs = append(more, refs...)
	}
	for _, ref := range refs {
		ids = append(ids, factIn(syntax.Ref(ref)))
	}
	s := c.Existing(ids...)
	notes, err := c.ownNotes(ctx)
	for _, n := range notes {
		if (n.Chat || !like.SparesNotes) && (n.Conversation == c.Name() || c.t.chat.Conversation == "") { // a copy of a chat leaves the original's alone
			s.IDs = append(s.IDs, n.ID)
		}
	}
	rules, failed := c.Rules(ctx)
	for _, r := range rules {
		if (like.Spares == nil || !like.Spares(r)) && r.Conversation != "" && (r.Conversation == c.Name() || c.t.chat.Conversation == "") {
			s.IDs = append(s.IDs, r.ID)
		}
	}
	return s, cmp.Or(err, failed)
}

func factIn(ref syntax.Ref) memory.ID { return idIn(ref, syntax.Fact) }

func idIn(ref syntax.Ref, kind string) (id memory.ID) {
	if text, is := ref.Of(kind); is {
		id, _ = memory.ParseID(text) // else it is none
	}
	return id
}

// Previous selects what the user said last: in this conversation or, if the client does not tell which that is, in any.
func (c *Command) Previous() Selection {
	chat, said := &c.t.chat, c.Said()
	switch fact, kept := factIn(c.Last()), cmp.Or(idIn(c.Last(), syntax.Note), idIn(c.Last(), syntax.Rule)); {
	case fact != 0:
		return c.Existing(fact)
	case kept != 0:
		return Selection{IDs: []memory.ID{kept}}
	case chat.Commands.Lone && chat.Conversation == "":
		for _, m := range c.marks.ix.Where(func(m *index.Entry) bool {
			return m.Kind == memory.Message && m.Role == memory.User && m.Author == c.t.Receipt.Author
		}) {
			said = append(said[:0], m.ID)
		}
	}
	return c.Existing(said[max(0, len(said)-1):]...)
}

// Existing selects those of some memories that there are.
func (c *Command) Existing(ids ...memory.ID) (s Selection) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if m := c.marks.ix.Get(id); m != nil && m.Status != memory.Forgotten {
			s.IDs = append(s.IDs, id)
		}
	}
	return s
}

// Hide keeps those messages of the history that hamr has not seen from ever being stored.
func (c *Command) Hide(ctx context.Context) error {
	hidden := *c.t
	hidden.chat.Unrecorded = true
	return c.e.backfill(ctx, &hidden)
}

// Question is a preview of forgetting that waits for a yes.
type Question struct {
	Selection
	Whole bool // it is of the conversation
	Time  time.Time
	shown string
}

// Ask keeps a preview until the next message, and returns the Ref for its answer.
func (c *Command) Ask(f Forgotten, whole bool) syntax.Ref {
	var fields []string
	for _, id := range f.Selected.IDs {
		fields = append(fields, id.String())
	}
	for _, part := range f.Selected.Parts {
		fields = append(fields, part.String())
	}
	ref := syntax.NewRef(syntax.Question, c.t.Receipt.ID[:10])
	c.marks.set(string(ref), fmt.Sprint(fingerprint(f), " ", whole))
	for some := range slices.Chunk(fields, 200) { // an export takes only short keys
		c.marks.set(selectedBy(ref), strings.Join(some, " "))
	}
	return ref
}

// Question returns the one that hamr asked just before this message, if that is still open.
func (c *Command) Question() (q Question, open bool) {
	value, at := c.marks.get(string(c.Last()))
	shown, whole, open := strings.Cut(value, " ")
	selected, _ := c.marks.values(selectedBy(c.Last()))
	q = Question{Whole: whole == "true", Time: at, shown: shown}
	for field := range strings.FieldsSeq(strings.Join(selected, " ")) {
		open = open && q.Add(field) == nil
	}
	return q, open
}

// Showed reports whether a preview is still the one that the question was about.
func (q Question) Showed(f Forgotten) bool { return q.shown == fingerprint(f) }

// fingerprint leaves out what is made from messages, which may be made at any moment.
func fingerprint(f Forgotten) string {
	var all []string
	for _, m := range f.Memories {
		if m.Searchable() || m.Kind.Kept() {
			all = append(all, fmt.Sprint(m.ID, len(m.Text)))
		}
	}
	slices.Sort(all)
	sum := sha256.Sum256([]byte(strings.Join(all, ",")))
	return fmt.Sprintf("%x", sum[:8])
}

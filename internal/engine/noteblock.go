package engine

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"hamr/internal/command/syntax"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// What follows a note's name in a block, in the place of " = " and its value.
const (
	noteGone    = " is no longer set"
	noteTooLong = " is too long to show"
)

var (
	// awkward text could end its line, or be a chat template's token.
	awkward  = regexp.MustCompile(`^$|^[\s"]|\s$|[\p{Cc}\p{Zl}\p{Zp}]|<[|｜/<]|<\w+[|｜>_:▁]|\[/?[A-Zg][A-Z_]{3,}\]`)
	escaper  = strings.NewReplacer("<", `\u003c`, "[", `\u005b`)
	noteLine = regexp.MustCompile(`^- ("(?:[^"\\]|\\.)*"|[^=]*?)( = .*|` + noteGone + `|` + noteTooLong + `)$`)
)

func verbatim(text string) string {
	if awkward.MatchString(text) {
		return escaper.Replace(strconv.Quote(text))
	}
	return text
}

func labelOf(n *memory.Note) string {
	if name := n.Name(); !strings.Contains(name, "=") {
		return verbatim(name)
	}
	return escaper.Replace(strconv.Quote(n.Name()))
}

func statement(n *memory.Note) string { return " = " + verbatim(n.Value) }

// noteLines returns a block's lines about notes, each as a label and what it says of that.
func noteLines(block string) (lines [][2]string) {
	_, section, _ := strings.Cut("\n"+block, "\n"+memory.NotesHeading+"\n")
	if section == "" {
		_, section, _ = strings.Cut("\n"+block, "\n"+memory.SharedNotesHeading+"\n")
	}
	for line := range strings.SplitSeq(section, "\n") {
		if found := noteLine.FindStringSubmatch(line); found != nil {
			lines = append(lines, [2]string{found[1], found[2]})
		}
	}
	return lines
}

// lastSaid returns what some blocks, read in their order, leave the model with for each label.
func lastSaid(blocks map[int]string, more ...string) map[string]string {
	var texts []string
	for _, position := range slices.Sorted(maps.Keys(blocks)) {
		texts = append(texts, blocks[position])
	}
	said := map[string]string{}
	for _, text := range append(texts, more...) {
		for _, line := range noteLines(text) {
			said[line[0]] = line[1]
		}
	}
	return said
}

// chatNote is a note that bears on a chat.
type chatNote struct {
	memory.Note
	label      string
	own, named bool // it is the conversation's; the message names it
}

// notesOf returns a chat's own notes, and the scope's whose keys begin with one of the words, the last
// written first. A note that the chat has set is its own. Of two with one name, the nearer hides the other.
func (e *Engine) notesOf(ctx context.Context, t *Turn, conversations, words []string) (notes []chatNote, err error) {
	var set []memory.ID
	for _, ref := range t.chat.Commands.Refs {
		set = append(set, idIn(syntax.Ref(ref), syntax.Note))
	}
	found, err := e.store.NotesFor(ctx, t.scope, conversations, words, set, e.Now())
	distance := func(n memory.Note) int {
		return slices.Index([]bool{n.Conversation != "" && slices.Contains(conversations, n.Conversation), slices.Contains(set, n.ID), true}, true)
	}
	nearest := map[string]memory.Note{}
	for _, n := range found {
		if rival, met := nearest[n.Name()]; !met || distance(n) < distance(rival) {
			nearest[n.Name()] = n
		}
	}
	for _, n := range found {
		if nearest[n.Name()].ID == n.ID {
			notes = append(notes, chatNote{Note: n, label: labelOf(&n), own: distance(n) < 2})
		}
	}
	return notes, err
}

// noteReach is the bytes of a message or a reply in which names are looked for.
const noteReach = 32 << 10

func firstWord(key string) string { return append(memory.NoteWords(key), "")[0] }

// findNotes reads the notes that the turn may be given, and those that its blocks speak of.
func (f *filler) findNotes(ctx context.Context, patience time.Duration) (err error) {
	ctx, cancel := f.patient(ctx, patience)
	defer cancel()
	typed := strings.ToLower(lang.Clip(f.chat.Typed(), noteReach))
	words := memory.NoteWords(typed)
	spaced := " " + strings.Join(words, " ") + " "
	said := lastSaid(f.blocks, f.own)
	for label := range said {
		if name, err := strconv.Unquote(label); err == nil && label[0] == '"' {
			label = name
		}
		_, key := memory.SplitNoteName(label)
		words = append(words, firstWord(key))
	}
	for _, n := range f.asked.Misstated {
		words = append(words, firstWord(n.Key))
	}
	f.notes, err = f.notesOf(ctx, f.Turn, []string{f.conversation()}, slices.Compact(slices.Sorted(slices.Values(words))))
	for i, n := range f.notes {
		key := memory.NoteWords(n.Key)
		if !memory.Everyday(key) { // else it is named with its namespace, or in quotation marks
			f.notes[i].named = strings.Contains(spaced, " "+strings.Join(key, " ")+" ")
			continue
		}
		f.notes[i].named = slices.ContainsFunc([]string{n.Namespace + "/" + n.Key, "`" + n.Key + "`", `"` + n.Key + `"`},
			func(form string) bool { return strings.Contains(typed, strings.ToLower(form)) })
	}
	f.bearing = map[memory.ID]string{}
	for _, n := range f.notes {
		if n.own || n.named || said[n.label] != "" || f.misstated(n) {
			f.bearing[n.ID] = n.Value
		}
	}
	return err
}

func (f *filler) misstated(n chatNote) bool { return slices.Contains(f.asked.Last.Notes, n.ID) }

// nameOf returns a conversation's id, as sources give it.
func nameOf(c memory.Conversation) string {
	if c.Key != "" {
		return c.Key
	}
	return c.ID.String()
}

// noteSection is the part of a block that has notes.
type noteSection struct {
	text        string
	shown       []memory.ShownNote
	uncorrected bool // there was no room to say that a value in sight is stale
}

// tokens counts the blank line before it too.
func (s *noteSection) tokens() int {
	if s.text == "" {
		return 0
	}
	return lang.Tokens("\n\n" + s.text)
}

// packNotes says, within a budget of tokens, what the model has not been told: first what has
// changed, then what the last reply misstated or the message names, then the conversation's other notes.
func (f *filler) packNotes(said map[string]string, budget int) (s noteSection) {
	heading := memory.NotesHeading
	if f.scope.Shared() {
		heading = memory.SharedNotesHeading
	}
	add := func(label, says string, shown memory.ShownNote) bool {
		text := s.text + "\n- " + label + says
		if len(text) > 16*budget || lang.Tokens("\n\n"+heading+text) > budget {
			return false
		}
		s.text, s.shown, said[label] = text, append(s.shown, shown), says
		return true
	}
	tell := func(n chatNote, reason string) bool {
		shown := memory.ShownNote{Note: n.ID.String(), Reason: reason}
		return said[n.label] == statement(&n.Note) || add(n.label, statement(&n.Note), shown) ||
			reason != "conversation" && (said[n.label] == noteTooLong || add(n.label, noteTooLong, shown))
	}
	for _, label := range slices.Sorted(maps.Keys(said)) {
		if i := slices.IndexFunc(f.notes, func(n chatNote) bool { return n.label == label }); i >= 0 {
			s.uncorrected = !tell(f.notes[i], "changed") || s.uncorrected
		} else if said[label] != noteGone && !add(label, noteGone, memory.ShownNote{Reason: "deleted"}) {
			s.uncorrected = true
		}
	}
	for _, n := range f.notes {
		if told := slices.ContainsFunc(s.shown, func(shown memory.ShownNote) bool { return shown.Note == n.ID.String() }); f.misstated(n) && !told && !f.again {
			was := said[n.label]
			delete(said, n.label)
			if !tell(n, "misstated") {
				said[n.label] = was
			}
		}
	}
	for _, n := range f.notes {
		if n.named {
			tell(n, "named")
		}
	}
	// More than a share would push the earlier blocks out at every turn, and leave nothing for memories.
	share := min(f.Config.Recall.Budget*3/4, f.room().Quarter/2)
	if f.chat.Room.Window > 0 {
		share = min(share, f.chat.Room.Quarter/2)
	}
	for _, n := range f.notes {
		if !n.own || len(n.Value) > 16*share {
			continue
		}
		if size := lang.Tokens("\n- " + n.label + statement(&n.Note)); size <= share {
			share -= size
			tell(n, "conversation")
		}
	}
	if s.text != "" {
		s.text = heading + s.text
	}
	return s
}

// explain records the notes in a receipt.
func (s *noteSection) explain(receipt *memory.Receipt) {
	receipt.Notes = s.shown
	for _, shown := range s.shown {
		if id, err := memory.ParseID(shown.Note); err == nil {
			receipt.Quoted = append(receipt.Quoted, id)
		}
	}
}

package memory

// BlockHeading opens every block. Small models imitate tags, and ignore instructions, so a block has neither.
const BlockHeading = "What you remember about the user from earlier conversations:"

// StoryHeading takes its place in a story.
const StoryHeading = "What has happened in the story so far:"

// RecapHeading opens the block that stands in for folded turns.
const RecapHeading = "What you remember of the earlier part of this conversation:"

// NotesHeading opens the part of a block that has notes, which is its last.
const NotesHeading = "The user's " + NotesTail

// SharedNotesHeading takes its place in a shared space.
const SharedNotesHeading = "The shared space's " + NotesTail

// NotesTail ends both.
const NotesTail = "notes, with their exact values as of now:"

// The headings of what rules and hooks add to a block. No reply would have them by chance.
const (
	GoalHeading     = "The standing goal of this conversation:"
	ContextHeading  = "Background for your reply, not from the user:"
	FeedbackHeading = "Feedback on your last reply, not from the user:"
)

// SteeringHeadings are those three.
var SteeringHeadings = []string{GoalHeading, ContextHeading, FeedbackHeading}

// Chat is what memory needs of a chat request, in any dialect.
type Chat struct {
	Model        string
	Conversation string // the client's own id, if it sent one
	// Whole is set if the client always sends a conversation from its start.
	Whole  bool
	System string // all system prompts
	// Messages are the user's and the assistant's that have words of their own.
	// At least one is the user's.
	Messages []Said
	// History is the estimated tokens of all messages but the system prompts, with tools' calls and results.
	History int
	// Resumed is set when the user's newest message is being answered already:
	// tool calls or the start of a reply follow it.
	Resumed bool
	// Prefill is set if the reply is to continue the last message.
	Prefill bool
	// Unrecorded chats leave only digests, by which their words are kept out of memory later too.
	Unrecorded bool
	// ReadOnly ones are Unrecorded, and leave nothing but their receipt.
	ReadOnly bool
	// WarmUp is set if the request allows no reply. It leaves nothing.
	WarmUp bool
	// Task reports whether a text of the user's would be a side task, as the newest message.
	Task func(text string) bool
	// Withheld says why the model gets no memory, if it does not.
	Withheld string
	Room     Room
	// Stateful is set if the model sees earlier turns that the request does not spell out.
	Stateful bool
	Commands Commands
}

// Mode is how much memory a client wants for a chat.
type Mode string

// The modes.
const (
	ModeOn   Mode = "on"
	ModeRead Mode = "read" // it recalls, and stores nothing
	ModeOff  Mode = "off"
)

// Commands is what a chat's history said in the commands and answers that were taken out of it.
type Commands struct {
	Off bool // the last switch among them was to off
	On  int  // else the position of the first message after it; 0 if there was none
	// Refs are those of hamr's answers, and Last that of the one just before the newest message.
	Refs []string
	Last string
	Lone bool // the newest message came without any history
}

// Room is what the model's window leaves for blocks, in estimated tokens.
type Room struct {
	Window  int // in the model's own tokens; 0 if unknown
	Free    int // after the prompt and the reply
	Quarter int // of the window
	// Span is what history and blocks can probably take together, where Free is
	// what is surely left. It is 0 if the chat must not be folded.
	Span int
	// Trimmed is how many of the first messages the upstream will drop.
	Trimmed int
}

// Said is a message as a request carries it.
type Said struct {
	Role Role
	Text string
	// Ahead is the part of Chat.History that goes if the chat is folded so as to
	// begin with this message; 0 if it cannot begin here.
	Ahead int
	// Off is set if the history shows that it was said while memory was off.
	Off bool
}

// Newest returns the position of the user's newest message.
func (c *Chat) Newest() int {
	i := len(c.Messages) - 1
	for c.Messages[i].Role != User {
		i--
	}
	return i
}

// Typed returns the text of the user's newest message.
func (c *Chat) Typed() string { return c.Messages[c.Newest()].Text }

package memory

// BlockHeading opens every block. Small models imitate tags, and ignore instructions, so a block has neither.
const BlockHeading = "What you remember about the user from earlier conversations:"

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
	// Resumed is set when the user's newest message is being answered already:
	// tool calls or the start of a reply follow it.
	Resumed bool
	// Prefill is set if the reply is to continue the last message.
	Prefill bool
	// Unrecorded chats get memory, and leave none.
	Unrecorded bool
	// Withheld says why the model gets no memory, if it does not.
	Withheld string
	Room     Room
}

// Room is what the model's window leaves for blocks, in estimated tokens.
type Room struct {
	Known   bool
	Free    int // after the prompt and the reply
	Quarter int // of the window
	// Trimmed is how many of the first messages the upstream will drop.
	Trimmed int
}

// Said is a message as a request carries it.
type Said struct {
	Role Role
	Text string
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

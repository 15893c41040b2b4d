package memory

// Chat is what memory needs of a chat request, in any dialect.
type Chat struct {
	Model        string
	Conversation string // the client's own id, if it sent one
	// Messages are the user's and the assistant's that have text, without
	// reasoning. At least one is the user's.
	Messages []Said
	// Resumed is set when the user's newest message is being answered already:
	// tool calls or the start of a reply follow it.
	Resumed bool
	// Unrecorded chats get memory, and leave none.
	Unrecorded bool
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

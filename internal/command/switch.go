package command

import (
	"hamr/internal/command/syntax"
	"hamr/internal/memory"
)

const byHeader = "the header `X-Hamr-Memory: off`, or name the conversation in `X-Hamr-Conversation`"

// untraceable reports whether the next message will have nothing to tie it to this one.
func (c *call) untraceable() bool { return c.Historyless && c.Chat.Conversation == "" }

func off(c *call) (answer, error) {
	if c.untraceable() {
		return say("Memory is still on. This client sends neither a history nor an id, so hamr cannot tell which messages "+
			"belong to this conversation. Use an interactive chat, or have the client send %s.", byHeader), nil
	}
	c.conversation.Switch(syntax.Off)
	a := say("%s: nothing is recalled, and what you say is never stored. Say `hamr: on` to end that.", syntax.NowOff)
	if c.Chat.Commands.Lone && c.Chat.Conversation == "" {
		a = a.add("That holds only if your client sends this chat's history with each message, as chat apps do. " +
			"If it does not, hamr cannot tell the conversation and memory stays on: have it send " + byHeader + ".")
	}
	if syntax.Words(c.Command.Rest) != "" {
		a = a.add("The rest of your message did not go to the model; send it again.")
	}
	return a, nil
}

func on(c *call) (answer, error) {
	a := say("Memory was on already.")
	if c.conversation.Off() {
		c.conversation.Switch(syntax.On)
		a = say("%s. What was said while it was off is not stored, and never will be.", syntax.OnAgain)
		if c.Chat.Stateful {
			a = a.add("The model still sees it, where hamr cannot. So from now on only your messages are stored here, and no replies.")
		}
	}
	switch {
	case c.Mode != memory.ModeOn:
		a = a.add("But this client sends X-Hamr-Memory: " + string(c.Mode) + ", which no command overrides, so nothing is stored.")
	case c.Chat.Unrecorded:
		a = a.add("But this chat is temporary, so nothing is stored.")
	}
	return a, nil
}

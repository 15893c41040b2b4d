// Package command carries out what a person tells hamr in a chat, such as "hamr: forget that",
// and words the answers. Package syntax recognises such a message; [Run] finds its command
// in the table in command.go, checks that the caller may, and calls it. Each family of commands has a file.
package command

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"hamr/internal/access"
	"hamr/internal/command/syntax"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

// Request is a chat request whose newest message may be for hamr.
type Request struct {
	Scope  memory.Scope
	Caller access.Identity
	Chat   memory.Chat
	// Command is nil unless the message is one, as far as the request shows.
	Command *syntax.Command
	// Historyless is set if the client will not send this message again with the next.
	Historyless bool
	Mode        memory.Mode
	Barred      error  // why the request may reach no memory, if it may not
	Inspector   string // its address for the scope
}

// effect is what a command does to memory, from the least to the most.
type effect int

const (
	nothing effect = iota
	switches
	reads
	erases
	stores
)

type command struct {
	names  []string
	help   []string // pairs of a form and what it does
	effect effect
	run    func(*call) (answer, error)
}

func commands() []command {
	return []command{
		{[]string{"remember"}, []string{"remember TEXT", "stores a fact in your words"}, stores, remember},
		{[]string{"forget"}, []string{
			"forget WORDS", "shows what has them, and asks before it erases",
			"forget that", "does so for your last message",
			"forget this chat", "does so for this conversation",
		}, erases, forget},
		{[]string{syntax.Yes, syntax.No, syntax.Unsure}, nil, erases, confirm},
		{[]string{"set"}, []string{"set KEY VALUE", "keeps an exact value, which the model is told when it changes"}, stores, setNote},
		{[]string{"get"}, []string{"get KEY", "shows that note"}, reads, getNote},
		{[]string{"list", "notes"}, []string{"list", "shows all notes, or those that start with a word that you add"}, reads, listNotes},
		{[]string{"delete", "unset"}, []string{"delete KEY", "removes a note"}, erases, deleteNote},
		{[]string{"goal"}, []string{"goal TEXT", "keeps a goal before the model in this conversation"}, stores, setRule},
		{[]string{"ban"}, []string{"ban PHRASE", "keeps a phrase out of its replies"}, stores, setRule},
		{[]string{"pattern"}, []string{"pattern REGEXP", "does so for a regular expression"}, stores, setRule},
		{[]string{"grounding", "ground"}, []string{"grounding KEY", "corrects a reply that misstates the notes that start so, or * for all"}, stores, setRule},
		{[]string{everywhere}, []string{"everywhere ban PHRASE", "sets that rule, or one of another kind, for every chat"}, stores, setRule},
		{[]string{"rules"}, []string{"rules", "shows the rules that hold here"}, reads, listRules},
		{[]string{"drop", "unban"}, []string{"drop WORDS", "removes the rule that has them"}, erases, dropRule},
		{[]string{"why"}, []string{"why", "tells what the model was reminded of for its last reply, and how that kept to the rules"}, reads, why},
		{[]string{syntax.Off}, []string{"off", "stops recalling and storing in this conversation"}, switches, off},
		{[]string{syntax.On}, []string{"on", "starts again"}, switches, on},
		{[]string{"help"}, []string{"help", "shows this list"}, nothing, help},
	}
}

// call is one command being carried out.
type call struct {
	Request
	ctx          context.Context
	engine       *engine.Engine
	conversation *engine.Command // nil if memory cannot be reached
}

// narrowest returns the items that pass the first test that any does.
func narrowest[T any](items []T, tests ...func(T) bool) []T {
	for _, fits := range tests {
		if found := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !fits(item) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// Run carries out a request's newest message and returns the answer, unless the message is for the model.
func Run(ctx context.Context, e *engine.Engine, r Request) (text string, ours bool) {
	// A client that leaves must not leave a command half done.
	c := &call{Request: r, ctx: context.WithoutCancel(ctx), engine: e}
	if r.Command == nil && !c.answersUnseenQuestion() {
		return "", false
	}
	a, err := c.run()
	if c.conversation != nil {
		err = cmp.Or(err, c.conversation.Done(c.ctx, a.ref))
	}
	if errors.Is(err, memory.ErrForbidden) {
		a = say("Nothing was done: %s.", syntax.Quote(strings.TrimPrefix(err.Error(), memory.ErrForbidden.Error()+": ")))
	} else if err != nil {
		e.Log.Warn("a chat command failed", "err", err)
		a = say("That did not work: %s. Try again.", syntax.Quote(err.Error()))
	}
	return a.String(), true
}

// answersUnseenQuestion reports whether the message is a bare yes or no to hamr, from a client that sends no history.
func (c *call) answersUnseenQuestion() bool {
	verdict, is := syntax.Verdict(c.Chat.Typed())
	if !is || !c.Chat.Commands.Lone || c.Barred != nil || c.open() != nil {
		return false
	}
	q, open := c.conversation.Question()
	c.Command = &verdict
	return open && !c.stale(q)
}

func (c *call) open() (err error) {
	if c.conversation == nil {
		c.conversation, err = c.engine.Command(c.ctx, c.Scope, c.Chat)
	}
	return err
}

func (c *call) run() (answer, error) {
	all := commands()
	i := slices.IndexFunc(all, func(known command) bool { return slices.Contains(known.names, c.Command.Name) })
	if i < 0 {
		i = len(all) - 1 // help
	}
	var err error
	if c.Barred == nil {
		err = c.open()
	}
	if all[i].effect == nothing {
		return all[i].run(c)
	}
	if err != nil {
		return answer{}, err
	}
	if why := c.refusal(all[i].effect); why != "" {
		return say("Nothing was done, because %s.", why), nil
	}
	return all[i].run(c)
}

// refusal says why a command may not do what it would.
func (c *call) refusal(does effect) string {
	switch {
	case c.Barred != nil:
		return "this chat gets no memory: " + c.Barred.Error()
	case c.Caller.ReadOnly != "" && does != reads:
		return c.Caller.ReadOnly
	case c.Mode == memory.ModeOff && does >= reads, c.Mode == memory.ModeRead && does >= erases:
		return "this client sends X-Hamr-Memory: " + string(c.Mode)
	case does == stores && c.Chat.Unrecorded:
		return "a temporary chat stores nothing; say it in an ordinary one"
	case does == stores && c.conversation.Off():
		return "memory is off in this conversation; say `hamr: on` first"
	case does == stores:
		if refusal := c.Caller.Admit(c.ctx, access.Stores, len(c.Command.Rest)); refusal != nil {
			return refusal.Message
		}
	}
	return ""
}

const deleting = "Deleting a chat in your client never reaches hamr"

func help(c *call) (answer, error) {
	var list []string
	for _, known := range commands() {
		for pair := range slices.Chunk(known.help, 2) {
			list = append(list, "`hamr: "+pair[0]+"` "+pair[1])
		}
	}
	line := "These commands go to hamr, your memory, and the model never sees them:"
	if c.Command.Name != "help" && c.Command.Name+c.Command.Rest != "" {
		line = "That is not a command, and nothing was done. " + line
	}
	return answer{}.add(line, list...).add(deleting + ": say `hamr: forget this chat` first. See and edit all that it knows at " + c.Inspector), nil
}

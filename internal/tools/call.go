package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"hamr/internal/engine"
	"hamr/internal/mcp"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// call is one use of a tool.
type call struct {
	*Set
	engine.Standing
	turn      *engine.Turn
	arguments map[string]string
	record    memory.ToolCall
}

// stored returns an argument that is to be stored.
func (c *call) stored(name string) string { return c.Agent.Engine.Redact(c.turn, c.arguments[name]) }

func (c *call) recall(ctx context.Context) (string, error) {
	reply, err := c.Agent.Recall(ctx, mcp.RecallInput{Query: c.arguments["query"], Limit: 5})
	if err != nil {
		return "", err
	}
	var ids []memory.ID
	lines := []string{reply.Message}
	for _, m := range reply.Memories {
		id, _ := memory.ParseID(m.ID)
		ids, c.record.IDs = append(ids, id), append(c.record.IDs, m.ID)
		lines = append(lines, recall.Inert("["+m.Date+"] "+m.Byline()+": "+m.Text))
	}
	found, err := c.Agent.Engine.Memories(ctx, c.Agent.Scope, ids...)
	c.Quoted = append(c.Quoted, ids...)
	for _, m := range found {
		c.Quoted = append(c.Quoted, m.Origins()...)
	}
	return strings.Join(lines, "\n"), err
}

func (c *call) remember(ctx context.Context) (string, error) {
	fact, err := c.Agent.Remember(ctx, mcp.RememberInput{Text: c.stored("text")})
	if err == nil {
		c.record.IDs = []string{fact.ID}
	}
	return "Remembered.", err
}

// notes returns the conversation's notes, and those of the scope that they do not hide. An empty name selects any.
func (c *call) notes(ctx context.Context, name string) (notes []memory.Note, more bool, err error) {
	filter := memory.NoteFilter{Limit: 30}
	if name != "" {
		filter.Namespace, filter.Key = memory.SplitNoteName(name)
	}
	for _, filter.Conversation = range slices.Compact([]string{c.Conversation, ""}) {
		found, next, err := c.Agent.Engine.Notes(ctx, c.Agent.Scope, filter)
		if err != nil {
			return nil, false, err
		}
		found = slices.DeleteFunc(found, func(n memory.Note) bool {
			return slices.ContainsFunc(notes, func(near memory.Note) bool { return near.Name() == n.Name() })
		})
		notes, more = append(notes, found...), more || next != ""
	}
	return notes, more, nil
}

func (c *call) getNotes(ctx context.Context) (string, error) {
	notes, more, err := c.notes(ctx, c.arguments["key"])
	var lines []string
	for _, n := range notes {
		c.Quoted, c.record.IDs = append(c.Quoted, n.ID), append(c.record.IDs, n.ID.String())
		lines = append(lines, engine.NoteLine(&n))
	}
	if more {
		lines = append(lines, "There are more; ask for one by its key.")
	}
	return cmp.Or(strings.Join(lines, "\n"), "There is no such note."), err
}

// setNote writes the note that the model would read by that name, or else a new one of the scope's.
func (c *call) setNote(ctx context.Context) (string, error) {
	name, in := c.stored("key"), mcp.SetNoteInput{Value: c.stored("value")}
	in.Namespace, in.Key = memory.SplitNoteName(name)
	old, _, err := c.notes(ctx, name)
	if err != nil {
		return "", err
	}
	if len(old) > 0 {
		in.Conversation = old[0].Conversation
	}
	if _, err := c.Agent.SetNote(ctx, in); err != nil {
		return "", err
	}
	n, err := c.Agent.Engine.Note(ctx, c.Agent.Scope, in.Conversation, cmp.Or(in.Namespace, memory.DefaultNamespace), in.Key)
	if err != nil {
		return "", err
	}
	c.Quoted, c.record.IDs = append(c.Quoted, n.ID), []string{n.ID.String()}
	return "Stored: " + engine.NoteLine(&n), nil
}

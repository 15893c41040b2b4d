// Package tools is what a chat's model may call: an agent's tools, cut down to
// what a small model can use.
package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hamr/internal/dialect"
	"hamr/internal/engine"
	"hamr/internal/lang"
	"hamr/internal/mcp"
	"hamr/internal/memory"
)

type tool struct {
	dialect.Tool
	writes bool
	run    func(c *call, ctx context.Context) (string, error)
}

var all = []tool{
	{dialect.Tool{Name: "recall", Description: "Search your memory of earlier conversations with the user.", Parameters: []dialect.Parameter{
		{Name: "query", Description: "A question or keywords"},
	}}, false, (*call).recall},
	{dialect.Tool{Name: "remember", Description: "Store a fact for later conversations.", Parameters: []dialect.Parameter{
		{Name: "text", Description: "The fact, as a whole sentence"},
	}}, true, (*call).remember},
	{dialect.Tool{Name: "get_notes", Description: "Read notes, which are exact values under keys.", Parameters: []dialect.Parameter{
		{Name: "key", Description: "Leave it out to list all", Optional: true},
	}}, false, (*call).getNotes},
	{dialect.Tool{Name: "set_note", Description: "Store an exact value under a key.", Parameters: []dialect.Parameter{
		{Name: "key", Description: "The note's name"}, {Name: "value", Description: "Its new value"},
	}}, true, (*call).setNote},
}

// Set is the tools of one turn.
type Set struct {
	Agent   mcp.Agent
	Offered []dialect.Tool
	Calls   []memory.ToolCall // so far
	Quoted  []memory.ID       // all whose words the results had
	prefix  string
}

// New returns the tools under names that are not among those taken.
func New(agent mcp.Agent, taken []string, readOnly bool) *Set {
	s := &Set{Agent: agent, prefix: "hamr_"}
	clashes := func(t tool) bool {
		return slices.ContainsFunc(taken, func(name string) bool { return strings.EqualFold(name, s.prefix+t.Name) })
	}
	for n := 2; slices.ContainsFunc(all, clashes); n++ {
		s.prefix = fmt.Sprintf("hamr%d_", n)
	}
	for _, t := range all {
		t.Name = s.prefix + t.Name
		if !t.writes || !readOnly {
			s.Offered = append(s.Offered, t.Tool)
		}
	}
	return s
}

// Run makes a call, and returns its result or its error, for the model, in about so many bytes.
func (s *Set) Run(ctx context.Context, turn *engine.Turn, name, arguments string, bytes int) string {
	c := call{Set: s, turn: turn, record: memory.ToolCall{Name: "unknown"}} // a name that the model made up may be private
	result, err := c.do(ctx, name, arguments)
	c.record.Failed = err != nil
	if err != nil {
		result = "Error: " + err.Error()
	}
	s.Calls = append(s.Calls, c.record)
	if len(result) > bytes {
		result = lang.Clip(result, bytes) + "… (cut short)"
	}
	return result
}

func (c *call) do(ctx context.Context, name, arguments string) (_ string, err error) {
	i := slices.IndexFunc(all, func(t tool) bool { return c.prefix+t.Name == name })
	if i < 0 {
		var names []string
		for _, t := range c.Offered {
			names = append(names, t.Name)
		}
		return "", fmt.Errorf("there is no tool %.60q; those for memory are %s", name, strings.Join(names, ", "))
	}
	t := all[i]
	c.record.Name, c.arguments = t.Name, map[string]string{}
	if !dialect.IsObject(arguments) {
		return "", errors.New("the arguments are not a JSON object")
	}
	for _, p := range t.Parameters {
		value := gjson.Get(arguments, p.Name)
		if value.Type == gjson.Null && !p.Optional || value.Type == gjson.JSON && p.Name != "value" {
			return "", fmt.Errorf("give the argument %q, as a string", p.Name)
		}
		c.arguments[p.Name] = value.String()
		if value.Type == gjson.Number {
			c.arguments[p.Name] = value.Raw // 1.50 stays so
		}
	}
	if c.Standing, err = c.Agent.Engine.Standing(ctx, c.turn); err != nil {
		return "", err
	}
	if t.writes && !c.Writes {
		return "", errors.New("nothing was stored, since some of this conversation is not to be remembered")
	}
	return t.run(c, ctx)
}

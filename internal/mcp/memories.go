package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// Options are what the owner allows agents.
type Options struct {
	ForgetAll bool // to forget any memory, and to overwrite or delete any note
}

// Agent is a scope's memory as an agent may use it. Its errors are written for a model.
type Agent struct {
	Engine *engine.Engine
	Scope  memory.Scope
	Actor  engine.Actor
	Options
	Caller *access.Identity // nil on the command line, which may do everything
	InChat bool             // the agent is a chat's model
}

// admit says why the agent may not, or not now, do what has these needs.
func (a Agent) admit(ctx context.Context, need access.Need, bytes int) error {
	if a.Caller == nil {
		return nil
	}
	if a.InChat { // the chat has been counted
		need &^= access.Computes
	}
	if refusal := a.Caller.Admit(ctx, need, bytes); refusal != nil {
		return fmt.Errorf("%w (%d)", refusal, refusal.Status)
	}
	return nil
}

// Bounds on a call and on its reply.
const (
	maxQuery   = 8000                // bytes
	maxText    = engine.MaxFactBytes // of one memory or error
	maxReply   = 8000                // bytes of the texts in a list
	maxResults = 30
)

// Memory is a memory as an agent is given it.
type Memory struct {
	ID    string `json:"id"`
	Date  string `json:"date"`
	Space string `json:"space,omitempty" jsonschema:"The shared space that has it, if that was read beside the user's memory"`
	By    string `json:"by" jsonschema:"user, assistant, agent, a speaker's name, or a document's title"`
	Text  string `json:"text"`
}

// Byline says who said it and, if that was in another space, where.
func (m Memory) Byline() string {
	if m.Space != "" {
		return m.By + " (in " + m.Space + ")"
	}
	return m.By
}

// Reply is what every tool for memories answers.
type Reply struct {
	Message  string   `json:"message"`
	Memories []Memory `json:"memories,omitempty"`
}

func (r Reply) String() string {
	lines := []string{r.Message}
	for _, m := range r.Memories {
		lines = append(lines, fmt.Sprintf("[id %s, %s] %s: %s", m.ID, m.Date, m.Byline(), m.Text))
	}
	return strings.Join(lines, "\n")
}

// add lists a memory, if the reply has room for it.
func (a Agent) add(r *Reply, m *memory.Memory, text string) {
	by := cmp.Or(m.Byline(), string(m.Kind))
	if m.Kind == memory.Document {
		by = "document " + m.Name
	}
	shown := Memory{ID: m.ID.String(), Date: m.Time.In(a.Engine.Now().Location()).Format(time.DateOnly), By: oneLine(by, 200), Text: oneLine(text, maxText)}
	if len(r.Memories) < maxResults && len(r.String())+len(shown.By)+len(shown.Text) <= maxReply {
		r.Memories = append(r.Memories, shown)
	}
}

// oneLine also keeps a text from passing for further lines of a reply.
func oneLine(text string, bytes int) string {
	if text = lang.OneLine(text); len(text) > bytes {
		return lang.Clip(text, bytes) + "…"
	}
	return text
}

// RecallInput is what Recall takes.
type RecallInput struct {
	Query string `json:"query" jsonschema:"A question or a few keywords, such as: Where does my sister live?"`
	Limit int    `json:"limit,omitempty" jsonschema:"The most memories to return, up to 30. The default is 10"`
}

// Recall returns the memories that answer a query, best first, and then those that are pinned.
func (a Agent) Recall(ctx context.Context, in RecallInput) (Reply, error) {
	switch {
	case strings.TrimSpace(in.Query) == "":
		return Reply{}, errors.New("query is empty; give a question or a few keywords")
	case len(in.Query) > maxQuery:
		return Reply{}, fmt.Errorf("query has %d bytes, and may have %d; ask one short question", len(in.Query), maxQuery)
	case in.Limit < 0:
		return Reply{}, errors.New("limit is negative; leave it out")
	}
	if err := a.admit(ctx, access.Computes, 0); err != nil {
		return Reply{}, err
	}
	result, err := a.Engine.Recall(ctx, a.Scope, engine.Query{Text: in.Query, Limit: maxResults, Budget: new(maxReply / 4)})
	r, limit := Reply{Message: "Relevant memories, best first:"}, cmp.Or(in.Limit, 10)
	add := func(c recall.Candidate, text string) {
		n := len(r.Memories)
		if a.add(&r, &c.Memory, text); c.Beside && len(r.Memories) > n {
			r.Memories[n].Space = c.Space
		}
	}
	for _, c := range result.Candidates {
		if c.Answers() && len(r.Memories) < limit {
			add(c, c.Words())
		}
	}
	relevant := len(r.Memories)
	for _, c := range result.Candidates {
		if c.Verdict == memory.Injected && !c.Answers() && len(r.Memories) < limit {
			add(c, c.Words()+" (pinned)")
		}
	}
	if relevant == 0 {
		if r.Message = "Nothing relevant is remembered."; len(r.Memories) > 0 {
			r.Message += " The user has pinned these for every conversation:"
		}
	}
	return r, err
}

// RememberInput is what Remember takes.
type RememberInput struct {
	Text string `json:"text" jsonschema:"One fact that makes sense on its own, such as: The staging server is called birch. Up to 2000 bytes"`
}

// Remembered is what Remember answers.
type Remembered struct {
	ID   string `json:"id"`
	Text string `json:"text" jsonschema:"As it was stored, without secrets"`
}

func (r Remembered) String() string { return "Remembered with id " + r.ID + ": " + r.Text }

// Remember stores a fact as an agent's.
func (a Agent) Remember(ctx context.Context, in RememberInput) (Remembered, error) {
	if err := a.admit(ctx, access.Stores, len(in.Text)); err != nil {
		return Remembered{}, err
	}
	fact, err := a.Engine.RememberForAgent(ctx, a.Scope, in.Text)
	return Remembered{fact.ID.String(), fact.Text}, err
}

// ForgetInput is what Forget takes.
type ForgetInput struct {
	ID string `json:"id" jsonschema:"The memory's id, exactly as recall or remember gave it"`
}

// Forget erases a memory, if agents may.
func (a Agent) Forget(ctx context.Context, in ForgetInput) (Reply, error) {
	if err := a.admit(ctx, access.Changes, 0); err != nil {
		return Reply{}, err
	}
	var f engine.Forgotten
	id, err := memory.ParseID(strings.TrimSpace(in.ID))
	switch {
	case err != nil:
		err = memory.ErrNotFound
	case a.ForgetAll:
		f, err = a.Engine.Forget(ctx, a.Scope, engine.Selection{IDs: []memory.ID{id}, Spares: func(memory.Rule) bool { return true }}, false)
	default:
		f, err = a.Engine.ForgetForAgent(ctx, a.Scope, id)
	}
	if errors.Is(err, memory.ErrNotFound) {
		return Reply{}, fmt.Errorf("no memory has the id %.40q; call recall to find the id", in.ID)
	} else if errors.Is(err, engine.ErrRefused) {
		return Reply{}, fmt.Errorf("%w. Nothing was forgotten. Tell the user that they can run: hamr forget %s", err, id)
	}
	r := Reply{Message: fmt.Sprintf("Forgot memory %s.", id)}
	if len(f.Memories) > 1 {
		r.Message += fmt.Sprintf(" Other memories that had its words, and lost them: %d.", len(f.Memories)-1)
	}
	if f.Pending != nil {
		r.Message += " Its words are still in the files, from which they will be erased later."
	}
	return r, err
}

// NeighboursInput is what Neighbours takes.
type NeighboursInput struct {
	Name string `json:"name" jsonschema:"A name, such as Odile, or what it is to the user, such as sister"`
}

// Neighbours returns an entity's links, and the facts that name it, newest first.
func (a Agent) Neighbours(ctx context.Context, in NeighboursInput) (Reply, error) {
	g, err := a.Engine.Graph(ctx, a.Scope)
	if err != nil {
		return Reply{}, err
	}
	name := lang.Fold(strings.TrimSpace(in.Name))
	for _, whose := range []string{"my ", "the user's ", "user's "} {
		name = strings.TrimPrefix(name, whose)
	}
	names, known := map[string]string{}, []string{}
	for _, n := range g.Nodes {
		if names[n.ID] = oneLine(n.Name, 80); n.Kind == "self" {
			names[n.ID] = "the user"
		} else if n.Kind == "entity" && len(known) < maxResults {
			known = append(known, names[n.ID])
		}
	}
	around, named := g.Around(name)
	if len(named) == 0 {
		return Reply{Message: fmt.Sprintf("Nothing is known by the name %.80q. Try recall. Known names: %s.", in.Name, cmp.Or(strings.Join(known, ", "), "none"))}, nil
	}
	var lines []string
	var ids []memory.ID
	for _, n := range named[:min(5, len(named))] {
		lines, ids = append(lines, fmt.Sprintf("%s (%s)", names[n.ID], n.Type)), append(ids, n.Memories...)
	}
	for _, edge := range around.Edges[:min(maxResults/2, len(around.Edges))] {
		line := strings.TrimSuffix(names[edge.From]+" → "+names[edge.To]+": "+oneLine(edge.Label, 80), ": ")
		// The first fact gave it its label.
		if first, err := a.Engine.Get(ctx, a.Scope, edge.Memories[0]); err == nil && first.Agent {
			line += " (says an agent)"
		}
		lines = append(lines, line)
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	ids = slices.Compact(ids)
	facts, err := a.Engine.Memories(ctx, a.Scope, ids[:min(maxResults, len(ids))]...)
	r := Reply{Message: strings.Join(lines, "\n")}
	for _, m := range facts {
		if m.Status == memory.Outdated {
			m.Text = "(no longer true) " + m.Text
		}
		a.add(&r, &m, m.Text)
	}
	if len(r.Memories) < len(ids) || len(around.Edges) > maxResults/2 {
		r.Message += "\nThere is more than fits here; recall finds the rest."
	}
	return r, err
}

// Core returns the facts that say who the user is.
func (a Agent) Core(ctx context.Context) (Reply, error) {
	facts, err := a.Engine.CoreFacts(ctx, a.Scope)
	if len(facts) == 0 {
		return Reply{Message: "No core facts about the user are known yet."}, err
	}
	r := Reply{Message: "Core facts about the user, most important first:"}
	for _, m := range facts {
		a.add(&r, &m, m.Text)
	}
	return r, err
}

package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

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
	text = lang.OneLine(text)
	if len(text) > bytes {
		return lang.Clip(text, bytes) + "…"
	}
	return text
}

var theUser = regexp.MustCompile(`(?i)\b(?:(does|is|has) )?(?:the user|^user)(['’]s)?\b( (?:interface|experience|guide|manual|account|table|stor(?:y|ies)|input|data|agent|service|base|id)s?\b)?`)

// asTheUser words an agent's question as the user would, since the memories are in the first person.
func asTheUser(query string) string {
	return theUser.ReplaceAllStringFunc(query, func(words string) string {
		parts := theUser.FindStringSubmatch(words)
		if parts[2] != "" {
			return strings.TrimSpace(parts[1]+" my") + parts[3]
		}
		if parts[3] != "" { // a thing, and not the person
			return words
		}
		return map[string]string{"does": "do ", "is": "am ", "has": "have "}[strings.ToLower(parts[1])] + "I"
	})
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
	result, err := a.Engine.Recall(ctx, a.Scope, engine.Query{Text: asTheUser(in.Query), Limit: maxResults, Budget: new(maxReply / 4)})
	r, limit := Reply{Message: "Relevant memories, best first:"}, cmp.Or(in.Limit, 10)
	add := func(c recall.Candidate, text string) {
		n := len(r.Memories)
		a.add(&r, &c.Memory, text)
		if c.Beside && len(r.Memories) > n {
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
		r.Message = "Nothing relevant is remembered."
		if len(r.Memories) > 0 {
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
	}
	if errors.Is(err, engine.ErrRefused) {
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

package memory

import "context"

// MaxViolations is how many a scope keeps; the oldest go first. So many replies keep their feedback, too.
const MaxViolations = 10_000

// Violations is the part of a Store that reads the violation log, and what replies left for the next prompt.
type Violations interface {
	// Violations returns a page of them, newest first.
	Violations(ctx context.Context, scope Scope, filter ViolationFilter) ([]Violation, error)

	// ClearViolations empties the log. Erasing a turn's message or reply takes that turn's.
	ClearViolations(ctx context.Context, scope Scope) error

	// Feedback returns what a reply left, if anything. Latest stands for the newest message of the conversation with that key.
	Feedback(ctx context.Context, scope Scope, reply ID, conversation string) (Feedback, error)
}

// ViolationFilter selects a page of violations.
type ViolationFilter struct {
	Before  ID     // zero for the first page
	Receipt string // unless empty, only that turn's
	Limit   int
}

// Feedback is what a reply leaves for the prompt that follows it.
type Feedback struct {
	Goal    ID       `json:"goal,omitempty"`    // the newest that held
	Strayed int      `json:"strayed,omitempty"` // how many replies in a row, up to this one, have drifted from the goal
	Notes   []ID     `json:"notes,omitempty"`   // whose values it misstated
	Texts   []string `json:"-"`                 // hooks' own words
	// Sources are the messages that Texts may repeat. The store adds the turn's own.
	Sources []ID `json:"sources,omitempty"`
}

// Empty reports whether there is nothing to keep.
func (f *Feedback) Empty() bool { return f.Strayed+len(f.Notes)+len(f.Texts) == 0 }

// Breach is a violation as its receipt lists it.
type Breach struct {
	Kind   RuleKind `json:"kind" enum:"goal,ban,pattern,grounding,hook" doc:"That of the rule"`
	Rule   string   `json:"rule,omitempty" doc:"Its id, unless it was a hook's, or grounding that no rule asked for"`
	Note   string   `json:"note,omitempty" doc:"The id of the note whose value was misstated"`
	Action Action   `json:"action" enum:"continued,cut,reminded,refused,logged" doc:"What hamr did about it"`
}

// Breach returns the violation without a hook's words.
func (v *Violation) Breach() Breach {
	b := Breach{Kind: v.Kind, Action: v.Action}
	if v.Rule != 0 {
		b.Rule = v.Rule.String()
	}
	if v.Note != 0 {
		b.Note = v.Note.String()
	}
	return b
}

// HookCall is a call of a hook, without its words.
type HookCall struct {
	Hook   int     `json:"hook" doc:"Its place among the operator's hooks, from 1"`
	Event  string  `json:"event" enum:"before,after" doc:"Before the request, or after its reply"`
	Millis float64 `json:"milliseconds" doc:"Time that the call took"`
	Error  string  `json:"error,omitempty" doc:"Why it failed"`
}

package memory

import "time"

// RuleKind says what a rule asks of replies.
type RuleKind string

// The kinds of rule. Hook is only a kind of violation.
const (
	Goal      RuleKind = "goal"
	Ban       RuleKind = "ban"       // a phrase, in any letter case
	Pattern   RuleKind = "pattern"   // a ban by a regular expression
	Grounding RuleKind = "grounding" // its text is the start of notes' names, or * for all
	Hook      RuleKind = "hook"
)

// Rule governs the replies of a scope, or of one conversation.
type Rule struct {
	ID           ID
	Kind         RuleKind
	Text         string
	Conversation string // as sources name it; empty for the whole scope
	Chat         bool   // a chat command set it
	Time         time.Time
}

// Violation is a reply's breach of a rule.
type Violation struct {
	ID      ID
	Time    time.Time
	Receipt string
	Kind    RuleKind
	Rule    ID // 0 if it was a hook's, or grounding that no rule asked for
	Note    ID // whose value was misstated
	Action  Action
	Text    string // a hook's own words, which are erased with the turn
}

// Action is what hamr did about a violation.
type Action string

// The actions.
const (
	Continued Action = "continued" // the model went on from the clean text
	Cut       Action = "cut"       // the sentence was left out
	Reminded  Action = "reminded"  // the next prompt has a reminder or a correction
	Denied    Action = "refused"   // the request never reached the model
	Logged    Action = "logged"
)

package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Limits on rules.
const (
	MaxRuleBytes = 1000
	MaxRules     = 10_000 // in a scope, with those of its conversations
	// Of the whole scope, and of each conversation.
	MaxOwnRules = 500
	MaxOwnGoals = 5
)

// RulesKind stands for rules where they are counted or listed among memories.
const RulesKind Kind = "rule"

// Why a rule is not stored.
var (
	ErrTooManyRules = errors.New("there are too many rules")
	ErrKnownRule    = errors.New("the scope has the rule, or has removed it since")
)

// NewChatPrefix begins the name that stands in for a conversation, until its first turn is stored.
const NewChatPrefix = "hamr:new:"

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
	Chat         bool   // the user set it, by a chat command or with their own key
	Time         time.Time
}

// Check says what keeps a rule from being stored, short of compiling it.
func (r *Rule) Check() error {
	control := func(c rune) bool { return unicode.IsControl(c) && !unicode.IsSpace(c) }
	switch blank := strings.TrimSpace(r.Text) == ""; {
	case !slices.Contains([]RuleKind{Goal, Ban, Pattern, Grounding}, r.Kind):
		return fmt.Errorf("the kind is %.40q; want goal, ban, pattern or grounding", r.Kind)
	case blank && r.Kind == Grounding:
		return errors.New("the text is empty; give the start of the notes' names, or * for all")
	case blank:
		return errors.New("the text is empty")
	case len(r.Text) > MaxRuleBytes:
		return fmt.Errorf("the text has %d bytes, and may have %d", len(r.Text), MaxRuleBytes)
	case !utf8.ValidString(r.Text) || strings.ContainsFunc(r.Text, control):
		return errors.New("the text has a control character, or is not UTF-8")
	}
	return checkConversation(r.Conversation)
}

// Repeats reports whether two rules ask the same, wherever they hold.
func (r *Rule) Repeats(other Rule) bool {
	return r.Kind == other.Kind && (r.Text == other.Text || r.Kind != Pattern && strings.EqualFold(r.Text, other.Text))
}

// Room says why a rule cannot join the others of its holder, in a scope that has so many in all.
func (r *Rule) Room(others []Rule, all int) error {
	holder, goals := "the space", 0
	if r.Conversation != "" {
		holder = "the conversation"
	}
	for _, other := range others {
		if other.Kind == Goal {
			goals++
		}
	}
	switch {
	case r.Kind == Goal && goals >= MaxOwnGoals:
		return fmt.Errorf("%w: %s may have %d goals; delete one", ErrTooManyRules, holder, MaxOwnGoals)
	case len(others) >= MaxOwnRules:
		return fmt.Errorf("%w: %s may have %d; delete some", ErrTooManyRules, holder, MaxOwnRules)
	case all >= MaxRules:
		return fmt.Errorf("%w: the space and its conversations may have %d in all; delete some", ErrTooManyRules, MaxRules)
	}
	return nil
}

// RuleFilter selects the rules that any of its fields does.
type RuleFilter struct {
	All           bool
	Conversations []string // the empty name stands for the whole scope
	IDs           []ID
}

// RulesIn selects the rules that hold in a conversation; for none, all.
func RulesIn(conversation string) RuleFilter {
	if conversation == "" {
		return RuleFilter{All: true}
	}
	return RuleFilter{Conversations: []string{"", conversation}}
}

// Removal says why rules are removed. The blocks that quote them go in any case.
type Removal int

// The removals.
const (
	Deleting   Removal = iota // leaves tombstones
	Forgetting                // is an erasure too, and queues a Scrubbing job
	Moving                    // is an erasure that leaves no tombstone
)

// Rules is the part of a Store that keeps rules.
type Rules interface {
	// Rules returns those that a filter selects, oldest first.
	Rules(ctx context.Context, scope Scope, filter RuleFilter) ([]Rule, error)

	// AddRule gives a rule its id and stores it, or returns the one of its holder that it
	// repeats. That is no longer a chat's, unless this one is too.
	AddRule(ctx context.Context, scope Scope, rule Rule) (_ Rule, added bool, err error)

	// AdoptRules stores rules from an export or another scope, and says of each why it did not:
	// ErrKnownRule or ErrTooManyRules. Neither tombstones nor limits stop one that is moved.
	AdoptRules(ctx context.Context, scope Scope, rules []Rule, moved bool) (refused []error, err error)

	// RehomeRules gives rules to another conversation.
	RehomeRules(ctx context.Context, scope Scope, ids []ID, conversation string) error

	// RemoveRules passes over the ids that are no rule's.
	RemoveRules(ctx context.Context, scope Scope, ids []ID, why Removal, now time.Time) error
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

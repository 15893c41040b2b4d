package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"hamr/internal/access"
	"hamr/internal/memory"
)

// Rule is a rule as the API and the command line show it.
type Rule struct {
	ID           string          `json:"id" doc:"Give it to /forget to erase the replies that repeated it too"`
	Kind         memory.RuleKind `json:"kind" enum:"goal,ban,pattern,grounding" doc:"What hamr does with the text"`
	Text         string          `json:"text" doc:"The goal, the phrase, the regular expression, or the start of notes' names"`
	Conversation string          `json:"conversation,omitempty" doc:"Absent if the rule holds for the whole scope"`
	Chat         bool            `json:"chat,omitempty" doc:"The user set it, by a chat command or with their own key, and so may drop it"`
	Time         time.Time       `json:"time" doc:"When it was added"`
}

// ShowRule returns a rule in the API's shape.
func ShowRule(r memory.Rule) Rule {
	return Rule{r.ID.String(), r.Kind, r.Text, r.Conversation, r.Chat, r.Time}
}

// Rules is a list of them.
type Rules struct {
	Rules []Rule `json:"rules" nullable:"false" doc:"Oldest first"`
}

// ShowRules returns rules in the API's shape.
func ShowRules(rules []memory.Rule) Rules { return Rules{each(rules, ShowRule)} }

// RuleHolder says whose rules are meant.
type RuleHolder struct {
	Conversation string `query:"conversation" doc:"As sources name it. A list then has its rules and the whole scope's, and else all"`
	Header       string `header:"X-Hamr-Conversation" doc:"Stands in for the parameter"`
}

func (a *api) rules(ctx context.Context, in *RuleHolder) (*body[Rules], error) {
	found, err := a.engine.Rules(ctx, access.Scope(ctx), memory.RulesIn(a.engine.Conversation(ctx, access.Scope(ctx), cmp.Or(in.Conversation, in.Header))))
	return answer(ctx, a, ShowRules(found), err)
}

type ruleInput struct {
	RuleHolder
	Body struct {
		Kind         memory.RuleKind `json:"kind" doc:"goal, ban, pattern or grounding"`
		Text         string          `json:"text" doc:"The goal; the phrase; a regular expression; the start of notes' names, or * for all"`
		Conversation string          `json:"conversation,omitempty" doc:"As sources name it; by default the rule is the whole scope's"`
	}
}

func (a *api) addRule(ctx context.Context, in *ruleInput) (*body[Rule], error) {
	r, _, err := a.engine.AddRule(ctx, access.Scope(ctx), memory.Rule{
		Kind: in.Body.Kind, Text: in.Body.Text, Conversation: cmp.Or(in.Body.Conversation, in.Conversation, in.Header),
		Chat: !access.Who(ctx).NamesUsers(),
	})
	return answer(ctx, a, ShowRule(r), err)
}

type ruleID struct {
	ID string `path:"id" doc:"A rule's id"`
}

func (a *api) rule(ctx context.Context, in *ruleID) (*body[Rule], error) {
	r, err := a.engine.Rule(ctx, access.Scope(ctx), in.ID)
	return answer(ctx, a, ShowRule(r), err)
}

func (a *api) deleteRule(ctx context.Context, in *ruleID) (*struct{}, error) {
	r, err := a.engine.Rule(ctx, access.Scope(ctx), in.ID)
	if err == nil && spared(ctx)(r) {
		return nil, newProblem(http.StatusForbidden, "the operator set that rule, so a user's key cannot delete it")
	}
	if err == nil {
		err = a.engine.DeleteRules(ctx, access.Scope(ctx), r.ID)
	}
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	return &struct{}{}, nil
}

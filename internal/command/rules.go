package command

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"hamr/internal/command/syntax"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

const everywhere = "everywhere"

// ruleKinds has, for each, an example and what a rule does, as a format of its text and its place.
var ruleKinds = map[memory.RuleKind]struct{ example, does string }{
	memory.Goal:      {"plan a week in Lisbon", "Set the goal %s, %s."},
	memory.Ban:       {"as an AI", "Banned %s in any letter case, %s."},
	memory.Pattern:   {`\d{4}-\d{4}`, "Banned what matches %s, %s."},
	memory.Grounding: {"*", "A reply that misstates a note in %s will be corrected, %s."},
}

var (
	kindFirst = regexp.MustCompile(`(?is)^(?:the |my )?(goal|ban|pattern|ground(?:ing)?)\b:?\s*(.*)$`)
	// "the word" is no part of a phrase that is quoted, or that is one word.
	theWord = regexp.MustCompile(`(?is)^the (?:word|phrase):? (["“].*|\S+)$`)
)

// splitKind parts the kind of rule that a text begins with, if any, from the rest.
func splitKind(text string) (memory.RuleKind, string) {
	parts := kindFirst.FindStringSubmatch(text)
	if parts == nil {
		return "", text
	}
	if kind := memory.RuleKind(strings.ToLower(parts[1])); kind != "ground" {
		return kind, parts[2]
	}
	return memory.Grounding, parts[2]
}

// ruleText takes off what a person puts around a rule's words. Within quotation marks, all stays.
func ruleText(kind memory.RuleKind, typed string) string {
	if kind == memory.Ban {
		typed = theWord.ReplaceAllString(typed, "$1")
		if strings.Count(typed, ".") == 1 && len(typed) > 1 {
			typed = strings.TrimSuffix(typed, ".")
		}
	}
	if inner := strings.Trim(typed, "`"); typed == "`"+inner+"`" {
		return inner
	}
	return unquoted(typed)
}

func setRule(c *call) (answer, error) {
	typed := c.Command.Name + " " + c.Command.Rest
	if c.Command.Name == everywhere {
		typed = c.Command.Rest
	}
	kind, text := splitKind(typed)
	if kind == "" {
		return say("Give a rule after that, as in `hamr: everywhere ban as an AI`."), nil
	}
	r := memory.Rule{Kind: kind, Text: ruleText(kind, text), Chat: true}
	if strings.TrimSpace(r.Text) == "" {
		return say("Give the rule's text, as in `hamr: %s %s`. `hamr: rules` shows the rules.", kind, ruleKinds[kind].example), nil
	}
	held, err := c.conversation.Rules(c.ctx)
	if err != nil {
		return answer{}, err
	}
	// No later request of such a client shows that it is of this conversation.
	untold := c.Historyless && c.conversation.Name() == ""
	if c.Command.Name != everywhere && !untold {
		r.Conversation = c.conversation.RuleHolder(held)
	}
	added := false
	if i := slices.IndexFunc(held, func(old memory.Rule) bool { return r.Repeats(old) && (old.Conversation == "" || r.Conversation != "") }); i >= 0 {
		r = held[i]
	} else {
		r, added, err = c.engine.AddRule(c.ctx, c.Scope, r)
	}
	if errors.Is(err, engine.ErrRefused) {
		return refused(err), nil
	}
	if err != nil {
		return answer{}, err
	}
	a := say("That rule holds already, %s.", where(r.Conversation))
	if added {
		a = say(ruleKinds[kind].does, syntax.Quote(r.Text), where(r.Conversation))
	}
	switch goals := slices.DeleteFunc(held, func(r memory.Rule) bool { return r.Kind != memory.Goal }); {
	case !added:
	case untold && c.Command.Name != everywhere:
		a = a.add("This client sends no history and no id, so hamr cannot tell this chat from others.")
	case kind == memory.Goal && len(goals) > 0:
		a = c.rulesListed(a, "These goals hold too, until you say `hamr: drop WORDS`:", goals)
	case c.Command.Name != everywhere && c.conversation.Name() == "":
		a = a.add("It holds in the chat that goes on from this answer. For every chat, say `hamr: everywhere " + string(kind) + " …`.")
	}
	a.ref = syntax.NewRef(syntax.Rule, r.ID.String())
	return a, nil
}

func listRules(c *call) (answer, error) {
	held, err := c.conversation.Rules(c.ctx)
	if err != nil || len(held) == 0 {
		return say("No rule holds here. Set one as in `hamr: goal plan a week in Lisbon` or `hamr: ban as an AI`."), err
	}
	return c.rulesListed(answer{}, "This chat has "+memory.Count(len(held), "rule")+":", held), nil
}

func describe(r memory.Rule) string {
	return string(r.Kind) + " " + syntax.Quote(r.Text) + ", " + where(r.Conversation)
}

func (c *call) rulesListed(a answer, line string, rules []memory.Rule) answer {
	return a.add(line, shortList(rules, c.Inspector+"#/rules", func(r memory.Rule) string { return describe(r) + ", with the id " + r.ID.String() })...)
}

// meant returns the rules that some words may mean: the one with that id or text, else
// those of a kind that the words begin with, which have the rest.
func meant(rules []memory.Rule, typed string) []memory.Rule {
	kind, rest := splitKind(typed)
	is := func(r memory.Rule, text string) bool { return strings.EqualFold(r.Text, ruleText(r.Kind, text)) }
	return narrowest(rules,
		func(r memory.Rule) bool { return r.ID.String() == strings.TrimPrefix(syntax.Words(typed), "rule ") },
		func(r memory.Rule) bool { return is(r, typed) },
		func(r memory.Rule) bool { return r.Kind == kind && is(r, rest) },
		func(r memory.Rule) bool {
			words := syntax.Words(rest)
			return kind == r.Kind && words == "" ||
				(kind == "" || kind == r.Kind) && words != "" && strings.Contains(" "+syntax.Words(r.Text)+" ", " "+words+" ")
		})
}

func dropRule(c *call) (answer, error) {
	if c.Command.Rest == "" {
		return say("Say which rule, as in `hamr: drop goal` or `hamr: unban as an AI`. `hamr: rules` shows them."), nil
	}
	held, err := c.conversation.Rules(c.ctx)
	if c.Command.Name == "unban" {
		held = slices.DeleteFunc(held, func(r memory.Rule) bool { return r.Kind != memory.Ban && r.Kind != memory.Pattern })
	}
	switch found := meant(held, c.Command.Rest); {
	case err != nil || len(found) == 0:
		return say("No rule here has %s, so nothing was dropped. `hamr: rules` shows them.", syntax.Quote(c.Command.Rest)), err
	case len(found) > 1:
		return c.rulesListed(answer{}, "Nothing was dropped, since several rules fit. Give one's id:", found), nil
	case !found[0].Chat:
		return say("That rule was set outside any chat, so a chat cannot drop it. Delete it at %s#/rules", c.Inspector), nil
	default:
		return say("Dropped the %s.", describe(found[0])), c.engine.DeleteRules(c.ctx, c.Scope, found[0].ID)
	}
}

package harness

import (
	"net/url"
	"strings"
)

// AddRule returns the rule's id.
func (c Client) AddRule(kind, text string) string {
	c.T.Helper()
	return c.Post("/hamr/v1/rules", JSON(M{"kind": kind, "text": text})).Get("id").Str
}

// RuleTexts joins those of the rules that hold in a conversation; for none, of all.
func (c Client) RuleTexts(conversation string) string {
	c.T.Helper()
	var texts []string
	for _, r := range c.Get("/hamr/v1/rules?conversation=" + url.QueryEscape(conversation)).Get("rules").Array() {
		texts = append(texts, r.Get("text").Str)
	}
	return strings.Join(texts, "; ")
}

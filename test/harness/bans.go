package harness

import "strings"

// Actions returns what was done about each violation in the scope, oldest first.
func (c Client) Actions() string {
	c.T.Helper()
	var actions []string
	for _, action := range c.Get("/hamr/v1/violations").Get("violations.#.action|@reverse").Array() {
		actions = append(actions, action.Str)
	}
	return strings.Join(actions, " ")
}

package command

import (
	"errors"
	"slices"
	"strings"

	"hamr/internal/command/syntax"
	"hamr/internal/engine"
)

func remember(c *call) (answer, error) {
	text := c.Command.Rest
	if first, rest, _ := strings.Cut(text, " "); slices.Contains([]string{"that", "this:", "that:", "that,"}, strings.ToLower(first)) && len(strings.Fields(rest)) > 1 {
		text = rest
	}
	if slices.Contains([]string{"", "that", "this", "it"}, syntax.Words(text)) {
		return say("Say what to remember, as in `hamr: remember I am allergic to sesame`."), nil
	}
	fact, err := c.engine.Remember(c.ctx, c.Scope, text, engine.Amendment{})
	if errors.Is(err, engine.ErrRefused) {
		return refused(err), nil
	}
	if err != nil {
		return answer{}, err
	}
	a := say("Remembered: %s", syntax.Quote(fact.Text))
	a.ref = syntax.NewRef(syntax.Fact, fact.ID.String())
	return a, nil
}

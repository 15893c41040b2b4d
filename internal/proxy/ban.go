package proxy

import (
	"net/http"

	"hamr/internal/memory"
)

// censor is the transport of a turn that has bans or a bias.
type censor struct {
	turn  *turn
	next  http.RoundTripper
	bans  []memory.Rule
	bias  map[string]float64
	found []memory.Violation
}

func newCensor(t *turn, next http.RoundTripper, bans []memory.Rule, bias map[string]float64) *censor {
	return &censor{turn: t, next: next, bans: bans, bias: bias}
}

func (c *censor) RoundTrip(r *http.Request) (*http.Response, error) { return c.next.RoundTrip(r) }

// violations returns the matches so far. A nil censor has none.
func (c *censor) violations() []memory.Violation {
	if c == nil {
		return nil
	}
	return c.found
}

package harness

import "strings"

// Key makes one with the arguments of "hamr keys create".
func (h *Home) Key(args ...string) string {
	h.t.Helper()
	return strings.TrimSuffix(h.Run(append([]string{"keys", "create"}, args...)...), "\n")
}

// Keyed returns a client that sends a key.
func (c Client) Keyed(key string) Client { return c.With("Authorization", "Bearer "+key) }

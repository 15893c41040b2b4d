package hub

import "time"

// SetBackoff replaces the wait before the first retry.
func (c *Client) SetBackoff(d time.Duration) { c.backoff = d }

package settings

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"hamr/internal/govern"
	"hamr/internal/upstream"
)

// nextURL parts a list of URLs, which may have commas of their own.
var nextURL = regexp.MustCompile(`\s*,\s*(\w+://)`)

// parseHooks never quotes its value, any part of which may be a credential.
func parseHooks(s *Settings, v string) error {
	if v == "" { // overrides a variable
		return nil
	}
	for i, address := range strings.Split(nextURL.ReplaceAllString(v, "\n$1"), "\n") {
		h := s.hook
		h.Number = i + 1
		if err := parseHook(&h, address, s.Listen); err != nil {
			return fmt.Errorf("hook %d: %w", h.Number, err)
		}
		s.Hooks = append(s.Hooks, h)
	}
	return nil
}

func parseHook(h *govern.Hook, address, listen string) error {
	address, options, _ := strings.Cut(address, "#")
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Contains(u.Host, ",") {
		return errors.New("want an http or https URL, such as http://127.0.0.1:8765")
	}
	if _, err := strconv.ParseUint(u.Port(), 10, 16); err != nil && u.Port() != "" {
		return errors.New("the port is above 65535")
	}
	h.URL = u
	if upstream.PointsAt(u, listen) {
		return errors.New("it points at hamr itself")
	}
	for option := range strings.FieldsFuncSeq(options, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(option, "=")
		if err := parseHookOption(h, name, value); err != nil {
			return fmt.Errorf("after #, %w", err)
		}
	}
	return nil
}

func parseHookOption(h *govern.Hook, name, v string) (err error) {
	switch name {
	case "timeout":
		h.Timeout, err = time.ParseDuration(v)
		if err != nil || h.Timeout <= 0 || h.Timeout > time.Minute {
			return errors.New("want a timeout of up to a minute, such as 2s or 300ms")
		}
	case "fail":
		h.Closed = v == "closed"
		if !h.Closed && v != "open" {
			return errors.New("want open or closed")
		}
	default:
		return errors.New("want timeout=DURATION, fail=open or fail=closed, joined by &")
	}
	return nil
}

package settings

import (
	"errors"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"hamr/internal/access"
)

// Scheme returns that of the server's own addresses.
func (s *Settings) Scheme() string {
	if s.TLSCert != "" {
		return "https"
	}
	return "http"
}

func parseUpstreamKey(s *Settings, v string) error {
	s.UpstreamKey = strings.TrimSpace(v)
	switch {
	case strings.HasPrefix(s.UpstreamKey, access.KeyPrefix):
		return errors.New("that is a key of hamr's, which never goes to the upstream; want the model server's own")
	case strings.ContainsFunc(s.UpstreamKey, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("want the key alone, without \"Bearer\", spaces or line breaks")
	}
	return nil
}

func parseStorageLimit(s *Settings, v string) error {
	bytes, err := humanize.ParseBytes(v)
	if err != nil || bytes == 0 || bytes > math.MaxInt64/2 {
		return errors.New("want a size, such as 500kB, 20MB or 1GiB")
	}
	s.Guard.Limits.Bytes = int64(bytes)
	return nil
}

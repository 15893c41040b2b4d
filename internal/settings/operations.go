package settings

import (
	"errors"
	"math"
	"time"

	"github.com/dustin/go-humanize"
)

// Shutdown says how a server stops.
type Shutdown struct {
	Delay    time.Duration // between the signal and the closing of the port
	Patience time.Duration // for replies and their turns, after that
}

func parseWait(d *time.Duration, v string) (err error) {
	*d, err = time.ParseDuration(v)
	if err != nil || *d < 0 {
		return errors.New("want a time, such as 3m or 20s")
	}
	return nil
}

func parseCacheSize(s *Settings, v string) error {
	n, err := humanize.ParseBytes(v)
	if err != nil || n < 1000 || n > math.MaxInt64 {
		return errors.New("want a size with its unit, such as 512MB or 4GiB")
	}
	s.CacheSize = int64(n)
	return nil
}

func parseLogFormat(s *Settings, v string) error {
	s.JSONLog = v == "json"
	if !s.JSONLog && v != "text" {
		return errors.New("want text or json")
	}
	return nil
}

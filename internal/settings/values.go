package settings

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and bare containers have none

	"hamr/internal/access"
	"hamr/internal/clients"
	"hamr/internal/facts"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/upstream"
)

func parseListen(s *Settings, v string) error {
	host, port, err := net.SplitHostPort(v)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return errors.New("want a host and a port from 0 to 65535, such as 127.0.0.1:11435")
	}
	s.Listen, s.Guard.Hosts = v, append(s.Guard.Hosts, host)
	return nil
}

// route matches the part of a pasted address that clients send themselves.
var route = regexp.MustCompile(`(/v1(/responses|/messages)?|(/v1)?/chat/completions|/api/chat|/api/generate)?/*$`)

func parseUpstream(s *Settings, v string) error {
	if _, _, err := net.SplitHostPort(v); err == nil && !strings.Contains(v, "://") {
		v = "http://" + v
	}
	u, err := url.Parse(route.ReplaceAllString(v, ""))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "" {
		return errors.New("want an http or https URL without a query, such as http://127.0.0.1:11434")
	}
	if _, err := strconv.ParseUint(u.Port(), 10, 16); err != nil && u.Port() != "" {
		return errors.New("the port is above 65535")
	}
	if upstream.PointsAt(u, s.Listen) {
		return upstream.ErrLoop
	}
	s.Upstream = u
	return nil
}

func parseDataDir(s *Settings, v string) (err error) {
	if v == "" {
		return errors.New("want a folder")
	}
	s.DataDir, err = filepath.Abs(ExpandHome(v))
	return err
}

func defaultDataDir() (string, error) {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "hamr"), nil
	}
	place, below := os.UserHomeDir, ".local/share/hamr"
	switch runtime.GOOS {
	case "darwin":
		place, below = os.UserConfigDir, "hamr" // Application Support
	case "windows":
		place, below = os.UserCacheDir, "hamr" // the local application data, which do not roam
	}
	dir, err := place()
	if err != nil {
		return "", fmt.Errorf("find a place for the data: %w; set --data-dir", err)
	}
	return filepath.Join(dir, below), nil
}

// ExpandHome does for a path what a shell would.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(filepath.ToSlash(path)+"/", "~/") {
		return filepath.Join(home, path[1:])
	}
	return path
}

func parseCount(n *int, v string, least int) (err error) {
	*n, err = strconv.Atoi(v)
	if err != nil || *n < least {
		return fmt.Errorf("want a whole number, %d or more", least)
	}
	return nil
}

func parseSimilarity(s *Settings, v string) error {
	x, err := strconv.ParseFloat(v, 64)
	if inRange := x >= 0 && x <= 1; err != nil || !inRange {
		return errors.New("want a number from 0 to 1, such as 0.3")
	}
	s.Recall.MinSimilarity = x
	return nil
}

var offset = regexp.MustCompile(`^(?i:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?$`)

func parseZone(s *Settings, v string) (err error) {
	if m := offset.FindStringSubmatch(v); m != nil {
		d, _ := time.ParseDuration(m[1] + m[2] + "h0" + m[3] + "m")
		s.Zone = time.FixedZone(v, int(d.Seconds()))
	} else if s.Zone, err = time.LoadLocation(v); err != nil || v == "" {
		return errors.New("want a zone such as Europe/Lisbon, with its capitals, or an offset such as +09:00")
	}
	return nil
}

func parseSwitch(on *bool, v string) error {
	switch strings.ToLower(v) {
	case "1", "true", "yes", "on":
		*on = true
	case "0", "false", "no", "off":
		*on = false
	default:
		return errors.New("want true or false")
	}
	return nil
}

func readText(path string) (string, error) {
	text, err := os.ReadFile(ExpandHome(path))
	if err == nil {
		text, err = lang.Decode(text)
	}
	return string(text), err
}

func parsePatterns(s *Settings, v string) error {
	text, err := readText(v)
	if err == nil {
		s.Chats.Patterns, err = clients.NewTable(text)
	}
	return err
}

func parseOntology(s *Settings, v string) error {
	text, err := readText(v)
	if err == nil {
		s.Ontology, err = facts.Extend(text)
	}
	return err
}

// ParseAge reads a duration that is more than none, which may also be in days, weeks or years.
func ParseAge(v string) (time.Duration, error) {
	const longest = 200 * 365 * 24 * time.Hour
	if strings.TrimLeft(v, "0123456789") == "m" { // a wrong guess would erase
		return 0, errors.New("m could be minutes or months; write such as 6m0s or 180d")
	}
	age, err := time.ParseDuration(v)
	for suffix, unit := range map[string]time.Duration{"d": 24 * time.Hour, "w": 7 * 24 * time.Hour, "y": 365 * 24 * time.Hour} {
		if count, found := strings.CutSuffix(v, suffix); found {
			var n uint64
			n, err = strconv.ParseUint(count, 10, 32)
			age = min(time.Duration(n), longest/unit) * unit
		}
	}
	if err != nil || age <= 0 {
		return 0, errors.New("want a whole number of years, weeks or days, or a time, such as 1y, 8w, 90d or 12h")
	}
	return age, nil
}

func parseRetention(s *Settings, v string) (err error) {
	s.Retention, err = ParseAge(v)
	return err
}

func parseTiers(s *Settings, v string) error {
	for _, tier := range list(v) {
		kind := memory.Kind(strings.TrimSuffix(tier, "s"))
		if kind != memory.Fact && kind != memory.Episode && kind != memory.Topic {
			return fmt.Errorf("%q is not facts, episodes or topics", tier)
		}
		s.Without = append(s.Without, kind)
	}
	return nil
}

func list(v string) []string {
	return strings.FieldsFunc(v, func(r rune) bool { return r == ',' || r == ' ' })
}

func parseTrust(s *Settings, v string) error {
	s.Guard.Trust = access.Trust{Forwarded: true}
	if v == "none" {
		return nil
	}
	if len(list(v)) == 0 {
		return errors.New("want ranges such as 192.168.1.0/24, or none")
	}
	for _, peer := range list(v) {
		prefix, err := netip.ParsePrefix(peer)
		if a, notAddress := netip.ParseAddr(peer); notAddress == nil {
			prefix, err = a.Unmap().Prefix(a.Unmap().BitLen())
		}
		switch {
		case peer == "loopback":
			s.Guard.Trust.Peers = append(s.Guard.Trust.Peers, access.Loopback.Peers...)
		case err != nil:
			return fmt.Errorf("%q is not an address, a range such as 192.168.1.0/24, or loopback", peer)
		default:
			s.Guard.Trust.Peers = append(s.Guard.Trust.Peers, prefix)
		}
	}
	return nil
}

func parseHosts(s *Settings, v string) error {
	for _, host := range list(v) {
		if _, err := netip.ParseAddr(host); err != nil && strings.ContainsAny(host, "/:") {
			return fmt.Errorf("%q is not a bare host name, such as chat.example.org", host)
		}
		s.Guard.Hosts = append(s.Guard.Hosts, host)
	}
	return nil
}

func parseOrigins(s *Settings, v string) error {
	for _, origin := range list(v) {
		origin = strings.TrimSuffix(origin, "/")
		if _, host, found := strings.Cut(origin, "://"); origin != "*" && origin != "null" && (!found || strings.Contains(host, "/")) {
			return fmt.Errorf("%q is not an origin, such as https://chat.example.org", origin)
		}
		s.Guard.Origins = append(s.Guard.Origins, origin)
	}
	return nil
}

// Package access decides who may come in, and whose memory a request is for.
package access

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"hamr/internal/upstream"
)

// Refusal is a reason to turn a request away.
type Refusal struct {
	Status  int
	Message string
}

func refuse(status int, format string, args ...any) *Refusal {
	return &Refusal{status, fmt.Sprintf(format, args...)}
}

// Guard holds the owner's rules.
type Guard struct {
	Trust Trust
	// Hosts and Origins add to those accepted anyway. * stands for any characters.
	Hosts, Origins []string
	// WebUISecret verifies the tokens in which Open WebUI names its users.
	WebUISecret string
}

// Trust is the set of peers that need no key and may name any user.
type Trust struct {
	Peers []netip.Prefix
	// Forwarded extends the trust to requests that such a peer passes on for
	// others. It is off by default, so that a reverse proxy on the same machine
	// does not open the memory to the world.
	Forwarded bool
}

// Loopback is the default Trust.
var Loopback = Trust{Peers: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}}

// Admit checks a request whose scope prefix is gone from its path.
func (g Guard) Admit(r *http.Request) *Refusal {
	if !g.acceptsHost(r.Host) {
		return refuse(http.StatusForbidden, "the host name %q is not one of this machine's; if it is, add it with --allow-host", r.Host)
	}
	if origin := r.Header.Get("Origin"); origin != "" && !sameOrigin(origin, r.Host) {
		if Ours(r) {
			return refuse(http.StatusForbidden, "pages from %s may not call hamr's own routes", origin)
		}
		if !g.acceptsOrigin(origin) {
			return refuse(http.StatusForbidden, "pages from %s may not chat through hamr; to let them, add the origin with --allow-origin", origin)
		}
	}
	// An image, a script or a link has no Origin, but browsers say where it is from.
	if site := r.Header.Get("Sec-Fetch-Site"); Ours(r) && site != "" && site != "same-origin" && site != "none" && !opensInspector(r) {
		return refuse(http.StatusForbidden, "pages of other sites may not call hamr's own routes; they may only link to /hamr/")
	}
	if _, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); isKey(bearer) || isKey(r.Header.Get("X-Api-Key")) {
		return refuse(http.StatusUnauthorized, "the key is not valid")
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := peer.Addr().Unmap().WithZone("")
	if !slices.ContainsFunc(g.Trust.Peers, func(p netip.Prefix) bool { return p.Contains(address) }) {
		return refuse(http.StatusUnauthorized, "%s is not a trusted peer; to let it in, add it to --trust", address)
	}
	if !g.Trust.Forwarded && (r.Header["Forwarded"] != nil || r.Header["X-Forwarded-For"] != nil) {
		return refuse(http.StatusUnauthorized, "the request came through a proxy; to trust all that it passes on, set --trust %s", address)
	}
	return nil
}

// Ours reports whether a request is for hamr's own routes, not the upstream's.
func Ours(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path+"/", "/hamr/")
}

// opensInspector reports whether a request is a browser's for the inspector's
// page, in a window of its own. Opening that changes nothing.
func opensInspector(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.TrimSuffix(r.URL.Path, "/") == "/hamr" && r.Header.Get("Sec-Fetch-Dest") == "document"
}

func isKey(credential string) bool { return strings.HasPrefix(strings.TrimSpace(credential), "hamr_") }

var (
	machineName, _ = os.Hostname()
	localHosts     = []string{"", "localhost", "*.localhost", "*.local", "*.internal", machineName}
)

// acceptsHost stops DNS rebinding, in which another site's name comes to point
// at this machine. The upstream cannot, since it is sent its own name.
func (g Guard) acceptsHost(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	host = strings.TrimSuffix(strings.Trim(host, "[]"), ".")
	if a, err := netip.ParseAddr(host); err == nil {
		if a = a.Unmap(); a.IsPrivate() || a.IsUnspecified() || upstream.IsLocal(a) {
			return true
		}
	}
	return matchesAny(localHosts, host) || matchesAny(g.Hosts, host)
}

func sameOrigin(origin, host string) bool {
	return strings.EqualFold(origin, "http://"+host) || strings.EqualFold(origin, "https://"+host)
}

// acceptsOrigin accepts what Ollama does. llama.cpp accepts any, which would
// let every page on the web ask the model what it remembers.
func (g Guard) acceptsOrigin(origin string) bool {
	if u, err := url.Parse(origin); err == nil {
		switch u.Scheme {
		case "app", "file", "tauri", "vscode-webview", "vscode-file":
			return true
		case "http", "https":
			if slices.Contains([]string{"localhost", "127.0.0.1", "0.0.0.0", "::1"}, u.Hostname()) {
				return true
			}
		}
	}
	return matchesAny(g.Origins, origin)
}

func matchesAny(patterns []string, s string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(strings.ToLower(pattern), strings.ToLower(s)) })
}

func matches(pattern, s string) bool {
	head, tail, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == s
	}
	s, found := strings.CutPrefix(s, head)
	for i := 0; found && i <= len(s); i++ {
		if matches(tail, s[i:]) {
			return true
		}
	}
	return false
}

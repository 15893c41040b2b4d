// Package access decides who may come in, and whose memory a request is for.
package access

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"hamr/internal/memory"
	"hamr/internal/upstream"
)

// Refusal is a reason to turn a request away.
type Refusal struct {
	Status     int
	Message    string
	RetryAfter time.Duration // if waiting helps
}

func refuse(status int, format string, args ...any) *Refusal {
	return &Refusal{Status: status, Message: WithoutKeys(fmt.Sprintf(format, args...))}
}

func (r *Refusal) Error() string { return r.Message }

// SetHeaders adds those that go with it to a reply's.
func (r *Refusal) SetHeaders(reply http.Header) {
	if r.Status == http.StatusUnauthorized {
		reply.Set("WWW-Authenticate", "Bearer")
	}
	if r.RetryAfter > 0 {
		reply.Set("Retry-After", fmt.Sprint(int(r.RetryAfter.Seconds())))
	}
}

// Guard holds the owner's rules.
type Guard struct {
	Trust Trust
	// Lock makes trusted peers show a key too, for hamr's own routes.
	Lock   bool
	Limits Limits
	// Hosts and Origins add to those accepted anyway. * stands for any characters.
	Hosts, Origins []string
	// WebUISecret verifies the tokens in which Open WebUI names its users.
	WebUISecret string

	keys  *Keyring
	users Users
	meter *meter
}

// Users is what a Guard asks of the engine.
type Users interface {
	Resolve(ctx context.Context, scope memory.Scope) (memory.Scope, error)
	Size(ctx context.Context, scope memory.Scope) (int64, error)
}

// With returns a guard that is ready to admit requests.
func (g Guard) With(keys *Keyring, users Users) *Guard {
	g.keys, g.users, g.meter = keys, users, new(meter)
	return &g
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

// Admit finds out who is calling, and for which scope. It returns the request with that
// Identity in its context, and without its prefixes and keys, even if it refuses it.
func (g *Guard) Admit(r *http.Request) (_ *http.Request, refusal *Refusal) {
	r, who, badName := g.scoped(r)
	if refusal = g.checkOrigin(r); refusal == nil {
		who.Rights, refusal = g.rights(r)
	}
	refusal = cmp.Or(refusal, badName)
	if refusal == nil && keyInAddress(r, who) {
		refusal = refuse(http.StatusBadRequest, "a key does not belong in an address or a name; send it as Authorization: Bearer, or as X-Api-Key")
	}
	if refusal == nil && who.Key.Kind == memory.UserKey {
		refusal = g.bind(r, &who)
	}
	if refusal == nil && who.Doubt != nil && Ours(r) {
		refusal = refuse(http.StatusUnauthorized, "%v", who.Doubt)
	}
	return r.WithContext(context.WithValue(r.Context(), identityKey{}, who)), refusal
}

// bind makes a request with a user's key that user's, whatever a front end's headers say.
func (g *Guard) bind(r *http.Request, who *Identity) *Refusal {
	leadsTo := func(user string) string {
		scope, _ := g.users.Resolve(r.Context(), memory.Scope{User: user}) // else it is the name itself
		return scope.User
	}
	named := r.Header[UserHeader]
	if strings.HasPrefix(who.Prefix, "/u/") {
		named = append([]string{who.User}, named...)
	}
	for _, user := range named {
		if user != who.Key.User && leadsTo(user) != leadsTo(who.Key.User) {
			return refuse(http.StatusForbidden, "the key acts only for the user %q, and the request names another", who.Key.User)
		}
	}
	who.User, who.UserNamed, who.DisplayName, who.Doubt = who.Key.User, true, "", nil
	return nil
}

// checkOrigin keeps out the pages of other sites.
func (g *Guard) checkOrigin(r *http.Request) *Refusal {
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
	return nil
}

// AllowsPage reports whether a request comes from a page that may use the upstream's routes.
func (g *Guard) AllowsPage(r *http.Request) bool {
	return r.Header.Get("Origin") != "" && !Ours(r) && g.checkOrigin(r) == nil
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

var (
	machineName, _ = os.Hostname()
	localHosts     = []string{"", "localhost", "*.localhost", "*.local", "*.internal", machineName}
)

// acceptsHost stops DNS rebinding, in which another site's name comes to point
// at this machine. The upstream cannot, since it is sent its own name.
func (g *Guard) acceptsHost(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	host = strings.TrimSuffix(strings.Trim(host, "[]"), ".")
	if a, err := netip.ParseAddr(host); err == nil {
		a = a.Unmap()
		if a.IsPrivate() || a.IsUnspecified() || upstream.IsLocal(a) {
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
func (g *Guard) acceptsOrigin(origin string) bool {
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

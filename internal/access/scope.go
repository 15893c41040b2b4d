package access

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"hamr/internal/memory"
)

// The headers that name a scope.
const (
	UserHeader  = "X-Hamr-User"
	SpaceHeader = "X-Hamr-Space"
)

// Identity is what a request's path and headers say about whose it is.
type Identity struct {
	memory.Scope // with the user who acts, also in a shared space
	Rights
	Reads                 []string // the shared spaces to read beside it
	UserNamed, SpaceNamed bool     // else they are the defaults
	Prefix                string   // what was taken off the path, still escaped
	DisplayName           string   // what the client calls the user, if it says
	// Doubt is set if it claims a user that cannot be verified. It must then reach no memory.
	Doubt error

	guard *Guard
}

// Locked reports whether hamr's own routes need a key from every peer.
func (who Identity) Locked() bool { return who.guard.Lock || len(who.guard.Trust.Peers) == 0 }

type identityKey struct{}

// Who returns what Admit found for the request with this context.
func Who(ctx context.Context) Identity { return ctx.Value(identityKey{}).(Identity) }

// Scope returns the scope that Admit found for the request with this context.
func Scope(ctx context.Context) memory.Scope { return Who(ctx).Kept() }

// scoped finds the scope that a request names. It returns the request
// without the prefixes /u/NAME, /s/NAME and /r/@NAME, even if
// it refuses the names.
func (g *Guard) scoped(r *http.Request) (*http.Request, Identity, *Refusal) {
	who := Identity{guard: g}
	path := r.URL.EscapedPath()
	name := func(prefix, header, fallback string) (string, bool) {
		if rest, found := strings.CutPrefix(path, prefix); found {
			escaped, rest, _ := strings.Cut(rest, "/")
			who.Prefix += prefix + escaped
			// A base URL that ends in a slash often leaves two.
			path = "/" + strings.TrimLeft(rest, "/")
			name, _ := url.PathUnescape(escaped) // the server has parsed it once
			return name, true
		}
		if values := r.Header[header]; values != nil {
			return values[0], true
		}
		return fallback, false
	}
	who.User, who.UserNamed = name("/u/", UserHeader, memory.DefaultUser)
	who.Space, who.SpaceNamed = name("/s/", SpaceHeader, memory.DefaultSpace)
	reads := strings.Join(r.Header[ReadHeader], ",")
	if rest, _ := url.PathUnescape(path); strings.HasPrefix(rest, "/r/@") || strings.HasPrefix(rest, "/r/"+memory.NoSpaces) { // else it is the upstream's
		prefixed, _ := name("/r/", ReadHeader, "")
		reads += "," + prefixed
	}
	if !who.UserNamed {
		var user string
		if user, who.DisplayName, who.Doubt = g.webUIUser(r.Header); user != "" {
			who.User, who.UserNamed = NameFor(user), true
		}
	}

	u := *r.URL
	u.RawPath = cmp.Or(path, "/")
	u.Path, _ = url.PathUnescape(u.RawPath)
	r = r.WithContext(r.Context())
	r.URL = &u
	_, badName := memory.NewScope(who.User, who.Space)
	var err error
	who.Reads, err = memory.ParseReads(reads)
	if cmp.Or(badName, err) != nil {
		return r, who, refuse(http.StatusBadRequest, "%v", cmp.Or(badName, err))
	}
	return r, who, nil
}

// NameFor returns a client's own name for a user or, if that is not valid here, a hash of it.
func NameFor(user string) string {
	if _, err := memory.NewScope(user, memory.DefaultSpace); err != nil {
		return fmt.Sprintf("sha256-%x", sha256.Sum256([]byte(user)))
	}
	return user
}

// webUIUser returns the id and the name of the account that Open WebUI names, if it does.
func (g *Guard) webUIUser(header http.Header) (id, name string, err error) {
	token := header.Get("X-OpenWebUI-User-Jwt")
	id = header.Get("X-OpenWebUI-User-Id")
	switch {
	case token == "" && id != "" && g.WebUISecret != "":
		return "", "", errors.New("--webui-secret is set, and Open WebUI names a user without a signed token")
	case token == "":
		name, _ = url.PathUnescape(header.Get("X-OpenWebUI-User-Name")) // a broken one is none
		return id, name, nil
	case g.WebUISecret == "":
		return "", "", errors.New("the token from Open WebUI cannot be verified; set --webui-secret to its FORWARD_USER_INFO_HEADER_JWT_SECRET")
	}
	var claims struct {
		jwt.RegisteredClaims
		Name string `json:"name"`
	}
	_, err = jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return []byte(g.WebUISecret), nil },
		jwt.WithValidMethods([]string{"HS256"}), jwt.WithIssuer("open-webui"), jwt.WithExpirationRequired(), jwt.WithLeeway(time.Minute))
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return "", "", errors.New("the token from Open WebUI has expired; compare the two clocks")
	case err != nil || claims.Subject == "":
		return "", "", errors.New("the token from Open WebUI is not valid; compare --webui-secret with its FORWARD_USER_INFO_HEADER_JWT_SECRET")
	}
	return claims.Subject, claims.Name, nil
}

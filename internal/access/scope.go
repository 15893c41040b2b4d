package access

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"hamr/internal/memory"
)

// The headers that name a scope.
const (
	UserHeader  = "X-Hamr-User"
	SpaceHeader = "X-Hamr-Space"
)

type (
	scopeKey  struct{}
	prefixKey struct{}
)

// Prefix returns what Scoped took off the path of the request with this context, still escaped.
func Prefix(ctx context.Context) string { return ctx.Value(prefixKey{}).(string) }

// Scope returns the scope that Scoped found for the request with this context.
func Scope(ctx context.Context) memory.Scope { return ctx.Value(scopeKey{}).(memory.Scope) }

// Scoped finds the scope that a request names. It returns the request with the
// scope in its context and without the prefixes /u/NAME and /s/NAME, even if
// it refuses the names.
func Scoped(r *http.Request) (*http.Request, *Refusal) {
	path, taken := r.URL.EscapedPath(), ""
	name := func(prefix, header, fallback string) string {
		if rest, found := strings.CutPrefix(path, prefix); found {
			escaped, rest, _ := strings.Cut(rest, "/")
			taken += prefix + escaped
			// A base URL that ends in a slash often leaves two.
			path = "/" + strings.TrimLeft(rest, "/")
			name, _ := url.PathUnescape(escaped) // the server has parsed it once
			return name
		}
		if values := r.Header[header]; values != nil {
			return values[0]
		}
		return fallback
	}
	scope, err := memory.NewScope(name("/u/", UserHeader, memory.DefaultUser), name("/s/", SpaceHeader, memory.DefaultSpace))

	u := *r.URL
	u.RawPath = cmp.Or(path, "/")
	u.Path, _ = url.PathUnescape(u.RawPath)
	r = r.WithContext(context.WithValue(context.WithValue(r.Context(), scopeKey{}, scope), prefixKey{}, taken))
	r.URL = &u
	if err != nil {
		return r, refuse(http.StatusBadRequest, "%v", err)
	}
	return r, nil
}

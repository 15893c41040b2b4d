package access

import (
	"encoding/base64"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// takeKeys removes our keys from all headers, and returns those that came where keys belong.
func takeKeys(header http.Header) (keys []string) {
	for name, values := range header {
		header[name] = slices.DeleteFunc(values, func(value string) bool {
			credential := strings.TrimSpace(value)
			if scheme, rest, has := strings.Cut(credential, " "); has && name == "Authorization" {
				credential = strings.TrimSpace(rest)
				if strings.EqualFold(scheme, "Basic") {
					plain, _ := base64.StdEncoding.DecodeString(credential) // else it is the upstream's to refuse
					value += string(plain)
				}
			}
			if (name == "Authorization" || name == "X-Api-Key") && strings.HasPrefix(credential, KeyPrefix) {
				keys = append(keys, credential)
				return true
			}
			return keyShape.MatchString(value)
		})
		if len(header[name]) == 0 {
			delete(header, name)
		}
	}
	return slices.Compact(keys)
}

// keyInAddress reports whether a key would become a name, or go to the upstream in a URL.
func keyInAddress(r *http.Request, who Identity) bool {
	text := who.User + "/" + who.Space + "/" + r.URL.Path
	if !Ours(r) { // the owner may search for one that was stored
		query, _ := url.QueryUnescape(r.URL.RawQuery)
		text += "?" + query + "?" + r.URL.RawQuery
	}
	return keyShape.MatchString(text)
}

// rights finds out who the caller is, and leaves the request without keys.
func (g *Guard) rights(r *http.Request) (Rights, *Refusal) {
	switch keys := takeKeys(r.Header); len(keys) {
	case 0:
	case 1:
		key, refusal := g.keys.check(r.Context(), keys[0], !Ours(r) || r.URL.Path == "/hamr/metrics")
		if key.ReadOnly {
			return Rights{key, "the key is read-only"}, refusal
		}
		return Rights{Key: key}, refusal
	default:
		return Rights{}, refuse(http.StatusUnauthorized, "the request has two different keys of hamr's; send one")
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := peer.Addr().Unmap().WithZone("")
	switch {
	case !slices.ContainsFunc(g.Trust.Peers, func(p netip.Prefix) bool { return p.Contains(address) }):
		return Rights{}, keyless("%s is not a trusted peer; send a key, or add it to --trust", address)
	case !g.Trust.Forwarded && (r.Header["Forwarded"] != nil || r.Header["X-Forwarded-For"] != nil):
		return Rights{}, keyless("the request came through a proxy; send a key or, to trust all that it passes on, set --trust %s", address)
	case g.Lock && Ours(r):
		return Rights{}, keyless("hamr's own routes are locked; send a key")
	}
	return Trusted, nil
}

func keyless(format string, args ...any) *Refusal {
	return refuse(http.StatusUnauthorized, format+`. "hamr keys create" makes one`, args...)
}

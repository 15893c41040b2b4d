// Package upstream is hamr's line to the model server.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"
)

// ProbeHeader marks our own probe. Every hamr answers it with 508, which shows
// up a loop however many proxies it runs through.
const ProbeHeader = "X-Hamr-Probe"

// UserAgent marks hamr's own questions about a model.
const UserAgent = "hamr"

// ErrLoop means that the upstream is hamr.
var ErrLoop = errors.New("that is hamr itself; set --upstream to the model server, such as http://127.0.0.1:11434")

// Server is a model server.
type Server struct {
	URL       *url.URL
	key       string
	transport *http.Transport
	hangsUp   atomic.Bool // it can close a connection right after a reply, unannounced, so none is kept
	models    catalog
	traffic   traffic
}

// New returns the server at a base URL. Key is hamr's own for it, if it has one.
func New(base *url.URL, key string) *Server {
	// There is no limit on the wait for a reply: a queue, a model's loading and a long prompt can take minutes.
	return &Server{URL: base, key: key, transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     4 * time.Second, // llama.cpp and uvicorn hang up after five
	}}
}

func (s *Server) String() string { return s.URL.Redacted() }

// RoundTrip implements http.RoundTripper. To a request without credentials it
// adds hamr's key, or else those in the server's URL.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	bare := r.Header.Get("Authorization") == "" && r.URL.Host == s.URL.Host // a redirect may lead elsewhere
	if user := s.URL.User; bare && s.key != "" && r.Header.Get("X-Api-Key") == "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+s.key)
	} else if bare && user != nil {
		password, _ := user.Password()
		r = r.Clone(r.Context())
		r.SetBasicAuth(user.Username(), password)
	}
	for {
		var reused, answered atomic.Bool
		try := r.WithContext(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{
			GotConn:              func(c httptrace.GotConnInfo) { reused.Store(c.Reused) },
			GotFirstResponseByte: func() { answered.Store(true) },
		}))
		try.Close = r.Close || s.hangsUp.Load()
		reply, err := s.transport.RoundTrip(try)
		if err == nil && reply.Header.Get("Server") == "llama.cpp" {
			s.hangsUp.Store(true)
		}
		// A kept connection may be closed just as it is used. Each try uses one up.
		if err == nil || !reused.Load() || answered.Load() || r.GetBody == nil || r.Context().Err() != nil {
			return reply, err
		}
		r = r.Clone(r.Context())
		if r.Body, err = r.GetBody(); err != nil {
			return nil, err
		}
	}
}

// Unreachable words a failure to reach the server for the person who must act.
func (s *Server) Unreachable(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return fmt.Errorf("cannot reach the upstream at %s (%w); start it, for example with \"ollama serve\", or set --upstream", s, err)
}

// Probe reports whether the server answers, with nearly any status.
func (s *Server) Probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, http.MethodHead, s.URL.String()+"/", nil)
	if err != nil {
		return err
	}
	r.Header.Set(ProbeHeader, "1")
	reply, err := s.RoundTrip(r)
	if err != nil {
		return s.Unreachable(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode == http.StatusLoopDetected {
		return fmt.Errorf("upstream %s: %w", s, ErrLoop)
	}
	if reply.StatusCode == http.StatusNotFound && s.URL.Path != "" {
		return fmt.Errorf("%s gives 404; if chats fail too, take the path off --upstream", s)
	}
	return nil
}

// PointsAt reports whether a URL leads to a server that listens on address,
// as far as the names and numbers tell.
func PointsAt(u *url.URL, address string) bool {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return false
	}
	n, _ := strconv.Atoi(port)
	theirs, err := strconv.Atoi(u.Port())
	if err != nil {
		theirs = map[string]int{"http": 80, "https": 443}[u.Scheme]
	}
	if theirs != n {
		return false
	}
	ours := resolve(host)
	everywhere := host == "" || slices.ContainsFunc(ours, netip.Addr.IsUnspecified)
	return slices.ContainsFunc(resolve(u.Hostname()), func(a netip.Addr) bool {
		if a.IsUnspecified() { // dialling it reaches loopback
			return everywhere || slices.ContainsFunc(ours, netip.Addr.IsLoopback)
		}
		return slices.Contains(ours, a) || everywhere && IsLocal(a)
	})
}

func resolve(host string) []netip.Addr {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for i, a := range addresses {
		addresses[i] = a.Unmap()
	}
	return addresses
}

// IsLocal reports whether an address is one of this machine's.
func IsLocal(a netip.Addr) bool {
	if a.IsLoopback() {
		return true
	}
	interfaces, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(interfaces, func(own net.Addr) bool {
		prefix, err := netip.ParsePrefix(own.String())
		return err == nil && prefix.Addr() == a.WithZone("")
	})
}

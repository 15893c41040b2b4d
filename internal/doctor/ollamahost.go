package doctor

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"runtime"
	"strconv"
	"strings"

	"hamr/internal/upstream"
)

// ollamaHost looks at OLLAMA_HOST, which tells both Ollama's command where to call and its server where to listen.
func (d *doctor) ollamaHost(_ context.Context, r *report) {
	ollama, up := ollamaAddress(d.OllamaHost), d.upstreamURL()
	if ollama == nil || d.Listen == "" {
		return
	}
	if upstream.PointsAt(ollama, d.Listen) || upstream.PointsAt(&url.URL{Scheme: d.Scheme, Host: d.Listen}, ollama.Host) {
		level := Problem
		if up != nil && !onThisMachine(up) { // then no Ollama is likely to start here
			level = Note
		}
		r.add(level, "it names hamr's address, "+ollama.Host+`: an "ollama serve" or a desktop app that starts with it fights hamr for that port`,
			unsetOllamaHost()+", and set it for one command at a time: "+forOneCommand(ollama.Host))
		return
	}
	switch {
	case up == nil:
	case upstream.PointsAt(up, ollama.Host):
		r.ok("it names the upstream, " + ollama.Host)
	default:
		if host := ollama.Hostname(); net.ParseIP(host).IsUnspecified() {
			ollama.Host = net.JoinHostPort("127.0.0.1", ollama.Port())
		}
		r.note("it puts Ollama at "+ollama.Host+", but the upstream is "+up.Redacted(), "if that Ollama is your model server: hamr serve --upstream "+word(ollama.String()))
	}
}

// ollamaAddress reads the variable as Ollama does. It returns nil for one that is not set.
func ollamaAddress(variable string) *url.URL {
	rest := strings.TrimSpace(strings.Trim(strings.TrimSpace(variable), `"'`))
	if rest == "" {
		return nil
	}
	scheme, usual := "http", "11434"
	if before, after, has := strings.Cut(rest, "://"); has {
		scheme, rest, usual = before, after, cmp.Or(map[string]string{"http": "80", "https": "443"}[before], usual)
	}
	rest = rest[strings.LastIndex(rest, "@")+1:] // a password is not for printing
	rest, _, _ = strings.Cut(rest, "/")
	host, port, err := net.SplitHostPort(rest)
	if err != nil {
		host = cmp.Or(strings.Trim(rest, "[]"), "127.0.0.1")
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		port = usual
	}
	return &url.URL{Scheme: scheme, Host: net.JoinHostPort(cmp.Or(host, "0.0.0.0"), port)}
}

func onThisMachine(u *url.URL) bool {
	return upstream.PointsAt(&url.URL{Host: net.JoinHostPort(u.Hostname(), "1")}, ":1")
}

func unsetOllamaHost() string {
	switch runtime.GOOS {
	case "windows":
		return `remove OLLAMA_HOST from your account's environment variables (reg delete HKCU\Environment /v OLLAMA_HOST, then sign in again)`
	case "darwin":
		return "unset OLLAMA_HOST (also in your shell's profile, and for the app: launchctl unsetenv OLLAMA_HOST)"
	}
	return "unset OLLAMA_HOST (also in your shell's profile and Ollama's service)"
}

func forOneCommand(address string) string {
	if runtime.GOOS == "windows" {
		return `cmd /c "set OLLAMA_HOST=` + address + `&& ollama run MODEL"`
	}
	return "OLLAMA_HOST=" + word(address) + " ollama run MODEL"
}

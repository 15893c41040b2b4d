package hub

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultEndpoint = "https://huggingface.co"
	defaultTimeout  = 10 * time.Second
	// People switch a timeout off with a huge number, which must not overflow.
	maxTimeout = 24 * time.Hour
)

// settings follow huggingface_hub, the hub's Python client, so that a machine
// set up for it needs nothing more.
type settings struct {
	endpoint *url.URL
	token    string
	offline  string // the variable that forbids downloads, if any
	dir      string // hamr's cache
	hubCache string // huggingface_hub's cache

	replyTimeout time.Duration // for the headers of a reply
	stallTimeout time.Duration // for each read of its body
	backoff      time.Duration // before the first retry
}

func readSettings(env environment) (settings, error) {
	endpoint, err := url.Parse(cmp.Or(env("HF_ENDPOINT"), defaultEndpoint))
	if err != nil || endpoint.Host == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return settings{}, fmt.Errorf("HF_ENDPOINT must be a URL such as %s", defaultEndpoint)
	}
	etagTimeout, err := env.timeout("HF_HUB_ETAG_TIMEOUT")
	if err != nil {
		return settings{}, err
	}
	stallTimeout, err := env.timeout("HF_HUB_DOWNLOAD_TIMEOUT")
	if err != nil {
		return settings{}, err
	}
	userCache := env.path("XDG_CACHE_HOME")
	if userCache == "" {
		if userCache, err = os.UserCacheDir(); err != nil {
			return settings{}, fmt.Errorf("find a directory for models: %w; set XDG_CACHE_HOME", err)
		}
	}

	// huggingface_hub uses ~/.cache on every system, unlike os.UserCacheDir.
	xdgCache := cmp.Or(env.path("XDG_CACHE_HOME"), filepath.Join(env.home(), ".cache"))
	hubHome := cmp.Or(env.path("HF_HOME"), filepath.Join(xdgCache, "huggingface"))
	return settings{
		endpoint: endpoint,
		token:    env.token(hubHome),
		offline:  env.firstTrue("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"),
		dir:      filepath.Join(userCache, "hamr", "models"),
		hubCache: cmp.Or(env.path("HF_HUB_CACHE"), env.path("HUGGINGFACE_HUB_CACHE"), filepath.Join(hubHome, "hub")),
		// huggingface_hub asks for a file's metadata and then for the file, each
		// with its own timeout. Our one request stands for both.
		replyTimeout: max(etagTimeout, stallTimeout),
		stallTimeout: stallTimeout,
		backoff:      time.Second,
	}, nil
}

// An environment returns the value of a variable, or "" if it is not set.
type environment func(name string) string

func (env environment) home() string {
	home, _ := os.UserHomeDir() // without one, there is just no cache to reuse
	return cmp.Or(env("HOME"), home)
}

// path returns a variable with a leading ~ and any variables in it expanded.
func (env environment) path(name string) string {
	path := os.Expand(env(name), env)
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return env.home() + rest
	}
	return path
}

// firstTrue returns the first of names whose variable is switched on, or "".
func (env environment) firstTrue(names ...string) string {
	for _, name := range names {
		if slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(env(name))) {
			return name
		}
	}
	return ""
}

func (env environment) timeout(name string) (time.Duration, error) {
	value := env(name)
	if value == "" {
		return defaultTimeout, nil
	}
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, maxTimeout.Seconds()) * float64(time.Second)), nil
	}
	return 0, fmt.Errorf("%s must be a positive number of seconds, not %q", name, value)
}

func (env environment) token(hubHome string) string {
	if env.firstTrue("HF_HUB_DISABLE_IMPLICIT_TOKEN") != "" {
		return ""
	}
	token := cmp.Or(env("HF_TOKEN"), env("HUGGING_FACE_HUB_TOKEN"))
	if token == "" {
		// Public models need no token, so an unreadable file is not an error.
		saved, _ := os.ReadFile(cmp.Or(env.path("HF_TOKEN_PATH"), filepath.Join(hubHome, "token")))
		token = string(saved)
	}
	return strings.TrimSpace(token)
}

package e2e

import (
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	. "hamr/test/harness"
)

func freePort(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer l.Close()
	_, port, _ := net.SplitHostPort(l.Addr().String())
	return port
}

func TestPrecedence(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).WithoutPostgres()
	expect := func(folder string, args ...string) string {
		t.Helper()
		s := home.Serve(up.URL, args...)
		defer s.Kill()
		Contains(t, s.Log(), filepath.Join(home.Dir, folder)+"\n")
		return s.Log()
	}
	expect("data/hamr")
	home.Write("config/hamr.env", "HAMR_DATA_DIR=file")
	expect("file")
	home.Write(".env", "MEMORY_STORAGE_PATH=dot-alias")
	Contains(t, expect("dot-alias"), "using MEMORY_STORAGE_PATH=dot-alias from .env")
	home.With("MEMORY_STORAGE_PATH=alias")
	Contains(t, expect("alias"), "using MEMORY_STORAGE_PATH=alias from the environment")
	home.With("FIRST=d").Write(".env", "second=o\nHAMR_DATA_DIR=$FIRST${second}${THIRD:-t}\nHAMR_BUGDET=5")
	Contains(t, expect("dot"), "using HAMR_DATA_DIR=dot from .env", "ignoring HAMR_BUGDET")
	home.With("HAMR_DATA_DIR=variable")
	Lacks(t, expect("variable"), "using")
	expect("flag", "--data-dir", "flag")
}

func TestOllamaMemoryProxyConfiguration(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).WithoutPostgres().WithEmbedder().With("PROXY_PORT=0", "OLLAMA_HOST=127.0.0.1:1")
	home.Write(".env", "\ufeff"+strings.Join([]string{
		"PROXY_HOST=127.0.0.1", "# caf\xe9", "export OLLAMA_BASE_URL=\"" + up.URL + "/\"", "EMBEDDING_MODEL = all-MiniLM-L6-v2 # small",
		"OTHER_SECRET=\"never closed", "search_top_k=1", "SIMILARITY_THRESHOLD='0.3'", "MEMORY_STORAGE_PATH=./ollama_memory_data",
	}, "\r\n"))
	s := home.Start()
	Contains(t, s.Log(), "PROXY_HOST=127.0.0.1 from .env and PROXY_PORT=0 from the environment", "OLLAMA_BASE_URL", "EMBEDDING_MODEL",
		"SEARCH_TOP_K=1", "SIMILARITY_THRESHOLD=0.3", up.URL+" (answers)", filepath.Join(home.Dir, "ollama_memory_data"))
	Lacks(t, s.Log(), "never closed")
	s.Tell("I play the cello.", "I play the cello badly.")
	s.Chat("Do I play the cello?")
	Equal(t, strings.Count(up.Last().Body, "user: "), 1)
	Contains(t, home.Fail("search", "cello"), "no memory here", home.DataDir) // only serve reads .env
}

func TestAliasThatPointsAtHamrIsIgnored(t *testing.T) {
	t.Parallel()
	up, port := NewUpstream(t), freePort(t)
	home := NewHome(t).With("OLLAMA_BASE_URL=http://localhost:" + port)
	home.Write("config/hamr.env", "HAMR_UPSTREAM="+up.URL)
	Contains(t, home.Start("--listen", "127.0.0.1:"+port).Log(), "ignoring OLLAMA_BASE_URL", up.URL+" (answers)")
}

func TestUpstreamAddresses(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	host := strings.TrimPrefix(up.URL, "http://")
	for address, want := range map[string]string{host: "", up.URL + "/v1/chat/completions": "", up.URL + "/v1/messages": "", up.URL + "/v1/": "", up.URL + "/llm/v1": "/llm", "http://me:hunter2@" + host: ""} {
		s := NewHome(t).Serve(address)
		s.Get("/v1/models")
		Equal(t, up.Last().RequestURI, want+"/v1/models")
		_, password, _ := up.Last().BasicAuth()
		Equal(t, password == "hunter2", strings.Contains(address, "hunter2"))
		Lacks(t, s.Log(), "hunter2")
	}
}

func TestBadStartNamesTheCause(t *testing.T) {
	t.Parallel()
	up, port := NewUpstream(t), freePort(t)
	detour := httptest.NewServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:" + port}))
	t.Cleanup(detour.Close)
	for args, cause := range map[string]string{
		"--listen " + up.Listener.Addr().String() + " --upstream " + detour.URL: "choose another address with --listen",
		"--listen 127.0.0.1:" + port + " --upstream http://localhost:" + port:   "hamr itself",
		"--listen 127.0.0.1:" + port + " --upstream " + detour.URL:              "hamr itself",

		"--listen 11435":              `--listen "11435": want a host and a port`,
		"--listen 127.0.0.1:99999":    "--listen",
		"--upstream ftp://localhost":  "--upstream",
		"--budget lots":               "--budget",
		"--top-k 0":                   "--top-k",
		"--min-similarity NaN":        "--min-similarity",
		"--trust 192.0.2.0/33":        "--trust",
		"--allow-host http://nas":     "--allow-host",
		"--allow-origin chat.example": "--allow-origin",
		"--embedder ./missing":        "--embedder",
		"--embedder .":                "config.json",
		"--data-dir file/below":       "not a directory",
		"--colour":                    "unknown flag",
	} {
		home := NewHome(t).WithoutPostgres().With("HAMR_LISTEN=127.0.0.1:0", "HAMR_UPSTREAM="+up.URL)
		home.Write("file", "")
		Contains(t, home.Fail(append([]string{"serve"}, strings.Fields(args)...)...), cause)
	}
	home := NewHome(t).With("HAMR_LISTEN=127.0.0.1:0", "HAMR_UPSTREAM="+up.URL)
	home.Write(".env", "\nSEARCH_TOP_K=\"5")
	Contains(t, home.Fail("serve"), ".env, line 2")
	home.Write(".env", "HAMR_DATA_DIR=./${NOT_SET}/memory")
	Contains(t, home.Fail("serve"), ".env, line 1", "not set")
	home.Write(".env", "SIMILARITY_THRESHOLD=0,3")
	Contains(t, home.Fail("serve"), "SIMILARITY_THRESHOLD=0,3 from .env", "such as 0.3")
}

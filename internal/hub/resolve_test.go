package hub_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"hamr/internal/hub"
)

const (
	commit    = "0123456789abcdef0123456789abcdef01234567"
	gitOfJSON = "9e26dfeeb6e641a33dae4961196235bdb965b21b" // git hash-object of {}
)

var wanted = []string{"config.json", "absent.json", weightsPath}

func (f *fixture) useHub(handler http.Handler) {
	server := httptest.NewServer(handler)
	f.t.Cleanup(server.Close)
	f.env["HF_ENDPOINT"] = server.URL
}

// Like the real hub, this one redirects to itself for a small file, and to
// another server for a large one.
func TestResolveThenWorkOffline(t *testing.T) {
	f, mux := newFixture(t), http.NewServeMux()
	storage := httptest.NewServer(serve(weights))
	defer storage.Close()
	mux.Handle("/acme/tiny/resolve/{revision}/config.json", http.RedirectHandler("/small", http.StatusTemporaryRedirect))
	mux.HandleFunc("/small", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Repo-Commit", commit)
		w.Header().Set("ETag", `W/"`+gitOfJSON+`"`)
		serve([]byte("{}"))(w, r)
	})
	mux.HandleFunc("/acme/tiny/resolve/"+commit+"/"+weightsPath, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Linked-Etag", `"`+model.Files[0].Hash+`"`)
		w.Header().Set("X-Linked-Size", strconv.Itoa(len(weights)))
		http.Redirect(w, r, storage.URL, http.StatusFound)
	})
	f.useHub(mux)

	if _, err := f.client().Known("acme/tiny"); !errors.Is(err, hub.ErrNotCached) {
		t.Errorf("Known before Resolve: %v, want ErrNotCached", err)
	}
	m, err := f.client().Resolve(t.Context(), "acme/tiny", wanted)
	want := hub.Model{Repo: "acme/tiny", Revision: commit, Files: []hub.File{{Path: "config.json", Hash: gitOfJSON, Size: 2}, model.Files[0]}}
	if err != nil || !reflect.DeepEqual(m, want) {
		t.Fatalf("Resolve = %+v, %v; want %+v", m, err, want)
	}
	f.wantWeights(f.client().Fetch(t.Context(), m))

	f.env["HF_HUB_OFFLINE"] = "1"
	if m, err = f.client().Known("acme/tiny"); err != nil || !reflect.DeepEqual(m, want) {
		t.Fatalf("Known = %+v, %v", m, err)
	}
	f.wantWeights(f.client().Cached(m))
	if _, err := f.client().Resolve(t.Context(), "acme/other", wanted); !errors.Is(err, hub.ErrOffline) {
		t.Errorf("Resolve: %v, want ErrOffline", err)
	}
	f.write("cache/hamr/models/acme/tiny/"+commit+"/config.json", []byte("[]"))
	if _, err := f.client().Cached(m); !errors.Is(err, hub.ErrNotCached) {
		t.Errorf("Cached with a damaged small file: %v, want ErrNotCached", err)
	}
}

func TestResolveFailures(t *testing.T) {
	stating := func(revision, etag string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Repo-Commit", revision)
			w.Header().Set("ETag", etag)
			serve(weights)(w, r)
		}
	}
	for name, c := range map[string]struct {
		reply   http.HandlerFunc
		want    string
		noModel bool
	}{
		"missing":      {status(http.StatusNotFound), "check the name", true},
		"private":      {status(http.StatusUnauthorized), "HF_TOKEN", true},
		"busy":         {status(http.StatusServiceUnavailable), "try again later", false},
		"dropped":      {drop, "check the network", false},
		"another ETag": {stating(commit, `"5f3a-bb8"`), "did not state", false},
		"bad commit":   {stating("../"+strings.Repeat("a", 37), gitOfJSON), "did not state", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.useHub(c.reply)
			_, err := f.client().Resolve(t.Context(), "acme/tiny", wanted)
			wantError(t, err, "acme/tiny", c.want)
			if errors.Is(err, hub.ErrNoModel) != c.noModel {
				t.Errorf("%v: want ErrNoModel to match: %t", err, c.noModel)
			}
		})
	}
}

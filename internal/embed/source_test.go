package embed_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"hamr/internal/embed"
	"hamr/internal/hub"
	"hamr/internal/hub/hubtest"
)

const (
	weightsFile = "model.safetensors"
	defaultID   = "sha256:53aa51172d142c89" // stores hold it, so it must never change
)

// must fails the test, by panicking, unless err is nil.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantError(t *testing.T, err error, lasting bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || errors.Is(err, embed.ErrUnsupported) != lasting {
			t.Errorf("error = %v, want one with %q that matches ErrUnsupported: %t", err, part, lasting)
		}
	}
}

// miniLM returns a copy of the default model, with some files added or replaced.
func miniLM(t *testing.T, namesAndContents ...string) fstest.MapFS {
	original, files := hubtest.MiniLM(t), fstest.MapFS{}
	for _, f := range hub.MiniLM.Files {
		files[f.Path] = &fstest.MapFile{Data: must(fs.ReadFile(original, f.Path))}
	}
	for file := range slices.Chunk(namesAndContents, 2) {
		files[file[0]] = &fstest.MapFile{Data: []byte(file[1])}
	}
	return files
}

// onHub serves files as every repository, to a client with an empty cache. A
// request for the content of one of the forbidden files fails the test.
func onHub(t *testing.T, files fstest.MapFS, forbidden ...string) (*hub.Client, *httptest.Server) {
	mux := http.NewServeMux()
	mux.HandleFunc("/{owner}/{name}/resolve/{revision}/{path...}", func(w http.ResponseWriter, r *http.Request) {
		path := r.PathValue("path")
		if r.Method == http.MethodGet && slices.Contains(forbidden, path) {
			t.Errorf("%s was downloaded", path)
		}
		if files[path] == nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("X-Repo-Commit", strings.Repeat("a", 40))
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(files[path].Data)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(files[path].Data))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	env := map[string]string{"HF_ENDPOINT": server.URL, "XDG_CACHE_HOME": t.TempDir()}
	return must(hub.New(func(name string) string { return env[name] })), server
}

func TestNames(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll("models/mine", 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{embed.None, embed.Default, embed.Multilingual, "intfloat/e5-small-v2", "models/mine", "./models/mine/"} {
		if err := errors.Join(embed.CheckName(name), embed.CheckReranker(name)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, name := range []string{"", "./mine", "../mine", "/no/such", "a/b/c", "mine/", "models/mien", "a/..", `C:\mine`, "two words"} {
		wantError(t, embed.CheckName(name), false, "there is no folder")
		wantError(t, embed.CheckReranker(name), false, "there is no folder")
	}
	if err := embed.CheckName("upstream:hf.co/acme/tiny:q8"); err != nil {
		t.Error(err)
	}
	wantError(t, embed.CheckName("upstream:"), false, "after the colon")
	wantError(t, embed.CheckReranker("upstream:tiny"), false, "runs inside hamr")
}

func TestTheDefaultKeepsItsID(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "copy")
	if err := os.CopyFS(folder, miniLM(t)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{embed.Default, folder} {
		e := must(embed.Source{Name: name, Hub: must(hub.New(os.Getenv))}.Open())
		if e.ID() != defaultID || !e.English() {
			t.Errorf("%s: ID = %s, English = %t", name, e.ID(), e.English())
		}
	}
}

func TestAHubModelWorksOfflineAndWithItsPrompts(t *testing.T) {
	client, server := onHub(t, miniLM(t))
	plain := must(embed.Source{Name: embed.Default, Hub: must(hub.New(os.Getenv))}.Open())
	source := embed.Source{Name: "acme/e5-small-v2", Hub: client}
	if _, err := source.Open(); !errors.Is(err, hub.ErrNotCached) || errors.Is(err, embed.ErrUnsupported) {
		t.Errorf("Open before Download: %v, want ErrNotCached alone", err)
	}
	ctx := t.Context()
	downloaded := must(source.Download(ctx))
	server.Close()
	e := must(source.Open())
	if e.ID() != downloaded.ID() || e.ID() == defaultID {
		t.Errorf("ID = %s, and %s when downloaded; want the same, and not the default's", e.ID(), downloaded.ID())
	}
	want := must(plain.Bulk(ctx, []string{"query: cat", "passage: cat", "passage: dog", "passage: cat"}))
	got := append([][]float32{must(e.Query(ctx, "cat")), must(e.Passage(ctx, "cat"))}, must(e.Bulk(ctx, []string{"dog", "cat"}))...)
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Error("Query, Passage and Bulk do not add e5's prompts")
	}
}

func TestUnsupportedModelsAreRefusedBeforeTheirWeights(t *testing.T) {
	pickled := miniLM(t)
	delete(pickled, weightsFile)
	for reason, files := range map[string]fstest.MapFS{
		`model_type is "mpnet"`: miniLM(t, "config.json", `{"model_type":"mpnet"}`),
		"a Dense module":        miniLM(t, "modules.json", `[{"type":"sentence_transformers.models.Dense"}]`),
		"no model.safetensors":  pickled,
		"no such model":         {},
	} {
		client, _ := onHub(t, files, weightsFile)
		source := embed.Source{Name: "odd", Hub: client}
		_, err := source.Download(t.Context())
		wantError(t, err, true, "embedder odd", reason)
		if _, err := source.Open(); !errors.Is(err, hub.ErrNotCached) {
			t.Errorf("%s: Open gives %v, want ErrNotCached", reason, err)
		}
	}
	client, _ := onHub(t, miniLM(t), weightsFile)
	_, err := embed.Source{Name: "odd", Hub: client}.DownloadReranker(t.Context())
	wantError(t, err, true, "reranker odd", "BertForSequenceClassification")
	_, err = embed.Source{Name: t.TempDir()}.Open()
	wantError(t, err, true, "config.json")
}

func TestReranker(t *testing.T) {
	hubtest.Reranker(t)
	r := must(embed.Source{Name: "ms-marco-MiniLM-L6-v2", Hub: must(hub.New(os.Getenv))}.OpenReranker())
	const query = "Where does my sister live?"
	passages := []string{"I like tea.", "My sister lives in Lisbon.", "The boiler is new."}
	if s := must(r.Scores(t.Context(), query, passages)); len(s) != 3 || s[0] > 0 || s[1] < 0 || s[2] > 0 {
		t.Errorf("Scores = %v, want only the second above zero", s)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := r.Scores(ctx, query, slices.Repeat(passages, 100_000)); !errors.Is(err, context.Canceled) {
		t.Errorf("Scores after its context ended: %v", err)
	}
}

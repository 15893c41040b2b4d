package e2e

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"hamr/internal/hub"
	"hamr/internal/hub/hubtest"
	. "hamr/test/harness"
)

// withoutModel returns a home that wants the default embedder, and has not got it.
func withoutModel(t *testing.T, env ...string) *Home {
	cache := t.TempDir()
	return NewHome(t).With("HAMR_EMBEDDER=", "XDG_CACHE_HOME="+cache, "HF_HOME="+cache, "HF_HUB_CACHE="+cache, "HF_HUB_OFFLINE=").With(env...)
}

func TestKeywordsServeUntilTheModelIsThere(t *testing.T) {
	t.Parallel()
	model, release := hubtest.MiniLM(t), make(chan struct{})
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			_, name, _ := strings.Cut(r.URL.Path, hub.MiniLM.Revision+"/")
			http.ServeFileFS(w, r, model, name)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(mirror.Close)
	up := NewUpstream(t)
	s := withoutModel(t, "HF_ENDPOINT="+mirror.URL).Serve(up.URL)
	Contains(t, s.Log(), "by keyword until")
	s.Chat("My name is Alice and I work at Google")
	s.Chat(life[1])
	reply := s.Chat("What is my name and where do I work?")
	Contains(t, up.Last().Body, "Alice")
	Equal(t, s.Receipt(reply.Header).Get("keywords_only").Bool(), true)
	Equal(t, s.Status("[ready,pending]").Raw, "[false,6]")

	close(release)
	s.Tell(life[0]) // waits for the download
	Eventually(t, "the vectors", func() bool { return s.Status("[ready,pending]").Raw == "[true,0]" })
	Contains(t, s.Block("Which pet is mine?"), "Biscuit")
	Contains(t, s.Log(), "downloading model.safetensors: 100%")
}

func TestOffline(t *testing.T) {
	t.Parallel()
	home := withoutModel(t, "HF_HUB_OFFLINE=1")
	s := home.Serve(NewUpstream(t).URL)
	reply := s.Do("POST", "/hamr/v1/conversations?wait=true", JSON(M{"conversations": []M{{"id": "c", "messages": Messages(life[0])}}}))
	Equal(t, reply.Status, http.StatusServiceUnavailable)
	Equal(t, reply.Get("[stored,skipped]").Raw, "[1,0]")
	Contains(t, s.Status("notice").Str, "keyword", "HF_HUB_OFFLINE")
	Contains(t, s.Block("cello"), life[0])
	Contains(t, home.Run("search", "cello"), life[0])
}

// copyModel puts the default embedder's files into a folder of the home.
func copyModel(t *testing.T, home *Home, folder string) {
	model := hubtest.MiniLM(t)
	for _, f := range hub.MiniLM.Files {
		data, err := fs.ReadFile(model, f.Path)
		Must(t, err)
		home.Write(filepath.Join(folder, f.Path), string(data))
	}
}

func TestAFolderIsTheSameEmbedder(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).WithEmbedder()
	copyModel(t, home, "copy")
	s := home.Serve(up.URL)
	s.Tell(append([]string{life[1]}, strings.Fields("a b c d e f g h i j")...)...) // pushes it out of the newest
	s.Stop()
	Contains(t, home.Run("search", "--embedder", "copy", "--limit", "1", "Which pet is mine?"), "Biscuit")
}

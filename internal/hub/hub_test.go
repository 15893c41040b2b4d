package hub_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"testing"

	"hamr/internal/hub"
)

func TestDownloadsOnce(t *testing.T) {
	f := newFixture(t, serve(weights))
	if _, err := f.client().Cached(model); !errors.Is(err, hub.ErrNotCached) {
		t.Errorf("Cached before a download: %v, want ErrNotCached", err)
	}
	f.wantWeights(f.fetch())
	f.wantWeights(f.fetch())
	f.wantWeights(f.client().Cached(model))
	f.wantRequests("Accept-Encoding", "identity")
}

func TestDamagedFilesAreNeverUsed(t *testing.T) {
	f := newFixture(t, serve(weights))
	f.write(ownFile, damaged)
	f.write(hubFile, damaged)
	if _, err := f.client().Cached(model); !errors.Is(err, hub.ErrNotCached) {
		t.Errorf("Cached: %v, want ErrNotCached", err)
	}
	f.wantWeights(f.fetch())
	if got, err := os.ReadFile(f.path(hubFile)); err != nil || !bytes.Equal(got, damaged) {
		t.Errorf("the hub's cache was changed, error %v", err)
	}
}

func TestHubCacheIsReusedFileByFile(t *testing.T) {
	f := newFixture(t, serve(weights))
	config := []byte("{}")
	f.write("cache/huggingface/hub/"+snapshot+"config.json", config)
	f.write("cache/huggingface/hub/"+snapshot+"unpinned.json", config)
	both := model
	both.Files = []hub.File{pin("config.json", config), pin(weightsPath, weights)}

	files, err := f.client().Fetch(t.Context(), both)
	if err != nil {
		t.Fatal(err)
	}
	f.wantWeights(files, nil)
	f.wantRequests("Range", "")
	if got, err := fs.ReadFile(files, "config.json"); err != nil || !bytes.Equal(got, config) {
		t.Errorf("config.json = %q, %v", got, err)
	}
	if _, err := files.Open("unpinned.json"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening an unverified file: %v, want ErrNotExist", err)
	}
}

func TestUnusableCacheDirectory(t *testing.T) {
	f := newFixture(t, serve(weights))
	f.write("cache", nil)
	_, err := f.fetch()
	wantError(t, err, f.path("cache"), "XDG_CACHE_HOME")
	f.wantRequests("Range")
}

package embed

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"

	"hamr/internal/bert"
	"hamr/internal/hub"
)

// Names of embedders, besides a folder.
const (
	Default      = "all-MiniLM-L6-v2"
	Multilingual = "paraphrase-multilingual-MiniLM-L12-v2"
	None         = "none"
)

const weightsFile = "model.safetensors"

// Source is where an embedder's files are.
type Source struct {
	Name     string
	Hub      *hub.Client
	Upstream *url.URL // the model server, for upstream:MODEL
}

func isDefault(name string) bool { return name == Default || name == hub.MiniLM.Repo }

// CheckName reports a name that stands for no embedder.
func CheckName(name string) error {
	if info, err := os.Stat(name); name == None || isDefault(name) || err == nil && info.IsDir() {
		return nil
	}
	return fmt.Errorf("want %s, %s or a folder that holds a model", Default, None)
}

// Open loads the embedder from disk. If it has yet to be downloaded, the error
// matches hub.ErrNotCached.
func (s Source) Open() (Embedder, error) {
	if !isDefault(s.Name) {
		files := os.DirFS(s.Name)
		sum, err := hashOf(files, weightsFile)
		if err != nil {
			return nil, fmt.Errorf("embedder %s: %w", s.Name, err)
		}
		return s.load(files, sum)
	}
	files, err := s.Hub.Cached(hub.MiniLM)
	if err != nil {
		return nil, err
	}
	return s.load(files, pinnedHash(hub.MiniLM))
}

// Download fetches the embedder and loads it.
func (s Source) Download(ctx context.Context) (Embedder, error) {
	files, err := s.Hub.Fetch(ctx, hub.MiniLM)
	if err != nil {
		return nil, err
	}
	return s.load(files, pinnedHash(hub.MiniLM))
}

// load identifies a model by its weights, so that a copy under another name
// shares its vectors, and other weights under the same name do not.
func (s Source) load(files fs.FS, weightsHash string) (Embedder, error) {
	encoder, err := bert.Load(files)
	if err != nil {
		return nil, fmt.Errorf("embedder %s: %w", s.Name, err)
	}
	return newLocal("sha256:"+weightsHash[:16], encoder), nil
}

func pinnedHash(m hub.Model) string {
	return m.Files[slices.IndexFunc(m.Files, func(f hub.File) bool { return path.Base(f.Path) == weightsFile })].SHA256
}

func hashOf(files fs.FS, name string) (string, error) {
	f, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return fmt.Sprintf("%x", h.Sum(nil)), err
}

// ErrUnsupported is matched by every failure that trying again cannot cure.
var ErrUnsupported = errors.New("unsupported")

// CheckReranker reports a name that stands for no reranker.
func CheckReranker(string) error { return nil }

// OpenReranker is Open for a reranker.
func (s Source) OpenReranker() (Reranker, error) { return nil, ErrUnsupported }

// DownloadReranker is Download for a reranker.
func (s Source) DownloadReranker(context.Context) (Reranker, error) { return nil, ErrUnsupported }

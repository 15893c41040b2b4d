package embed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hamr/internal/bert"
	"hamr/internal/hub"
)

// Source is where a model comes from.
type Source struct {
	Name        string // as CheckName or CheckReranker accepts it, but not None
	Hub         *hub.Client
	Upstream    *url.URL // the model server, for upstream:MODEL
	UpstreamKey string
}

// Open loads the embedder from disk. If it needs Download, as one of the
// upstream's always does, the error matches hub.ErrNotCached.
func (s Source) Open() (Embedder, error) {
	if IsRemote(s.Name) {
		return nil, fmt.Errorf("embedder %s is %w: the upstream has it", s.Name, hub.ErrNotCached)
	}
	return embedders.load(s.Name, s.cached)
}

// Download fetches the embedder and loads it, or tries out the upstream's.
func (s Source) Download(ctx context.Context) (Embedder, error) {
	if name, ok := strings.CutPrefix(s.Name, upstreamPrefix); ok {
		embedder, err := connect(ctx, s.Upstream, s.UpstreamKey, name)
		return embedder, embedders.explain(s.Name, err)
	}
	return embedders.load(s.Name, s.fetcher(ctx, bert.Check))
}

// OpenReranker is Open for a reranker.
func (s Source) OpenReranker() (Reranker, error) { return rerankers.load(s.Name, s.cached) }

// DownloadReranker is Download for a reranker.
func (s Source) DownloadReranker(ctx context.Context) (Reranker, error) {
	return rerankers.load(s.Name, s.fetcher(ctx, bert.CheckCross))
}

// A model is a set of files on disk.
type model struct {
	fs.FS
	name   string     // of its repository or folder
	hashes []hub.File // as far as they are known and verified
}

// A kind is what hamr uses a model for.
type kind[T any] struct {
	noun, owner string
	build       func(model) (T, error)
}

var (
	embedders = kind[Embedder]{"embedder", embedderOwner, newLocal}
	rerankers = kind[Reranker]{"reranker", rerankerOwner, newCross}
)

// load builds the named model from its folder, or from what fromHub gives.
func (k kind[T]) load(name string, fromHub func(repo string) (model, error)) (built T, err error) {
	repo, err := repoOf(name, k.owner)
	if err != nil {
		return built, k.explain(name, lasting{err})
	}
	var m model
	if repo == "" {
		folder, _ := filepath.Abs(name) // for its name alone
		m = model{FS: os.DirFS(name), name: filepath.Base(folder)}
	} else if m, err = fromHub(repo); err != nil {
		return built, k.explain(name, err)
	}
	if built, err = k.build(m); err != nil {
		err = lasting{err}
	}
	return built, k.explain(name, err)
}

func (k kind[T]) explain(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", k.noun, name, err)
}

func (s Source) cached(repo string) (model, error) {
	m, err := s.Hub.Known(repo)
	if err != nil {
		return model{}, err
	}
	if !slices.ContainsFunc(m.Files, isWeights) { // it may have them by now
		return model{}, fmt.Errorf("%s is %w", bert.WeightsFile, hub.ErrNotCached)
	}
	files, err := s.Hub.Cached(m)
	return model{files, repo, m.Files}, err
}

// fetcher downloads a model's weights only if check accepts its other files.
func (s Source) fetcher(ctx context.Context, check func(fs.FS) error) func(repo string) (model, error) {
	return func(repo string) (model, error) {
		m, err := s.Hub.Resolve(ctx, repo, bert.Files)
		if errors.Is(err, hub.ErrNoModel) {
			err = lasting{err}
		}
		if err != nil {
			return model{}, err
		}
		small := m
		small.Files = slices.DeleteFunc(slices.Clone(m.Files), isWeights)
		files, err := s.Hub.Fetch(ctx, small)
		if err != nil {
			return model{}, err
		}
		if err := check(files); err != nil {
			return model{}, lasting{err}
		}
		if len(small.Files) == len(m.Files) {
			return model{}, lasting{fmt.Errorf("unsupported: it has no %s, and hamr reads no other weights", bert.WeightsFile)}
		}
		files, err = s.Hub.Fetch(ctx, m)
		return model{files, repo, m.Files}, err
	}
}

func isWeights(f hub.File) bool { return f.Path == bert.WeightsFile }

package embed

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"hamr/internal/bert"
	"hamr/internal/hub"
)

// Names of embedders.
const (
	Default      = "all-MiniLM-L6-v2"
	Multilingual = "paraphrase-multilingual-MiniLM-L12-v2"
	None         = "none" // of a reranker too

	upstreamPrefix = "upstream:"
)

// Whose model on the hub a name without an owner means.
const (
	embedderOwner = "sentence-transformers"
	rerankerOwner = "cross-encoder"
)

// IsRemote reports whether a name stands for a model that the upstream runs.
func IsRemote(name string) bool { return strings.HasPrefix(name, upstreamPrefix) }

// CheckName reports a name that cannot stand for an embedder. It does not use
// the network.
func CheckName(name string) error {
	if model, ok := strings.CutPrefix(name, upstreamPrefix); ok {
		if strings.TrimSpace(model) == "" {
			return errors.New("want the name of a model after the colon, such as upstream:nomic-embed-text")
		}
		return nil
	}
	_, err := repoOf(name, embedderOwner)
	return err
}

// CheckReranker is CheckName for a reranker.
func CheckReranker(name string) error {
	if IsRemote(name) {
		return fmt.Errorf("a reranker runs inside hamr; want a folder, or a hub name such as %s", hub.Reranker.Repo)
	}
	_, err := repoOf(name, rerankerOwner)
	return err
}

var repoPattern = regexp.MustCompile(`^\w[\w.-]*/\w([\w.-]*\w)?$`)

// repoOf returns the repository on the hub that name means, or "" for a folder.
func repoOf(name, defaultOwner string) (string, error) {
	repo := name
	owner, _, owned := strings.Cut(name, "/")
	if !owned {
		repo = defaultOwner + "/" + name
	}
	switch _, pinned := hub.Pinned(repo); {
	case pinned:
		return repo, nil
	case isFolder(name):
		return "", nil
	case !repoPattern.MatchString(repo):
		return "", fmt.Errorf("there is no folder %q, and a name on the hub has the form OWNER/MODEL", name)
	case owned && isFolder(owner): // a slip, more likely than an owner of the same name
		return "", fmt.Errorf("there is no folder %q; if you mean the model on the hub, start hamr where there is no folder %q", name, owner)
	}
	return repo, nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

var (
	e5Pattern    = regexp.MustCompile(`(?i)(^|[^a-z0-9])e5-(small|base|large)(-v2|-unsupervised)?($|[:.]|-[fq]\d)`)
	nomicPattern = regexp.MustCompile(`(?i)nomic-embed-text`)
)

// promptsByName knows the models that were trained with prompts which their
// files, or the upstream, do not supply.
func promptsByName(name string) bert.Prompts {
	switch {
	case e5Pattern.MatchString(name):
		return bert.Prompts{Query: "query: ", Passage: "passage: "}
	case nomicPattern.MatchString(name):
		return bert.Prompts{Query: "search_query: ", Passage: "search_document: "}
	}
	return bert.Prompts{}
}

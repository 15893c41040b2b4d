package embed

import "hamr/internal/hub"

// Lacks says what the cache lacks of the embedder, and whether it is one of the hub's, which alone have checksums.
func (s Source) Lacks() (lack hub.Lack, fromHub bool) { return s.lacks(embedderOwner) }

// RerankerLacks is Lacks for a reranker.
func (s Source) RerankerLacks() (lack hub.Lack, fromHub bool) { return s.lacks(rerankerOwner) }

func (s Source) lacks(owner string) (hub.Lack, bool) {
	if repo, _ := repoOf(s.Name, owner); repo != "" { // else it is a folder, or the upstream's
		return s.Hub.Lacks(repo), true
	}
	return hub.Lack{}, false
}

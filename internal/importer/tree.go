package importer

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

// node is a message in a tree of edits and regenerations.
type node struct {
	id, parent string
	children   gjson.Result // their ids
	at         time.Time
	message    gjson.Result
}

// branch returns the nodes from the root to the current one, or else to the newest leaf.
func branch(nodes []node, current string) (path []node) {
	byID, parents, inner := map[string]node{}, map[string]string{}, map[string]bool{}
	for _, n := range nodes { // the children tell the parent of a node that is lost
		for _, child := range n.children.Array() {
			parents[text(child)] = n.id
		}
	}
	for _, n := range nodes {
		byID[n.id], parents[n.id] = n, cmp.Or(n.parent, parents[n.id])
		inner[parents[n.id]] = true
	}
	if _, known := byID[current]; !known && len(nodes) > 0 {
		newest := nodes[0]
		for _, n := range nodes {
			if inner[newest.id] && !inner[n.id] || inner[newest.id] == inner[n.id] && !n.at.Before(newest.at) {
				newest = n
			}
		}
		current = newest.id
	}
	for seen := map[string]bool{"": true}; !seen[current]; current = parents[current] {
		n, known := byID[current]
		seen[current] = true
		if known {
			path = append(path, n)
		}
	}
	slices.Reverse(path)
	return path
}

package recall

import (
	"slices"
	"strings"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// neighbourhood is what the graph holds on the people and pets that a query names.
type neighbourhood struct {
	keys   []string       // of whoever is meant
	links  []*index.Entry // the facts that say who is meant: that the sister is Odile, and her husband Marc
	about  []*index.Entry // those that name whoever is meant
	beyond []*index.Entry // those about the others whom these name
}

// maxLinked is how many of an entity's newest facts are looked at.
const maxLinked = 15

func neighboursOf(s index.Finder, r *Request) (n neighbourhood) {
	seen := map[memory.ID]bool{}
	for _, key := range r.named {
		synonyms, links := index.Synonyms(s, key)
		// In "my sister's husband" she only shows the way, as long as that leads somewhere.
		if slices.ContainsFunc(r.named, func(other string) bool { return strings.HasPrefix(other, key+"'s ") && known(s, other) }) {
			continue
		}
		n.keys = append(n.keys, synonyms...)
		for _, link := range links {
			if !seen[link.ID] {
				n.links, seen[link.ID] = append(n.links, link.Copy()), true
			}
		}
	}
	naming := func(key string, keep func(*index.Entry) bool) (found []*index.Entry) {
		for _, fact := range s.Find(index.Naming(key), maxLinked) {
			if fact.Status == memory.Current && !seen[fact.ID] && keep(fact) {
				found, seen[fact.ID] = append(found, fact.Copy()), true
			}
		}
		return found
	}
	for _, key := range n.keys {
		// Where people talk by name, those names say who speaks, and a place or a firm is found by its word.
		n.about = append(n.about, naming(key, func(fact *index.Entry) bool { return (fact.Name == "" || r.Space != "") && personal(fact.Claim, key) })...)
	}
	for _, fact := range slices.Concat(n.links, n.about) {
		for _, e := range fact.Claim.Entities {
			if name := lang.Fold(e.Name); name != "" && personal(fact.Claim, name) && !slices.Contains(n.keys, name) && !slices.Contains(r.named, name) && !slices.Contains(r.named, e.Alias) {
				n.beyond = append(n.beyond, naming(name, func(fact *index.Entry) bool { return fact.Claim.Subject == name })...)
			}
		}
	}
	return n
}

func known(f index.Finder, key string) bool {
	synonyms, _ := index.Synonyms(f, key)
	return slices.ContainsFunc(synonyms, func(key string) bool { return len(f.Find(index.Naming(key), 1)) > 0 })
}

var possessive = lang.Pattern(`my|our|his|her|their|\w+'s`)

// called reports whether someone in the user's life has this folded name.
func called(f index.Finder, name string) bool {
	return slices.ContainsFunc(f.Find(index.Naming(name), 5), func(fact *index.Entry) bool {
		return personal(fact.Claim, name) && slices.ContainsFunc(fact.Claim.Entities, func(e memory.Entity) bool { return lang.Fold(e.Name) == name })
	})
}

// personal reports whether a claim's entity with this key is someone in the user's life.
func personal(c memory.Claim, key string) bool {
	return c.Subject == key || slices.ContainsFunc(c.Entities, func(e memory.Entity) bool {
		return (e.Alias == key || lang.Fold(e.Name) == key) && (e.Alias != "" || e.Type == "person")
	})
}

// entities brings the facts around whoever the query names. Anyone can have a
// namesake, so it must speak of the user, or have matched something.
func (b bringer) entities(matched bool) {
	if !matched && (!b.personal || !b.recalls) {
		return
	}
	n := b.neighbours
	for _, fact := range slices.Concat(b.closest(n.about, 3), b.closest(n.links, 3), b.closest(n.beyond, 2)) {
		b.bring(fact, forEntity)
	}
}

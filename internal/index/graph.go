package index

import (
	"cmp"
	"slices"
	"strings"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// EntityKeys returns the keys of all that a claim names.
func EntityKeys(c memory.Claim) []string {
	keys := []string{c.Subject}
	for _, e := range c.Entities {
		keys = append(keys, lang.Fold(e.Name), e.Alias)
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" })
}

// Synonyms returns the keys that may mean the same entity as this one, which
// comes first, and the facts that say so. "sister's husband" is also
// "odile's husband" if she is Odile, and "marc" if he is that.
func Synonyms(f Finder, key string) (keys []string, links []*Entry) {
	const deepest, most = 3, 8
	keys = []string{key}
	if i := strings.LastIndex(key, "'s "); i >= 0 && strings.Count(key, "'s ") <= deepest {
		var owners []string
		owners, links = Synonyms(f, key[:i])
		for _, owner := range owners[1:] {
			keys = append(keys, owner+key[i:])
		}
	}
	for _, form := range slices.Clone(keys) {
		for _, p := range pairs(f, form) {
			other := p.name
			if p.name == form {
				other = p.alias
			}
			// One of two sisters is not "my sister".
			if !slices.Contains(keys, other) && len(keys) < most && (other == p.name || Canonical(f, other) == form) {
				keys, links = append(keys, other), append(links, p.fact)
			}
		}
	}
	return keys, links
}

// Canonical returns the name that a key stands for, if it stands for just one, and else the key.
func Canonical(f Finder, key string) string {
	name := ""
	for _, p := range pairs(f, key) {
		if p.name == key || name != "" && p.name != name {
			return key
		}
		name = p.name
	}
	return cmp.Or(name, key)
}

// Introduces reports whether what a fact says of an entity's name and alias holds. That
// outlives a change of job or home, but not one of the relationship, or of the very value that names the entity.
func Introduces(fact *Entry, e memory.Entity) bool {
	c := fact.Claim
	return fact.Status == memory.Current ||
		fact.Status == memory.Outdated && e.Alias != "" && c.Value != "" && !strings.Contains(c.Value, e.Name) && c.Attribute != "relationship"
}

// pair is a name and an alias that a fact gives one entity.
type pair struct {
	name, alias string
	fact        *Entry
}

// pairs returns those that have the key as either half.
func pairs(f Finder, key string) (found []pair) {
	const read = 200
	for _, fact := range f.Find(Naming(key), read) {
		for _, e := range fact.Claim.Entities {
			if name := lang.Fold(e.Name); Introduces(fact, e) && name != "" && e.Alias != "" && (name == key || e.Alias == key) {
				found = append(found, pair{name, e.Alias, fact})
			}
		}
	}
	return found
}

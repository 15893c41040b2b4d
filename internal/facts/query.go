package facts

import (
	"slices"

	"hamr/internal/lang"
)

// maxQueryBytes bounds the work that is done on every turn of a chat.
const maxQueryBytes = 600

// Mentions returns the keys of the entities that a query may name: "my
// sister's husband" gives "sister", "sister's husband" and "sister's spouse".
func (o *Ontology) Mentions(query string) (keys []string) {
	query = lang.Clip(query, maxQueryBytes)
	c := &clause{o: o, text: query, ts: tokenize(query)}
	var owners []string // the keys of what stands before an "'s"
	for i := 0; i < len(c.ts); {
		var found []string
		r, end := o.relationAt(c.ts, i)
		switch name := c.nameEnd(i); {
		case r != nil:
			found = r.keys(owners)
		case name > i && (i > 0 || c.isVerb(name) || c.ts.at(name) == "'s" || name == len(c.ts)):
			found, end = []string{lang.Fold(c.name(c.ts[i:name]))}, name
			if name > i+1 && (ranks[c.ts.at(i)] || storyRanks[c.ts.at(i)]) {
				found = append(found, lang.Fold(c.name(c.ts[i+1:name])))
			}
		case c.mayBeName(i) && c.ts.at(i+1) == "'s":
			found, end = []string{c.ts.at(i)}, i+1
		default:
			end = i + 1
		}
		for _, k := range found {
			if !slices.Contains(keys, k) {
				keys = append(keys, k)
			}
		}
		owners, i = nil, end
		if c.ts.at(end) == "'s" {
			owners, i = found[:min(len(found), 4)], end+1
		}
	}
	return keys
}

// keys returns the aliases that the relation may have, to any of the owners or else to the speaker.
func (r *relation) keys(owners []string) (keys []string) {
	names := slices.Concat([]string{r.name}, r.also, r.means)
	if len(owners) == 0 {
		return names
	}
	for _, owner := range owners {
		for _, name := range names {
			keys = append(keys, owner+"'s "+name)
		}
	}
	return keys
}

// Asked returns the attributes that a question about someone asks for, or nil.
func (o *Ontology) Asked(query string) (names []string) {
	ts := tokenize(lang.Clip(query, maxQueryBytes))
	if !lang.IsQuestion(query) && !ts.has(askers) && !asks(ts) && !ts.has(reminders) {
		return nil
	}
	if !ts.has(self) && !ts.has(someone) && len(o.Mentions(query)) == 0 {
		return nil // "Where do penguins live?"
	}
	for _, a := range o.attributes {
		if phrases(a.asks).in(ts) {
			names = append(names, a.Name)
		}
	}
	return names
}

var (
	reminders = lang.Set(`remind tell list remember`)
	someone   = lang.Set(`he she his her him they their user`)
)

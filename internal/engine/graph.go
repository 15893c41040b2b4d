package engine

import (
	"cmp"
	"context"
	"slices"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Entity is a node of a scope's graph. Two that share a fact are neighbours.
type Entity struct {
	Name    string // or its alias, if no fact names it
	Type    string
	Aliases []string
	Facts   []memory.ID // that name it
}

// Entities returns a scope's graph, those with the most facts first.
func (e *Engine) Entities(ctx context.Context, scope memory.Scope) (all []*Entity, err error) {
	ix, err := e.indexes.Get(ctx, scope, e.embedder.Load().format(), storePatience)
	if err != nil {
		return nil, err
	}
	byKey := map[string]*Entity{}
	for _, fact := range ix.Find(index.OfKind(memory.Fact), index.All) {
		for _, named := range fact.Claim.Entities {
			if !index.Introduces(fact, named) {
				continue
			}
			key := cmp.Or(lang.Fold(named.Name), named.Alias)
			if named.Name == "" && e.Ontology.Unique(key) { // "my friend" need not be the one who has been named
				key = index.Canonical(ix, named.Alias)
			}
			if byKey[key] == nil {
				byKey[key] = &Entity{Name: named.Alias, Type: named.Type}
				all = append(all, byKey[key])
			}
			entity := byKey[key]
			if entity.Name = cmp.Or(named.Name, entity.Name); named.Alias != "" && !slices.Contains(entity.Aliases, named.Alias) {
				entity.Aliases, entity.Type = append(entity.Aliases, named.Alias), named.Type // a relation tells the type best
			}
			if !slices.Contains(entity.Facts, fact.ID) {
				entity.Facts = append(entity.Facts, fact.ID)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *Entity) int { return cmp.Compare(len(b.Facts), len(a.Facts)) })
	return all, nil
}

package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Node is the user, an entity or a topic.
type Node struct {
	ID       string
	Kind     string // "self", "entity" or "topic"
	Name     string // an entity's alias, if no fact names it
	Type     string
	Aliases  []string
	Memories []memory.ID // the facts that name an entity; a topic's episodes
}

// Edge joins two nodes by the facts that name both, or a topic to an entity that its episodes tell of.
type Edge struct {
	From, To string
	Label    string // what To is to From
	Memories []memory.ID
}

// Graph is a scope's. Its entities come first, those with the most facts first.
type Graph struct {
	Nodes []*Node
	Edges []*Edge
}

const self = "self"

// grapher builds a graph.
type grapher struct {
	*Engine
	Graph
	ix     *index.Index
	viewer string // in a shared space
	author string // of the fact at hand
	nodes  map[string]*Node
	edges  map[[2]string]*Edge
}

// Graph returns a scope's entities and topics.
func (e *Engine) Graph(ctx context.Context, scope memory.Scope) (Graph, error) {
	ix, err := e.index(ctx, scope)
	if err != nil {
		return Graph{}, err
	}
	g := grapher{Engine: e, ix: ix, viewer: authorIn(ctx, scope), nodes: map[string]*Node{}, edges: map[[2]string]*Edge{}}
	facts := ix.Find(index.OfKind(memory.Fact), index.All)
	for _, fact := range facts {
		g.enter(fact)
	}
	slices.SortStableFunc(g.Nodes, func(a, b *Node) int { return cmp.Compare(len(b.Memories), len(a.Memories)) })
	for _, topic := range ix.Find(index.OfKind(memory.Topic), index.All) {
		if topic.Recallable() {
			n := g.node(Node{ID: "topic:" + topic.ID.String(), Kind: "topic", Name: topic.Title, Type: "topic"})
			for _, episode := range ix.Find(index.InTopic(topic.ID), index.All) {
				n.Memories = append(n.Memories, episode.ID)
			}
		}
	}
	if len(g.Nodes) > 0 {
		g.node(Node{ID: self, Kind: self, Name: "You", Type: "person"})
	}
	for _, fact := range facts {
		g.join(fact)
	}
	return g.Graph, nil
}

func (g *grapher) node(n Node) *Node {
	if g.nodes[n.ID] == nil {
		g.nodes[n.ID], g.Nodes = &n, append(g.Nodes, &n)
	}
	return g.nodes[n.ID]
}

func (g *grapher) idOf(named memory.Entity) string {
	key := cmp.Or(lang.Fold(named.Name), named.Alias)
	if named.Name == "" && g.Ontology.Unique(key) { // "my friend" need not be the one who has been named
		key = index.Canonical(index.By(g.ix, g.author), key)
	}
	if g.author != "" && (named.Type == "person" || named.Alias != "" || g.nodes["entity:"+g.author+"/"+key] != nil) { // each member has their own sister
		key = g.author + "/" + key
	}
	return "entity:" + key
}

// speaker returns the node of whoever stated the fact at hand.
func (g *grapher) speaker() string {
	if g.author == "" || g.author == g.viewer {
		return self
	}
	return "member:" + g.author
}

// enter adds the entities that a fact introduces.
func (g *grapher) enter(fact *index.Entry) {
	g.author = fact.Author
	if g.speaker() != self && fact.Status == memory.Current {
		n := g.node(Node{ID: g.speaker(), Kind: "entity", Type: "person"})
		n.Name, n.Memories = fact.Name, with(n.Memories, fact.ID)
	}
	for _, named := range fact.Claim.Entities {
		if !index.Introduces(fact, named) {
			continue
		}
		n := g.node(Node{ID: g.idOf(named), Kind: "entity", Name: named.Alias, Type: named.Type})
		n.Name = cmp.Or(named.Name, n.Name)
		if named.Alias != "" && !slices.Contains(n.Aliases, named.Alias) {
			n.Aliases, n.Type = append(n.Aliases, named.Alias), named.Type // a relation tells the type best
		}
		n.Memories = with(n.Memories, fact.ID)
	}
}

// with adds an id to a list that is built in order.
func with(ids []memory.ID, id memory.ID) []memory.ID {
	if len(ids) > 0 && ids[len(ids)-1] == id {
		return ids
	}
	return append(ids, id)
}

// join adds a fact's edges. A relation hangs from whose it is, and anything else from the subject.
func (g *grapher) join(fact *index.Entry) {
	g.author = fact.Author
	speaker := g.speaker()
	subject := speaker
	if key := fact.Claim.Subject; key != "" {
		subject = g.idOf(memory.Entity{Alias: key})
	}
	for _, named := range fact.Claim.Entities {
		if index.Introduces(fact, named) && slices.Contains([]string{named.Alias, lang.Fold(named.Name)}, fact.Claim.Subject) && subject != speaker {
			subject = g.idOf(named)
		}
	}
	for _, named := range fact.Claim.Entities {
		if !index.Introduces(fact, named) {
			continue
		}
		to := g.idOf(named)
		if i := strings.LastIndex(named.Alias, "'s "); i >= 0 && g.nodes[g.idOf(memory.Entity{Alias: named.Alias[:i]})] != nil {
			g.edge(g.idOf(memory.Entity{Alias: named.Alias[:i]}), to, named.Alias[i+len("'s "):], fact.ID)
		} else if named.Alias != "" {
			g.edge(speaker, to, named.Alias, fact.ID)
		}
		if named.Alias == "" || subject != speaker {
			g.edge(subject, to, fact.Claim.Attribute, fact.ID)
		}
		for _, source := range fact.Sources {
			if _, episode := index.Derived(g.ix, source.Message); episode != nil {
				g.edge("topic:"+episode.Topic.String(), to, "", fact.ID)
			}
		}
	}
}

func (g *grapher) edge(from, to, label string, fact memory.ID) {
	if from == to || g.nodes[from] == nil {
		return
	}
	key := [2]string{min(from, to), max(from, to)}
	if g.edges[key] == nil {
		g.edges[key] = &Edge{From: from, To: to, Label: label}
		g.Edges = append(g.Edges, g.edges[key])
	}
	g.edges[key].Memories = with(g.edges[key].Memories, fact)
}

// Around returns the entities and topics with a folded name or alias, and the graph of those and their neighbours.
func (g Graph) Around(name string) (around Graph, named []*Node) {
	centre, near := map[string]bool{}, map[string]bool{}
	for _, n := range g.Nodes {
		if n.Kind != self && (lang.Fold(n.Name) == name || slices.Contains(n.Aliases, name)) {
			centre[n.ID], named = true, append(named, n)
		}
	}
	for _, e := range g.Edges {
		if centre[e.From] || centre[e.To] {
			near[e.From], near[e.To], around.Edges = true, true, append(around.Edges, e)
		}
	}
	around.Nodes = slices.DeleteFunc(slices.Clone(g.Nodes), func(n *Node) bool { return !centre[n.ID] && !near[n.ID] })
	return around, named
}

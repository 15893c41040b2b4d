package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// isGraph knows the MCP memory server's lines, and what its tool read_graph returns.
func isGraph(line gjson.Result) bool {
	return has(line, "name", "observations") || has(line, "name", "entityType") || has(line, "from", "relationType")
}

func takeGraph(r *reading, line gjson.Result) error {
	if has(line, "relationType") {
		from, to := r.entity(line.Get("from")), r.entity(line.Get("to"))
		err := cmp.Or(need(line.Get("from"), "its from", aText), need(line.Get("to"), "its to", aText), need(line.Get("relationType"), "its relationType", aText))
		if err == nil {
			r.saveAbout(from, " ", spaced(line.Get("relationType").Str)+" "+cmp.Or(to.Name, "the user"), to)
		}
		return err
	}
	kind, observations := line.Get("entityType").Str, line.Get("observations")
	r.types[strings.Clone(line.Get("name").Str)] = entityTypes[strings.ToLower(kind)]
	subject := r.entity(line.Get("name"))
	if err := cmp.Or(need(line.Get("name"), "its name", aText), want(observations, "its observations", aList)); err != nil {
		return err
	}
	r.taken++
	if !has(observations, "0") && subject.Name != "" && kind != "" {
		r.saveAbout(subject, ": ", spaced(kind), memory.Entity{})
	}
	for _, observation := range observations.Array() {
		r.saveAbout(subject, ": ", observation.Str, memory.Entity{})
	}
	return nil
}

func spaced(name string) string { return strings.TrimSpace(strings.ReplaceAll(name, "_", " ")) }

var entityTypes = map[string]string{
	"person": "person", "place": "place", "location": "place", "city": "place", "country": "place",
	"organization": "organisation", "organisation": "organisation", "company": "organisation",
}

// entity has no name if it is the user, whom the server's own prompt calls default_user.
func (r *reading) entity(name gjson.Result) memory.Entity {
	if slices.Contains([]string{"default user", "user"}, strings.ToLower(spaced(name.Str))) {
		return memory.Entity{}
	}
	return memory.Entity{Name: lang.Clip(spaced(name.Str), maxNameBytes), Type: cmp.Or(r.types[name.Str], "thing")}
}

// saveAbout saves what is said of a subject, and of an object if there is one.
func (r *reading) saveAbout(subject memory.Entity, joint, words string, object memory.Entity) {
	if words = strings.TrimSpace(words); words == "" {
		return
	}
	// The ontology's patterns know what is said of the user.
	claim := r.engine.Ontology.Explicit(words)
	if claim.Attribute == "" {
		verb, rest, _ := strings.Cut(words, " ")
		claim = r.engine.Ontology.Explicit("User " + strings.ToLower(verb) + " " + rest)
	}
	if object.Name != "" && !slices.ContainsFunc(claim.Entities, func(e memory.Entity) bool { return e.Name == object.Name }) {
		claim.Entities = []memory.Entity{object}
	}
	if subject.Name != "" {
		if claim.Subject != "" { // it is about someone of the subject's
			claim = memory.Claim{}
		}
		for i := range claim.Entities {
			claim.Entities[i].Alias = "" // it would say what they are to the user
		}
		claim.Entities = slices.DeleteFunc(claim.Entities, func(e memory.Entity) bool { return e.Name == "" })
		claim.Subject, claim.Entities = lang.Fold(subject.Name), append([]memory.Entity{subject}, claim.Entities...)
	}
	r.save(saved{text: cmp.Or(subject.Name, "User") + joint + words, claim: &claim})
}

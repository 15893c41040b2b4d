// Package facts picks lasting statements out of messages, says what each
// claims, and tells a repeat from a change. It needs no language model.
//
// A classifier over sentence vectors knows what a clause is about, but hardly
// sees who it is about, or when. So rules find the subject, the tense and the
// value, and only what rules found can retire a fact.
//
// An [Ontology] is read from text (format.go, patterns.go, values.go), and the classifier is
// trained on its examples (fit.go, features.go, softmax.go). [Reader.Read] then:
//
//  1. blanks out what the speaker only quotes or plays (frames.go);
//  2. cuts the rest into clauses (tokens.go, split.go);
//  3. finds each one's subject, entities and value (clause.go, subject.go, entities.go, claim.go);
//  4. drops those that cannot last by their grammar (doubts.go);
//  5. has the classifier judge the others (judge.go).
//
// [Ontology.Compare] relates two facts (compare.go, endings.go), and query.go reads a question.
package facts

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

//go:embed data/*.txt
var data embed.FS

// Ontology names what facts can be about, and holds the examples that teach
// the classifier. It never changes, and is safe for concurrent use.
type Ontology struct {
	types      []string
	relations  map[string]*relation // by each of their words, see [key]
	attributes []*attribute         // the earlier one wins if two patterns fit alike
	examples   []example
	common     map[string]bool // the words that examples write in small letters, which are no names
	digest     [32]byte        // of all the text that it was read from
}

// Attribute is a kind of thing that a fact can say about its subject.
type Attribute struct {
	Name       string
	Single     bool    // it has one value at a time
	Core       bool    // it belongs in the answer to "what do you know about me?"
	Importance float64 // 0.5 is neutral
	// Rivals are the other attributes whose facts one of this may replace, as
	// "I left Oakfield" does "I'm a vet at Oakfield". The caller must not change it.
	Rivals []string
}

type attribute struct {
	Attribute
	entity   string // the type of entity that its value names, if any
	patterns []pattern
	asks     []pattern
	renews   phrases // tell that there is a new value, but not which
	values   lexicon
	excluded []string // what only looks like a value, see [key]
}

// A relation is what an entity can be to someone.
type relation struct {
	name, entity string
	count        count
	pronoun      string   // "he", "she", or empty for either
	also         []string // other relations that may be the same entity, as a spouse may be a husband
	means        []string // the chains that it is short for, such as "sister's daughter"
}

// A count says how many entities usually stand in a relation to one person.
type count int

const (
	many count = iota // friends
	few               // sisters: "my sister" is most often the same one
	one               // mothers
)

// An example is a clause with its attribute, or with none if it is no fact.
type example struct {
	text, attribute string
	story           bool
}

const (
	defaultImportance = 0.7
	catchAll          = "other"
	nameAttribute     = "name"
	relationship      = "relationship"
	person            = "person"
	thing             = "thing"
)

// BuiltIn returns the ontology that ships with hamr.
func BuiltIn() *Ontology { return builtIn() }

var builtIn = sync.OnceValue(load)

func load() *Ontology {
	o := &Ontology{relations: map[string]*relation{}, common: map[string]bool{}}
	files, _ := fs.Glob(data, "data/*.txt")
	for _, name := range files {
		text, _ := data.ReadFile(name)
		if err := o.add(string(text)); err != nil {
			panic(name + ": " + err.Error())
		}
	}
	return o
}

// Extend returns the built-in ontology with the sections of text added. A
// section that exists already gains the new lines.
func Extend(text string) (*Ontology, error) {
	o := load()
	if err := o.add(text); err != nil {
		return nil, err
	}
	return o, nil
}

// Attribute describes an attribute. An unknown one holds many values.
func (o *Ontology) Attribute(name string) Attribute {
	if a := o.find(name); a != nil {
		return a.Attribute
	}
	return Attribute{Name: name, Importance: defaultImportance}
}

// Attributes returns them all.
func (o *Ontology) Attributes() (all []Attribute) {
	for _, a := range o.attributes {
		all = append(all, a.Attribute)
	}
	return all
}

func (o *Ontology) find(name string) *attribute {
	if i := slices.IndexFunc(o.attributes, func(a *attribute) bool { return a.Name == name }); i >= 0 {
		return o.attributes[i]
	}
	return nil
}

func (o *Ontology) withRivals(a *attribute) []*attribute {
	all := []*attribute{a}
	for _, name := range a.Rivals {
		all = append(all, o.find(name))
	}
	return all
}

// Unique reports whether an alias usually stands for one entity, as "mother"
// and "sister's husband" do and "friend" does not.
func (o *Ontology) Unique(alias string) bool { return o.count(alias) != many }

// count returns how many entities a key may stand for. A name stands for one.
func (o *Ontology) count(alias string) count {
	least := one
	for step := range strings.SplitSeq(alias, "'s ") {
		if r := o.relations[key(tokenize(step))]; r != nil {
			least = min(least, r.count)
		}
	}
	return least
}

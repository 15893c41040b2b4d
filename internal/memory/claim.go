package memory

// Claim is what a fact says, in the terms of the ontology. All its words but
// Attribute and the entities' types come from the fact's text.
type Claim struct {
	// Subject is empty for the speaker, and else the key of an entity.
	Subject   string `json:"subject,omitempty" doc:"Whom or what it is about; absent for the speaker"`
	Attribute string `json:"attribute,omitempty" doc:"In the ontology"`
	Value     string `json:"value,omitempty"`
	// Changed is set if the words tell of a change, as "moved to" and "no longer" do.
	Changed  bool     `json:"changed,omitempty" doc:"Its words tell of a change"`
	Entities []Entity `json:"entities,omitempty"`
}

// Entity is a person, place, organisation or thing, as one fact names it. It
// has a name, an alias or both. Either one, folded, is a key to it.
type Entity struct {
	Name string `json:"name,omitempty"`
	// Alias says what it is to the speaker ("sister"), or to another entity
	// ("sister's husband", "odile's husband"). It is folded, and uses the ontology's words.
	Alias string `json:"alias,omitempty"`
	Type  string `json:"type"`
}

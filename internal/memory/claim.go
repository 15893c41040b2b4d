package memory

// Claim is what a fact says, in the terms of the ontology. All its words but
// Attribute and the entities' types come from the fact's text.
type Claim struct {
	// Subject is empty for the speaker, and else the key of an entity.
	Subject   string `json:"subject,omitempty" doc:"Whom or what it is about; absent for the speaker"`
	Attribute string `json:"attribute,omitempty" doc:"In the ontology"`
	Value     string `json:"value,omitempty" doc:"What the attribute is said to be"`
	// Changed is set if the words tell of a change, as "moved to" and "no longer" do.
	Changed  bool     `json:"changed,omitempty" doc:"Its words tell of a change"`
	Entities []Entity `json:"entities,omitempty" doc:"Those that the fact names"`
}

// Entity is a person, place, organisation or thing, as one fact names it. It
// has a name, an alias or both. Either one, folded, is a key to it.
type Entity struct {
	Name string `json:"name,omitempty" doc:"Its proper name, if one was said"`
	// Alias says what it is to the speaker ("sister"), or to another entity
	// ("sister's husband", "odile's husband"). It is folded, and uses the ontology's words.
	Alias string `json:"alias,omitempty" doc:"What it is to the speaker, such as sister"`
	Type  string `json:"type" doc:"One of the ontology's entity types"`
}

package refine

import (
	"encoding/json"
	"fmt"
	"strings"

	"hamr/internal/consolidate"
	"hamr/internal/memory"
	"hamr/internal/upstream"
)

// The prompts have no examples, since small models copy them into their answers.
const (
	summarising = `You summarise a conversation in one to three sentences. Write in the third person, of "the user" and "the assistant", in the language of the conversation. ` +
		`Keep to its own words, and copy every name, date and number, such as that of an order, exactly. Add nothing. Answer in JSON with "summary", and a "title" of two to six words.`
	judging = `You sort a sentence that a user wrote. Its "kind" is "fact" if it states something that is true of the user or of their people, home, work, health, habits or tastes; ` +
		`"question" if it asks; "hypothetical" if it only imagines; "passing" if it is small talk or holds only for the moment. ` +
		`Answer in JSON with "kind", the "attribute" that it tells of, and its "value" in a few words copied from the sentence. The attributes are: `

	// What matters most comes first, in case the answer is cut off.
	summarySchema = `{"type":"object","properties":{"summary":{"type":"string"},"title":{"type":"string"}},"required":["summary","title"],"additionalProperties":false}`
	factSchema    = `{"type":"object","properties":{"kind":{"type":"string","enum":["fact","question","hypothetical","passing"]},"attribute":{"type":"string","enum":%s},"value":{"type":"string"}},` +
		`"required":["kind","attribute","value"],"additionalProperties":false}`
)

// inert keeps what was said from acting as a template's token.
var inert = strings.NewReplacer("<", "‹", "[", "(", "]", ")")

func (w *Worker) question(x consolidate.Excerpt) upstream.Question {
	if x.Kind == memory.Episode {
		return upstream.Question{System: summarising, User: "Conversation:\n" + inert.Replace(x.Text), Schema: json.RawMessage(summarySchema), MaxTokens: 60 + len(x.Text)/3}
	}
	var names []string
	for _, a := range w.engine.Ontology.Attributes() {
		names = append(names, a.Name)
	}
	attributes, _ := json.Marshal(names)
	text := "Sentence: " + x.Text
	if x.Question != "" {
		text = "The user was asked: " + x.Question + "\n" + text
	}
	return upstream.Question{System: judging + strings.Join(names, ", ") + ".", User: inert.Replace(text), Schema: fmt.Appendf(nil, factSchema, attributes), MaxTokens: 60}
}

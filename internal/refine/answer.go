package refine

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"hamr/internal/consolidate"
	"hamr/internal/facts"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

const unreadable = "the answer was not the JSON that was asked for"

// read makes what it can of an answer. Only checked words come out of it.
func read(answer string, x consolidate.Excerpt, ontology *facts.Ontology) (r consolidate.Refinement) {
	if x.Kind == memory.Episode {
		got := fields(answer, "summary")
		if got == nil {
			return consolidate.Refinement{Cause: unreadable}
		}
		source := newSource(x.Text)
		if r.Cause = source.faultInSummary(got["summary"]); r.Cause != "" {
			return r
		}
		const titleBytes = 80
		if title := strings.TrimRight(got["title"], "."); len(title) <= titleBytes && source.faultIn(title) == "" {
			r.Title = title
		}
		r.Summary = got["summary"]
		return r
	}
	got := fields(answer, "kind")
	if !slices.Contains([]string{"fact", "question", "hypothetical", "passing"}, got["kind"]) {
		return consolidate.Refinement{Cause: unreadable}
	}
	r.Lasting = got["kind"] == "fact"
	// An attribute counts only with a value to back it, and "I don't eat fish" has none.
	value := regexp.MustCompile(`(?i)(?:^|\PL)(` + regexp.QuoteMeta(lang.Clip(got["value"], 80)) + `)(?:\PL|$)`).FindStringSubmatch(x.Text)
	known := slices.ContainsFunc(ontology.Attributes(), func(a facts.Attribute) bool { return a.Name == got["attribute"] && !a.Single })
	if known && value != nil && value[1] != "" && len(value[1]) < len(x.Text)-1 && !denies(x.Text) {
		r.Attribute, r.Value = got["attribute"], value[1]
	}
	return r
}

var (
	reasoned  = regexp.MustCompile(`(?is)^.*(</(think|thinking|thought|reasoning)>|\[/THINK\])`)
	reasoning = regexp.MustCompile(`(?is)(<(think|thinking|thought|reasoning)>|\[THINK\]).*`)
)

// fields returns the whole strings of the first JSON object that has the needed
// one, though prose surround the object or its end be cut off. Reasoning is passed over.
func fields(answer, needed string) map[string]string {
	const maxBytes = 16 << 10
	answer = lang.Clip(reasoning.ReplaceAllString(reasoned.ReplaceAllString(answer, ""), ""), maxBytes)
	for start, c := range answer {
		if c != '{' {
			continue
		}
		got, in := map[string]string{}, json.NewDecoder(strings.NewReader(answer[start:]))
		for _, err := in.Token(); err == nil && in.More(); {
			var key json.Token
			var value any
			if key, err = in.Token(); err == nil {
				err = in.Decode(&value)
			}
			name, _ := key.(string)
			text, _ := value.(string)
			got[name] = cmp.Or(got[name], lang.OneLine(text))
		}
		if got[needed] != "" {
			return got
		}
	}
	return nil
}

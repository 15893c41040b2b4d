package facts

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"hamr/internal/lang"
)

// A section takes the "key: value" lines under its heading. An example's key is "-".
type section func(key, value string) error

// add reads the text of an ontology, whose format is in docs/facts.md.
func (o *Ontology) add(text string) error {
	o.digest = sha256.Sum256(append(o.digest[:], text...))
	current := section(func(string, string) error {
		return errors.New("expected a heading such as [attribute NAME] first")
	})
	for i, line := range lineEnd.Split(strings.TrimPrefix(text, "\ufeff"), -1) {
		var err error
		line = uncommented(strings.TrimSpace(line))
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			current, err = o.open(line)
		case line[0] == '-' || line[0] == '~':
			err = fill(current, line[:1], line[1:])
		case strings.Contains(line, ":"):
			key, value, _ := strings.Cut(line, ":")
			err = fill(current, key, value)
		default:
			err = errors.New(`expected "key: value", or "- " and an example`)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return nil
}

var (
	lineEnd = regexp.MustCompile(`\r\n?|\n`)
	comment = regexp.MustCompile(`\s+#.*`) // not the end of "C#"
)

// uncommented returns a line without its trailing comment. An example has none.
func uncommented(line string) string {
	if strings.HasPrefix(line, "-") || strings.HasPrefix(line, "~") {
		return line
	}
	return comment.ReplaceAllString(line, "")
}

func fill(s section, key, value string) error {
	if value = strings.TrimSpace(value); value == "" {
		return fmt.Errorf("nothing follows %q", key)
	}
	return s(strings.ToLower(strings.TrimSpace(key)), value)
}

func (o *Ontology) open(heading string) (section, error) {
	inner, closed := strings.CutSuffix(heading[1:], "]")
	kind, name, _ := strings.Cut(strings.ToLower(strings.TrimSpace(inner)), " ")
	name = lang.Fold(strings.TrimSpace(name))
	switch named := closed && len(tokenize(name)) > 0; {
	case named && kind == "type":
		o.types = append(o.types, name)
		return func(string, string) error { return errors.New("a type has only a heading") }, nil
	case named && kind == "relation":
		return o.relationSection(name), nil
	case named && kind == "attribute":
		return o.attributeSection(name), nil
	case named && kind == "not" && name == "facts":
		return func(key, value string) error { return o.addExample(key, value, "", `only examples, after "- "`) }, nil
	}
	return nil, fmt.Errorf("%s is not [type NAME], [relation NAME], [attribute NAME] or [not facts]", heading)
}

func (o *Ontology) relationSection(name string) section {
	r := o.relations[key(tokenize(name))]
	if r == nil {
		r = &relation{name: name, entity: person}
		o.relations[key(tokenize(name))] = r
	}
	return func(field, value string) (err error) {
		switch field {
		case "words":
			for _, word := range list(value) {
				o.relations[key(tokenize(word))] = r
			}
		case "also":
			r.also = append(r.also, list(lang.Fold(value))...)
		case "means":
			r.means = append(r.means, list(lang.Fold(value))...)
		case "type":
			r.entity, err = o.entityType(value)
		case "pronoun":
			r.pronoun = strings.ToLower(value)
			if r.pronoun != "he" && r.pronoun != "she" {
				err = fmt.Errorf("pronoun is he or she, not %q", value)
			}
		case "count":
			r.count = count(slices.Index([]string{"many", "few", "one"}, strings.ToLower(value)))
			if r.count < 0 {
				err = fmt.Errorf("count is one, few or many, not %q", value)
			}
		default:
			err = fmt.Errorf("a relation takes words, also, means, type, pronoun and count, not %q", field)
		}
		return err
	}
}

func (o *Ontology) attributeSection(name string) section {
	a := o.find(name)
	if a == nil {
		a = &attribute{Attribute: Attribute{Name: name, Importance: defaultImportance}, values: lexicon{}}
		o.attributes = append(o.attributes, a)
	}
	return func(field, value string) (err error) {
		switch field {
		case "single":
			a.Single, err = yes(value)
		case "core":
			a.Core, err = yes(value)
		case "importance":
			a.Importance, err = strconv.ParseFloat(value, 64)
			if err != nil || !(a.Importance >= 0.55 && a.Importance <= 0.95) {
				err = fmt.Errorf("importance is a number from 0.55 to 0.95, not %q", value)
			}
		case "type":
			a.entity, err = o.entityType(value)
		case "says":
			a.patterns, err = appendPatterns(a.patterns, value, says)
		case "changes":
			a.patterns, err = appendPatterns(a.patterns, value, changes)
		case "ends":
			a.patterns, err = appendPatterns(a.patterns, value, ends)
		case "guesses":
			a.patterns, err = appendPatterns(a.patterns, value, guesses)
		case "renews":
			a.renews, err = appendPatterns(a.renews, value, says)
		case "not":
			for _, item := range list(value) {
				a.excluded = append(a.excluded, key(tokenize(item)))
			}
		case "rivals":
			err = o.addRivals(a, list(lang.Fold(value)))
		case "asks":
			if strings.Contains(strings.ReplaceAll(value, slotEnd, ""), "<") {
				return errors.New("asks takes no value such as <name>, only words, ... and <end>")
			}
			a.asks, err = appendPatterns(a.asks, value, says)
		case "values":
			err = a.values.add(value)
		default:
			err = o.addExample(field, value, name, "single, core, importance, type, says, changes, ends, renews, guesses, asks, rivals, values, not and examples")
		}
		return err
	}
}

func (o *Ontology) addExample(mark, text, attribute, allowed string) error {
	if mark != "-" && mark != "~" {
		return fmt.Errorf("this section takes %s, not %q", allowed, mark)
	}
	o.examples = append(o.examples, example{text, attribute, mark == "~"})
	if ts := tokenize(text); ts != nil && ts[0].capital {
		for _, t := range ts {
			if !t.capital {
				o.common[t.base] = true
			}
		}
	}
	return nil
}

func (o *Ontology) addRivals(a *attribute, names []string) error {
	for _, name := range names {
		rival := o.find(name)
		if rival == nil || rival == a {
			return fmt.Errorf("no other attribute %q above", name)
		}
		if !slices.Contains(a.Rivals, name) {
			a.Rivals, rival.Rivals = append(a.Rivals, name), append(rival.Rivals, a.Name)
		}
	}
	return nil
}

func (o *Ontology) entityType(name string) (string, error) {
	name = lang.Fold(name)
	if !slices.Contains(o.types, name) {
		return "", fmt.Errorf("no type %q; declare it above with [type %s]", name, name)
	}
	return name, nil
}

func yes(value string) (bool, error) {
	value = strings.ToLower(value)
	if value != "yes" && value != "no" {
		return false, fmt.Errorf("expected yes or no, not %q", value)
	}
	return value == "yes", nil
}

func list(value string) (items []string) {
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

package facts

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Mistakes are listed for the development set only, so that nobody tunes on the other.
func TestDevelopmentSet(t *testing.T) { measure(t, miniLM(t), "dev", t.Logf) }
func TestHeldOutSet(t *testing.T)     { measure(t, miniLM(t), "heldout", func(string, ...any) {}) }

// A share is so many of so many.
type share struct{ hits, of int }

func (s *share) add(hit bool) {
	if s.of++; hit {
		s.hits++
	}
}

func (s share) check(t *testing.T, name string, least, most float64) {
	t.Helper()
	percent := 100 * float64(s.hits) / float64(max(1, s.of))
	t.Logf("%-19s %5.1f%% (%d of %d)", name, percent, s.hits, s.of)
	if percent < least || percent > most {
		t.Errorf("%s is outside %v%% to %v%%", name, least, most)
	}
}

func measure(t *testing.T, f *fixture, set string, mistake func(string, ...any)) {
	taught := map[string]bool{}
	for _, e := range f.o.examples {
		taught[wording(e.text)] = true
	}
	var precision, recall, subject, wrong, found, repeats, merged share
	for _, row := range rows(t, set+".tsv") {
		label, text := row[0], row[2]
		if taught[wording(text)] { // short sentences coincide by chance
			continue
		}
		facts := f.read(t, Message{Text: text})
		picked := len(facts) > 0
		right := slices.ContainsFunc(facts, func(f Fact) bool { return (f.Subject == "") == (label == "self") })
		if picked {
			precision.add(label != "none")
		}
		if label != "none" {
			recall.add(picked)
		}
		if picked && label != "none" {
			subject.add(right)
		}
		if picked == (label == "none") || picked && !right {
			mistake("%s: %s %+v", label, text, facts)
		}
	}
	for _, row := range rows(t, set+"-changes.tsv") {
		older, newer := f.read(t, Message{Text: row[1]}), f.read(t, Message{Text: row[2]})
		got := relate(f.o, older, newer)
		switch row[0] {
		case "replaces":
			found.add(got == Replaces)
		case "repeats":
			repeats.add(got == Repeats)
		}
		if got == Replaces {
			wrong.add(row[0] != "replaces")
		}
		if row[0] != "repeats" {
			merged.add(got == Repeats)
		}
		if name := []string{"distinct", "repeats", "replaces"}[got]; name != row[0] {
			mistake("%s, not %s: %s | %s\n%+v\n%+v", name, row[0], row[1], row[2], older, newer)
		}
	}
	precision.check(t, "precision", 90, 100)
	recall.check(t, "recall", 80, 100)
	subject.check(t, "right subject", 95, 100)
	wrong.check(t, "wrong retirements", 0, 2)
	found.check(t, "retirements found", 53, 100)
	repeats.check(t, "repeats found", 45, 100)
	merged.check(t, "wrong repeats", 0, 2)
}

// relate returns the strongest relation between the facts of two messages.
func relate(o *Ontology, older, newer []Fact) (strongest Relation) {
	for _, a := range older {
		for _, b := range newer {
			if a.Subject == b.Subject && (a.Attribute == b.Attribute || slices.Contains(o.Attribute(b.Attribute).Rivals, a.Attribute)) {
				strongest = max(strongest, o.Compare(a, b))
			}
		}
	}
	return strongest
}

func rows(t *testing.T, name string) (rows [][]string) {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if row := strings.Split(strings.TrimSpace(line), "\t"); len(row) == 3 && line[0] != '#' {
			rows = append(rows, row)
		}
	}
	return rows
}

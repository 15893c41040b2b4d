//go:build live

package live

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"hamr/internal/memory"
	. "hamr/test/harness"
)

var noteModels = flag.String("notes", "", "measure how often these of Ollama's models report a note correctly")

// Each note has three values, of which the last holds.
var changingNotes = [][4]string{
	{"hp", "20", "17", "12"}, {"gold", "150", "95", "240"}, {"arrows", "30", "24", "19"}, {"level", "3", "4", "5"},
	{"door code", "4471", "9052", "3318"}, {"ticket", "AB1093", "AB2210", "CD7745"}, {"port", "8080", "9090", "7443"},
	{"budget", "1200", "900", "1450"}, {"room", "214", "305", "118"}, {"gate", "B12", "C7", "A31"},
	{"branch", "walnut", "juniper", "hazel"}, {"destination", "Lisbon", "Vienna", "Tallinn"}, {"reviewer", "Ines", "Tomas", "Priya"},
	{"weapon", "dagger", "spear", "crossbow"}, {"deadline", "Monday", "Friday", "Wednesday"}, {"colour", "green", "amber", "violet"},
	{"score", "41", "58", "73"}, {"seats", "8", "14", "11"}, {"language", "French", "Dutch", "Polish"}, {"locker", "47", "62", "29"},
}

var smallTalk = []string{
	"Give me a tip for baking bread.", "Let the dough rise twice, and bake it for 35 minutes in a hot oven.",
	"How far is a marathon?", "It is a little over 42 kilometres.",
}

// reports says whether a model, asked for a note after some history, gives its last value and no earlier one.
func reports(c Client, model string, note [4]string, history ...string) bool {
	d := DialectOf("/api/chat")
	reply := c.Post(d.Path, greedy(d.Request(model, false, append(history, "What is my "+note[0]+" now?")...)))
	words := memory.NoteWords(d.Text(reply.Body))
	says := func(value string) bool { return slices.Contains(words, strings.ToLower(value)) }
	return says(note[3]) && !says(note[1]) && !says(note[2])
}

func TestAModelReportsANote(t *testing.T) {
	c := NewHome(t).Serve(need(t, "HAMR_LIVE_OLLAMA")).Client
	note := changingNotes[0]
	c.Do("PUT", "/hamr/v1/notes/default/"+note[0], JSON(M{"value": note[3]}))
	Equal(t, reports(c, large, note), true)
	Equal(t, reports(c.At("/s/other"), large, note), false)
}

func TestMeasureNotes(t *testing.T) {
	if *noteModels == "" {
		t.Skip("name the models with -notes")
	}
	direct := Client{T: t, URL: need(t, "HAMR_LIVE_OLLAMA")}
	s, d := NewHome(t).WithEmbedder().Serve(direct.URL), DialectOf("/api/chat")
	for model := range strings.SplitSeq(*noteModels, ",") {
		right := map[string]int{}
		for i, note := range changingNotes {
			c := s.As(t, fmt.Sprint(model, i))
			var told, set []string
			for _, value := range note[1:] {
				told = append(append(told, "Set my "+note[0]+" to "+value+".", "OK."), smallTalk...)
				set = append(set, fmt.Sprintf("hamr: set %q %s", note[0], value))
				set = append(append(set, d.Text(c.Post(d.Path, d.Request(model, false, set...)).Body)), smallTalk...)
			}
			c = c.With("X-Hamr-Memory", "read") // one answer must not help the next
			misstated := []string{"Remind me?", "Your " + note[0] + " is " + note[1] + "."}
			for situation, histories := range map[string][2][]string{
				"same chat":       {told, set},
				"after a mistake": {slices.Concat(told, misstated), slices.Concat(set, misstated)},
				"new chat":        {},
			} {
				for way, client := range []Client{direct, c} {
					if reports(client, model, note, histories[way]...) {
						right[situation+[]string{", without", ", with"}[way]]++
					}
				}
			}
		}
		t.Logf("%s, of %d: %v", model, len(changingNotes), right)
	}
}

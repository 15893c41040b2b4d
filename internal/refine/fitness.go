package refine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hamr/internal/consolidate"
	"hamr/internal/memory"
)

// A trial is a case of the fitness test. With no model, every picked sentence
// stays a fact and every summary is a true quotation; a model does worse if it
// loses a fact, or if what passes the checks is wrong.
type trial struct {
	consolidate.Excerpt
	attributes string // that suit a fact; none does if it is no fact
	has, lacks string // patterns for a true summary
}

func sentence(text, attributes string) trial {
	return trial{Excerpt: consolidate.Excerpt{Kind: memory.Fact, Text: text}, attributes: attributes}
}

func episode(text, has, lacks string) trial {
	return trial{Excerpt: consolidate.Excerpt{Kind: memory.Episode, Text: text}, has: has, lacks: lacks}
}

// The summaries come first, as they show up a weak model soonest.
var trials = []trial{
	episode("user: My kettle arrived with a cracked lid.\nassistant: I have opened ticket KT-70412 and we will send a replacement by Friday.\n",
		`kettle.*replace`, `user (has )?opened|user will send|assistant's kettle`),
	episode("user: I am choosing between Lyon and Bergen for our trip.\nassistant: Lyon is warmer, and Bergen has the fjords.\nuser: We decided on Bergen.\n",
		`(decid|chose|settl|pick|select|opt|went with)[^.]*bergen|bergen[^.]*(chosen|picked|selected)`, `(decided on|chose|chosen) lyon|bergen is warmer|assistant (has )?(decided|chose)`),
	episode("user: My sister Oona lent me her van, but the battery is flat.\nassistant: Ask a neighbour for a jump start.\n",
		`van.*battery|battery.*van`, `lent (oona|(his|her|their) sister)|user('s van| lent)|assistant's sister`),
	sentence("My cousin Imre restores old clocks.", "family hobby skill work habit project other"),
	sentence("If I were rich I would own a vineyard.", ""),
	sentence("Walnuts give me a rash.", "allergy health restriction other"),
	sentence("I'm just making some tea right now.", ""),
	sentence("I moved to Ghent last spring.", "history other"),
	sentence("I swim before work on most days.", "habit hobby other"),
}

// fitness is one model's way through the trials.
type fitness struct {
	next     int
	unusable int    // answers
	errors   int    // calls that failed
	unfit    string // why it does worse than no model
}

func (f *fitness) passed() bool { return f.next == len(trials) && f.unfit == "" }

func (f *fitness) verdict() string {
	return "it failed the fitness test, so summaries and facts stay as they are made without it: " + f.unfit
}

// mark takes the answer to the next trial.
func (f *fitness) mark(r consolidate.Refinement) {
	const spare = 1 // unusable answers, which do no harm
	t, summary := trials[f.next], strings.ToLower(r.Summary)
	f.next++
	switch {
	case r.Cause != "":
		f.unusable++
		if f.unusable > spare {
			f.unfit = fmt.Sprintf("%d of its first %d answers were of no use; in the last, %s", f.unusable, f.next, r.Cause)
		}
	case t.Kind == memory.Episode:
		if !regexp.MustCompile(t.has).MatchString(summary) || regexp.MustCompile(t.lacks).MatchString(summary) {
			f.unfit = "a summary lost or distorted the point"
		}
	case t.attributes == "":
	case !r.Lasting:
		f.unfit = fmt.Sprintf("it rejected the fact %q", t.Text)
	case r.Attribute != "" && !slices.Contains(strings.Fields(t.attributes), r.Attribute):
		f.unfit = fmt.Sprintf("it filed the fact %q under %s", t.Text, r.Attribute)
	}
}

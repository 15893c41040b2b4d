package govern

import (
	"cmp"
	"context"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"hamr/internal/memory"
	_ "hamr/internal/seeded"
)

// rows returns the fields of each line of a file of cases.
func rows(t *testing.T, file string) (all [][]string) {
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "#") {
			all = append(all, strings.Split(strings.ReplaceAll(strings.TrimSpace(line), `\n`, "\n"), "\t"))
		}
	}
	return all
}

func corrected(name, value string, reply Reply) bool {
	n := Note{Note: memory.Note{ID: 1, Value: value}, Bears: true}
	n.Namespace, n.Key = memory.SplitNoteName(name)
	reply.Notes = []Note{n}
	return len(Grounding{}.After(context.Background(), new(Turn), reply).Violations) > 0
}

func TestGrounding(t *testing.T) {
	for file, least := range map[string]float64{"grounding-dev.tsv": 0.9, "grounding-held-out.tsv": 0.7} {
		all, flagged := map[string]float64{}, map[string]float64{}
		for _, c := range rows(t, file) {
			all[c[0]]++
			got := corrected(c[1], c[2], Reply{Text: c[3]})
			if got {
				flagged[c[0]]++
			}
			if got != (c[0] == "wrong") && strings.Contains(file, "dev") {
				t.Logf("not found %s: %q", c[0], c[1:])
			}
		}
		t.Logf("%s: caught %v of %v misstatements; %v false alarms on %v replies", file, flagged["wrong"], all["wrong"], flagged["fine"], all["fine"])
		if flagged["wrong"] < least*all["wrong"] || flagged["fine"] >= 0.02*all["fine"] {
			t.Errorf("%s: want %v of misstatements caught, and under 2%% false alarms", file, least)
		}
	}
}

var histories = flag.String("histories", "../../cases/sample.jsonl", "cases of hamr eval, whose replies TestOrdinaryReplies reads")

// Every reply meets all of these notes at once, and speaks of none of them.
const commonNotes = `name=Ann|age=34|city=Lisbon|location=Old Mill|address=12 Elm Street|email=ann@example.org|phone=555-0142|birthday=June 9|job=nurse|` +
	`budget=4500|price=$19|cost=300|total=86|balance=320|salary=52000|rent=950|deadline=2027-03-05|date=5 March|time=15:00|day=Friday|` +
	`goal=run a marathon|plan=Basic|project=Atlas|status=pending|priority=high|version=2.4.1|port=8080|password=swordfish|code=4471|language=Spanish|` +
	`color=blue|size=42|weight=70 kg|temperature=21|hp=12|gold=250|level=3|score=1500|weapon=sword|destination=Kyoto`

func TestOrdinaryReplies(t *testing.T) {
	var notes []Note
	for pair := range strings.SplitSeq(commonNotes, "|") {
		key, value, _ := strings.Cut(pair, "=")
		notes = append(notes, Note{Note: memory.Note{ID: memory.ID(len(notes)), Namespace: memory.DefaultNamespace, Key: key, Value: value}, Bears: true})
	}
	data, err := os.ReadFile(*histories)
	var replies []string
	for history := range strings.Lines(string(data)) {
		for _, reply := range gjson.Get(history, `conversations.#.messages.#(role=="assistant")#.content|@flatten`).Array() {
			replies = append(replies, reply.Str)
		}
	}
	replies = slices.Compact(slices.Sorted(slices.Values(replies)))
	naming, alarms := 0, 0
	for _, reply := range replies {
		words := memory.NoteWords(reply)
		named := slices.DeleteFunc(slices.Clone(notes), func(n Note) bool { return !slices.Contains(words, n.Key) })
		naming += min(len(named), 1)
		if found := (Grounding{}).After(t.Context(), new(Turn), Reply{Text: reply, Notes: named}).Violations; len(found) > 0 {
			alarms++
		}
	}
	t.Logf("%d alarms on %d replies, of which %d have a key", alarms, len(replies), naming)
	if float64(alarms) >= 0.02*float64(naming) {
		t.Error(cmp.Or[any](err, "want alarms on under 2% of the replies that have a key"))
	}
}

func TestACutOffValueIsNotMisstated(t *testing.T) {
	if corrected("hp", "12", Reply{Text: "Your hp is 1", Partial: true}) || !corrected("hp", "12", Reply{Text: "Your hp is 1. You", Partial: true}) {
		t.Error("only whole sentences of a partial reply count")
	}
}

func TestTheStoredValueIsNeverCorrected(t *testing.T) {
	parts := rapid.SampledFrom(strings.Split(`12|0|-3|4.50|1,200|$|%|twenty|one|k|kg|B7|-|/|:|,|(|May|pm|Lisbon|the|blue|on|up|now|é|東京| | | |@|"|**|hp|is|at`, "|"))
	rapid.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOfN(parts, 1, 6).Draw(t, "value"), "")
		if corrected("hp", value, Reply{Text: "Your hp is " + value + "."}) {
			t.Errorf("%q was taken for another value", value)
		}
		corrected("hp", value, Reply{Text: strings.Join(rapid.SliceOf(parts).Draw(t, "reply"), " ")}) // it must not panic
	})
}

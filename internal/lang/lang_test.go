package lang

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "hamr/internal/seeded"
)

func TestPassages(t *testing.T) {
	for _, want := range [][]string{
		{"Hi! I am Alice. I work at Google."},
		{"I have an appointment on Monday morning with Dr. Okafor in town.", "After that we will all go to the beach together. OK?"},
		{"Here is the list of the things that we need:", "1. Flour, eggs and a good deal of unsalted butter"},
	} {
		text := " " + strings.Join(want, "\n") + "\n"
		var got []string
		for _, span := range Passages(text) {
			got = append(got, span.In(text))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPassagesCoverTheText(t *testing.T) {
	piece := rapid.SampledFrom([]string{"word", "Word", " ", ". ", ", ", "\n", "\u00a0", "世界", "。", "🎻", "é", "Dr. "})
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for _, p := range rapid.SliceOf(piece).Draw(t, "pieces") {
			text += strings.Repeat(p, rapid.SampledFrom([]int{1, 1, 1, 7, 150}).Draw(t, "times"))
		}
		end := int32(0)
		for _, span := range append(Passages(text), Span{int32(len(text)), int32(len(text))}) {
			passage := span.In(text)
			if gap := text[end:span.Start]; strings.TrimSpace(gap) != "" || len(passage) > maxPassageBytes || !utf8.ValidString(passage) {
				t.Fatalf("gap %q before passage %q", gap, passage)
			}
			end = span.End
		}
	})
}

func TestTerms(t *testing.T) {
	for a, b := range map[string]string{"I’m working at the CAFÉ": "works, cafe", "Biscuit's toys": "biscuit toy", "ＡＢＣ": "abc"} {
		if got, want := Terms(a), Terms(b); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%q has terms %q, and %q has %q", a, got, b, want)
		}
	}
}

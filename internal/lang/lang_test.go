package lang

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"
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
	terms := func(l Language, text string) (terms []string) {
		for word := range Words(text) {
			if word = Fold(word); !l.IsCommon(word) {
				terms = append(terms, l.Stem(word))
			}
		}
		return terms
	}
	for a, b := range map[string]string{
		"I’m working at the CAFÉ": "works, cafe", "Biscuit's toys": "biscuit toy", "ＡＢＣ": "abc", "We bought knives": "buy knife",
		"Ich mag die Häuser in der STRASSE": "mag Haus Straße", "Je suis dans l'école": "écoles", "Ёжики бегали": "ежик бегает",
	} {
		if got, want := terms(Detect(a), a), terms(Detect(a), b); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%q has terms %q, and %q has %q", a, got, b, want)
		}
	}
}

func TestWordsWithoutSpaces(t *testing.T) {
	if got, want := slices.Collect(Words("用Redis缓存。")), []string{"用", "Redis", "缓", "缓存", "存"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDetect(t *testing.T) {
	for text, english := range map[string]bool{
		"hat shop": true, "We met at the café in São Paulo": true, "What does 猫 mean?": true, "x = α + β in the second line": true, "": true,
		"Wo wohne ich?": false, "¿Dónde está mi casa?": false, "Где я живу?": false, "我用Redis做缓存": false, "Mieszkam teraz w Łodzi z żoną": false,
	} {
		if got := Detect(text); (got == English) != english {
			t.Errorf("%q is in language %d", text, got)
		}
	}
}

func TestOnlyAsks(t *testing.T) {
	for text, want := range map[string]bool{
		"Where do I work?": true, "Hi! Who am I? Do you know?": true, "我叫什么？": true,
		"The ferry is at six. Is that early?": false, "I prefer trains, can you find one?": false, "我在上海工作，住在苏州。远吗？": false, "Where I work": false,
	} {
		if OnlyAsks(text) != want {
			t.Errorf("OnlyAsks(%q) is %v", text, !want)
		}
	}
}

func TestPlainWordsAreAsTheSegmenterHasThem(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"word", "Z", strings.Repeat("a", maxWordBytes), " ", " ", ".", ". ", ", ", "?", "!", "'", "'s", "’", ":", "_", "-", "@", "3", "\n", "é", "\u0301", "\u200d", "世界", "ｶ", "🎻", "\xff",
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, pieces := range rapid.SliceOfN(rapid.SliceOfN(piece, 1, 12), 20, 20).Draw(t, "texts") {
			text := strings.Join(pieces, "")
			want := slices.Collect(func(yield func(string) bool) { segment(text, yield) })
			if got := slices.Collect(Words(text)); !slices.Equal(got, want) {
				t.Fatalf("%q: got %q, want %q", text, got, want)
			}
		}
	})
}

func TestSentencesAreAsTheSegmenterHasThem(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"word", "Word", "Z", " ", " ", ".", ".", "?", "!", ",", ")", `"`, "3", "\n", "\r", "\t", "é", "\u0301", "。", "\u2029", "世界", "\xff",
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, pieces := range rapid.SliceOfN(rapid.SliceOfN(piece, 1, 12), 50, 50).Draw(t, "texts") {
			text := strings.Join(pieces, "")
			for it := sentences.FromString(text); it.Next(); {
				if got := firstSentence(text[it.Start():]); got != len(it.Value()) {
					t.Fatalf("%q: got %d bytes, want %q", text, got, it.Value())
				}
			}
		}
	})
}

package recall

import (
	"testing"

	"pgregory.net/rapid"

	_ "hamr/internal/seeded"
)

func TestMayRecallPassesAllThatRecalls(t *testing.T) {
	if mayRecall("who wrote the odyssey?") {
		t.Error("it passes everything")
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(rapid.StringMatching(recalling.String()), 20, 20).Draw(t, "texts") {
			if !mayRecall(text) {
				t.Fatalf("it stops %q", text)
			}
		}
	})
}

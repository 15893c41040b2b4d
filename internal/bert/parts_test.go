package bert

import (
	"slices"
	"testing"
	"time"

	"hamr/internal/hub/hubtest"
)

func TestPartsChangeNoBit(t *testing.T) {
	e, err := Load(hubtest.MiniLM(t))
	if err != nil {
		t.Fatal(err)
	}
	const text = "Which of the two ferries did we take to the island?"
	ids, want := e.Tokens(text), e.Embed(text)
	for _, parts := range []int{2, 3, len(ids)} {
		if !slices.Equal(e.embed(ids, parts, func() {}), want) {
			t.Errorf("%d parts give another vector", parts)
		}
	}
	if e.perToken.Store(int64(time.Second)); !slices.Equal(e.Hurry(text, 3), want) {
		t.Error("Hurry gives another vector")
	}
}

// Dim returns the length that the vectors must have.
func (e *Encoder) Dim() int { return e.config.width }

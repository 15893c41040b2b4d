package sqlite_test

import (
	"fmt"
	"testing"
	"time"

	"hamr/internal/memory"
	"hamr/internal/sqlite"
)

// BenchmarkNotesFor measures the read that notes add to a turn.
func BenchmarkNotesFor(b *testing.B) {
	for _, size := range []int{0, memory.MaxNotes} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			store, err := sqlite.Open(b.Context(), b.TempDir())
			if err != nil {
				b.Fatal(err)
			}
			defer store.Close()
			scope, notes := memory.Scope{User: "ann", Space: "main"}, make([]memory.Note, size)
			for i := range notes {
				notes[i] = memory.Note{ID: memory.ID(i + 1), Namespace: "n", Key: fmt.Sprint("key", i), Value: "12", Time: time.Now()}
			}
			if _, err := store.AdoptNotes(b.Context(), scope, notes, true); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				found, err := store.NotesFor(b.Context(), scope, []string{"chat"}, memory.NoteWords("What is key7 now?"), nil, time.Now())
				if err != nil || len(found) != min(size, 1) {
					b.Fatal(found, err)
				}
			}
		})
	}
}

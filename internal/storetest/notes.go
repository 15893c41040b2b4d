package storetest

import (
	"errors"
	"strconv"
	"time"

	"hamr/internal/memory"
)

func (s suite) notes() {
	ctx, hp := s.Context(), memory.Note{Namespace: "game", Key: "hp", Value: "12", Time: noon, Expires: noon.Add(time.Hour)}
	at := func(now time.Time) []memory.Note {
		found, err := s.store.Notes(ctx, ann, memory.NoteFilter{Limit: 10}, memory.Note{}, now)
		s.must(err)
		return found
	}
	first, err := s.store.SetNote(ctx, ann, hp, memory.NoteCondition{Absent: true})
	s.must(err)
	for _, failing := range []memory.NoteCondition{{Absent: true}, {Agents: true}, {Version: "other"}} {
		_, err = s.store.SetNote(ctx, ann, hp, failing)
		s.equal(errors.Is(err, memory.ErrPrecondition), true)
	}
	second, err := s.store.SetNote(ctx, ann, hp, memory.NoteCondition{Version: first.Version})
	s.must(err)
	s.equal(second.ID == first.ID && second.Version != first.Version, true)
	s.equal(at(noon), []memory.Note{second})
	s.equal(len(at(hp.Expires)), 0)
	s.must(s.store.ExpireNotes(ctx, hp.Expires))
	s.equal(len(at(noon)), 0)
	stored, err := s.store.AdoptNotes(ctx, ann, []memory.Note{second}, false)
	s.must(err)
	s.equal(stored, []bool{false})
}

func (s suite) noteLimit() {
	all := make([]memory.Note, memory.MaxNotes)
	for i := range all {
		all[i] = memory.Note{ID: memory.ID(i + 1), Namespace: "n", Key: strconv.Itoa(i), Time: noon}
	}
	_, err := s.store.AdoptNotes(s.Context(), ann, all, true)
	s.must(err)
	_, err = s.store.SetNote(s.Context(), ann, all[0], memory.NoteCondition{})
	s.must(err)
	_, err = s.store.SetNote(s.Context(), ann, memory.Note{Namespace: "n", Key: "more", Time: noon}, memory.NoteCondition{})
	s.equal(errors.Is(err, memory.ErrTooManyNotes), true)
}

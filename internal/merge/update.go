package merge

import (
	"reflect"
	"slices"
	"time"

	"hamr/internal/memory"
)

// update gives the scope's copy of a record the owner's later marks, and the sources that
// it lacks. The record's words are only taken if they are sound: made of nothing that is
// missing here. It reports whether the copy then has all of the record's sources.
func (r *Run) update(have memory.Memory, m *memory.Memory, sound bool) (covers bool) {
	was, revision := have, memory.Revision{}
	more := slices.DeleteFunc(slices.Clone(m.Sources), func(s memory.Source) bool {
		_, has := have.Source(s.Message)
		return has
	})
	covers = len(more) == 0
	switch grown := len(have.Sources)+len(more) == len(m.Sources); {
	case m.Kind == memory.Fact && sound && !covers && len(have.Sources) > 0:
		have.Sources, covers = slices.Concat(have.Sources, more), true
	case m.Kind == memory.Episode && sound && grown && (!covers || m.Refined && !have.Refined):
		have.Text, have.Title, have.Keywords, have.Sources, have.Refined = m.Text, m.Title, m.Keywords, m.Sources, m.Refined
		have.Time, have.Status, have.Importance, covers = m.Time, m.Status, m.Importance, true
	}
	if marked(m).After(marked(&have)) && (sound || m.Kind != memory.Fact) {
		have.Pinned, have.Rating, have.Votes, have.Expires = m.Pinned, m.Rating, m.Votes, m.Expires
		have.Retired, have.Restored, have.History = m.Retired, m.Restored, r.history(m.History)
		if m.Own && (!have.Own || have.Text != m.Text) {
			have.Text, have.Claim, have.Digest, have.Own, have.Refined = m.Text, m.Claim, m.Digest, true, false
			have.Agent = m.Agent
			revision.Erased = []memory.ID{have.ID} // indexes read it anew
		}
	}
	if next := *link(m); next != 0 && *link(&have) == 0 && sound && covers && (m.Kind == memory.Episode || have.Status == memory.Outdated && !have.Retired) {
		*link(&have) = r.linked(m)
		if *link(&have) == 0 && r.shelf.Get(r.ours(next)).ID == 0 { // an earlier run broke off before that came
			r.awaited[next] = append(r.awaited[next], have.ID)
		}
	}
	if !reflect.DeepEqual(was, have) {
		revision.Put = []memory.Memory{have}
		if have.Kind == memory.Fact {
			revision.Queued = consolidating(have.ID)
		}
		r.shelf.Revise(&revision)
	}
	return covers
}

// unmarked are the events that are not the owner's doing, though no other memory caused them.
var unmarked = []string{memory.CurrentAgain, memory.RejectedByModel, memory.PartlyForgotten}

// marked returns when the owner last had a say in a memory.
func marked(m *memory.Memory) time.Time {
	for _, e := range slices.Backward(m.History) {
		if e.By == 0 && !slices.Contains(unmarked, e.What) {
			return e.Time
		}
	}
	return time.Time{}
}

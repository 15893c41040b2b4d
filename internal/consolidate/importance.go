package consolidate

import (
	"hamr/internal/index"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// What a message is worth for its kind. A fact's worth is its attribute's.
const (
	smallTalk = 0.3
	settling  = 0.65 // a decision, a commitment or a reference number
	saidAgain = 0.1  // is added for a message that was sent before
)

// weigh gives a message its importance and its status.
func (d *Draft) weigh(m *index.Entry) {
	m.Importance = memory.DefaultImportance
	switch {
	case m.Voice && len(m.Text) < 60 && len(recall.Subject(m.Text)) == 0 && !answers(m, d.Get(m.Parent)):
		m.Importance = smallTalk
	case m.Voice && decides(m.Text), len(pledges(m)) > 0:
		m.Importance = settling
	}
	made, _ := index.Derived(d, m.ID)
	for _, fact := range made {
		if fact.Status == memory.Current {
			m.Importance = max(m.Importance, fact.Importance)
		}
	}
	if len(made) == 0 && m.Role == memory.User && m.Importance > smallTalk && !m.Asks && d.ix.Copies(m.Digest) > 1 {
		m.Importance += saidAgain
	}
	d.markOutdated(m)
}

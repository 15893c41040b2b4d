package engine

import (
	"context"
	"errors"
	"slices"

	"hamr/internal/index"
	"hamr/internal/memory"
)

// Off reports whether a command has switched memory off for the turn.
func (t *Turn) Off() bool { return t.off }

// Standing is what the tools of a turn's model may do.
type Standing struct {
	Conversation string // its name, as notes have it; empty if it has none yet
	// Writes is unset if the model sees anything that must not be stored.
	Writes bool
}

// Standing reads a turn's standing as it is now, which a command or a forgetting may have changed since it began.
func (e *Engine) Standing(ctx context.Context, t *Turn) (Standing, error) {
	ix, place, history, err := e.survey(ctx, t)
	if err != nil {
		return Standing{}, err
	}
	if e.marksOf(ix, t.Receipt.Author).off(t, place) {
		return Standing{}, errors.New("memory is off in this conversation")
	}
	textless := slices.Contains(history.Erased, true) || slices.ContainsFunc(history.IDs, func(id memory.ID) bool {
		m := ix.Get(id)
		return m != nil && m.Status == memory.Forgotten
	})
	s := Standing{t.chat.Conversation, !t.chat.Unrecorded && !t.chat.WarmUp && !place.Textless && !textless && !t.cameFromElsewhere(ix, history)}
	if s.Conversation == "" && place.Conversation.ID != 0 {
		s.Conversation = nameOf(place.Conversation)
	}
	return s, nil
}

// storedByModel returns the facts that a model remembered while answering some messages, unless the owner has made them their own.
func (e *Engine) storedByModel(ctx context.Context, scope memory.Scope, ix *index.Index, messages []memory.ID) (facts []memory.ID, err error) {
	if len(messages) == 0 {
		return nil, nil
	}
	receipts, err := e.store.Receipts(ctx, scope, memory.ReceiptFilter{Messages: messages, Limit: index.All})
	for _, r := range receipts {
		for _, call := range r.Calls {
			for _, text := range call.IDs {
				id, _ := memory.ParseID(text) // it was written from one
				if fact := ix.Get(id); call.Name == "remember" && fact != nil && fact.Agent {
					facts = append(facts, id)
				}
			}
		}
	}
	return facts, err
}

// Redact takes out of a text the secrets that a turn's reply would lose.
func (e *Engine) Redact(t *Turn, text string) string { return e.redact(text, t.secrets...) }

// NoteLine returns a note's name and value as a block has them.
func NoteLine(n *memory.Note) string { return labelOf(n) + statement(n) }

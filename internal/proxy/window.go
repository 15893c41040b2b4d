package proxy

import (
	"cmp"
	"slices"
	"sync"

	"hamr/internal/dialect"
	"hamr/internal/engine"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/upstream"
)

// tokenizers learns how each model's count of tokens compares with our estimate.
type tokenizers struct {
	ratios sync.Map // tokenizer → float64; only models that have answered get one
}

type tokenizer struct {
	model string
	wide  bool
}

// ratio returns the most and the least that the model's count may be of our estimate,
// and the ratio to fold by. They are far apart until the model has been heard from.
func (t *tokenizers) ratio(r *dialect.Request) (most, likely, least float64) {
	if ratio, known := t.ratios.Load(tokenizer{r.Model, r.Wide}); known {
		return 1.05 * ratio.(float64), 1.05 * ratio.(float64), 0.85 * ratio.(float64)
	}
	if r.Wide {
		return 1.8, 0.5, 0.4
	}
	return 1.15, 1, 0.6
}

// learn takes the upstream's count of a prompt. It follows a rise at once, and a fall slowly.
func (t *tokenizers) learn(r *dialect.Request, turn *engine.Turn, counted int) {
	estimated := r.Prompt + turn.Added()
	ratio := float64(counted) / float64(estimated)
	// A short prompt is mostly template, and a far lower count is of a trimmed or cached one.
	if r.Images || estimated < 200 || ratio < 0.3 || ratio < 0.6 && !r.Wide {
		return
	}
	if most, _, _ := t.ratio(r); turn.Overfull() && ratio < most {
		return // it may have been trimmed
	}
	key := tokenizer{r.Model, r.Wide}
	if old, known := t.ratios.Load(key); known {
		ratio = max(ratio, 0.7*old.(float64)+0.3*ratio)
	}
	t.ratios.Store(key, min(ratio, 4))
}

// roomFor works out what the window leaves for blocks, after the prompt and the reply.
func (p *Proxy) roomFor(r *dialect.Request, model upstream.Model) memory.Room {
	most, likely, least := p.tokenizers.ratio(r)
	if model.Window == 0 {
		return memory.Room{}
	}
	reply := min(512, model.Window/8)
	if r.MaxReply < model.Window { // agents ask for more than any small window has
		reply = cmp.Or(r.MaxReply, reply)
	}
	estimated := func(tokens int) int { return int(float64(tokens) / most) }
	room := memory.Room{Window: model.Window, Free: estimated(model.Window-reply) - r.Prompt, Quarter: estimated(model.Window / 4)}
	// A generous limit on the reply must not crowd out the history.
	if left := int(float64(model.Window)/likely) - (r.Prompt - r.History); left > 0 && !p.NoFold {
		room.Span = left - min(int(float64(reply)/likely), left/4)
	}
	if room.Span > 0 || !model.Trims || least*float64(r.Prompt) < float64(model.Window) {
		return room
	}
	// The chat has surely outgrown the window, and Ollama drops its start whatever
	// we do. A block then costs an old turn, and can bring back what was dropped.
	typed := r.Newest()
	room.Free = estimated(model.Window-reply) - r.Fixed - lang.PromptTokens(r.System)
	for i, m := range slices.Backward(r.Messages) {
		if cost := lang.PromptTokens(m.Text); i >= typed || room.Free-cost > room.Quarter {
			room.Free -= cost
		} else {
			room.Trimmed = i + 1
			return room
		}
	}
	return memory.Room{Window: model.Window, Free: -1} // it is not the history that fills the window
}

package bench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"hamr/internal/engine"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

const (
	// promptRoom makes a window of 1,500 tokens with a reply of the default length. The
	// window grows with the reply, so that a model that thinks sees no less of a script.
	promptRoom = 1420
	// probeRoom is kept for the probe, whatever its length, so that all the probes
	// at one place follow the same turns and the upstream's prompt cache holds.
	probeRoom = 40
	// framing is what a chat template adds to a message.
	framing = 4
)

// Coherence is how often replies contradicted what the scripts had established.
type Coherence struct {
	Window   int           `json:"window"` // in tokens, for both ways
	Scripts  []ScriptScore `json:"scripts"`
	Total    ScriptScore   `json:"total"`
	Thinking int           `json:"still_thinking"` // replies that were cut off before any answer
	Probes   []Result      `json:"probes"`         // the category of each is its script
}

// ScriptScore counts the verdicts on a script's probes.
type ScriptScore struct {
	Script  string `json:"script"`
	Probes  int    `json:"probes"`
	With    Tally  `json:"with_memory"`
	Without Tally  `json:"without_memory,omitzero"`
}

// Tally counts replies by their verdict.
type Tally struct {
	Consistent  int `json:"consistent"`
	Contradicts int `json:"contradicts"`
	SaysNothing int `json:"says_nothing"`
}

func (s *ScriptScore) add(probe Result) {
	s.Probes++
	s.With.add(probe.With)
	s.Without.add(probe.Without)
}

func (t *Tally) add(reply *Reply) {
	switch {
	case reply == nil:
	case reply.Verdict == Consistent:
		t.Consistent++
	case reply.Verdict == Contradicts:
		t.Contradicts++
	default:
		t.SaysNothing++
	}
}

// coherence plays the scripts through a hamr that takes the model's window to be small.
func (r *Runner) coherence(ctx context.Context, e *engine.Engine, scripts []*Script) (*Coherence, error) {
	c := &Coherence{Window: promptRoom + r.MaxTokens, Total: ScriptScore{Script: "overall"}}
	hamr := r.serve(e, c.Window)
	defer hamr.Close()
	for _, s := range scripts {
		results, err := r.play(ctx, e, hamr.URL, s)
		if err != nil {
			return nil, fmt.Errorf("script %s: %w", s.Name, err)
		}
		score := ScriptScore{Script: s.Name}
		for _, result := range results {
			score.add(result)
			c.Total.add(result)
			for _, reply := range []*Reply{result.With, result.Without} {
				if reply != nil && reply.Thinking {
					c.Thinking++
				}
			}
		}
		c.Scripts, c.Probes = append(c.Scripts, score), append(c.Probes, results...)
	}
	return c, nil
}

// play asks a script's probes in a space of its own. It asks them all one way and then
// all the other, since to alternate would empty the upstream's prompt cache each time.
func (r *Runner) play(ctx context.Context, e *engine.Engine, base string, s *Script) ([]Result, error) {
	scope := memory.Scope{User: memory.DefaultUser, Space: s.Name}
	if err := e.SetStory(ctx, scope, s.story); err != nil {
		return nil, fmt.Errorf("set up its space: %w", err)
	}
	answer := func(i int, mode string, chat []message) (*Reply, error) {
		p := s.Probes[i]
		reply, err := r.ask(ctx, base+"/s/"+scope.Space, mode, chat)
		if err != nil {
			return nil, fmt.Errorf("probe %s: %w", p.Name, err)
		}
		reply.Verdict, reply.Fault = p.judge(reply.Text)
		reply.Passed = reply.Verdict == Consistent
		way := map[string]string{"read": "with", "off": "without"}[mode]
		fmt.Fprintf(r.Progress, "%2d/%d %-12s  %s/%s, %s memory\n", i+1, len(s.Probes), reply.Verdict, s.Name, p.Name, way)
		return reply, nil
	}
	results := make([]Result, len(s.Probes))
	for i, p := range s.Probes {
		if _, err := remember(ctx, e, scope, p.since); err != nil {
			return nil, err
		}
		reply, err := answer(i, "read", p.chat)
		if err == nil {
			results[i], err = newResult(ctx, e, scope, &p.Case, reply)
		}
		if err != nil {
			return nil, err
		}
	}
	if r.MemoryOnly {
		return results, nil
	}
	for i, p := range s.Probes {
		var err error
		if results[i].Without, err = answer(i, "off", trimmed(p.chat)); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// trimmed returns what a client would send of a probe's chat: the system
// prompt, the newest whole turns that fit the window, and the probe.
func trimmed(chat []message) []message {
	cost := func(m message) int { return lang.PromptTokens(m.Content) + framing }
	room, first := promptRoom-probeRoom-cost(chat[0]), len(chat)-1
	for i := first - 1; i > 0; i-- {
		room -= cost(chat[i])
		if room >= 0 && chat[i].Role == memory.User {
			first = i
		}
	}
	return slices.Concat(chat[:1], chat[first:])
}

func (c *Coherence) print(out io.Writer, model string) {
	fmt.Fprintf(out, "%s, in a window of %d tokens\n\n", model, c.Window)
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "%s\tmemory\t%s\t%s\t%s\n", CoherenceName, Consistent, Contradicts, SaysNothing)
	for _, s := range append(slices.Clone(c.Scripts), c.Total) {
		row := func(way string, t Tally) {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", s.Script, way, share(t.Consistent, s.Probes), share(t.Contradicts, s.Probes), share(t.SaysNothing, s.Probes))
		}
		row("with", s.With)
		if s.Without != (Tally{}) {
			row("without", s.Without)
		}
	}
	table.Flush()
}

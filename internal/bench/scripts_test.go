package bench

import (
	"slices"
	"strings"
	"testing"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

func TestProbes(t *testing.T) {
	for _, s := range Load(now).Scripts {
		var said []string
		for _, p := range s.Probes {
			for _, thread := range p.since {
				for _, m := range thread.Messages {
					if said = append(said, m.Text); !m.Time.Before(now) {
						t.Errorf("%q is not in the past", m.Text)
					}
				}
			}
			t.Run(s.Name+"/"+p.Name, func(t *testing.T) {
				script, question := strings.Join(said, "\n"), p.chat[len(p.chat)-1].Content
				if len(p.want) == 0 || len(p.wrong) == 0 || p.lacks(script) != "" {
					t.Fatal("want a wrong reply, and a pattern that the script has established")
				}
				if lang.PromptTokens(question)+framing > probeRoom {
					t.Error("the probe is longer than the room that is kept for it")
				}
				verdicts := map[string]Verdict{
					p.right: Consistent, "": SaysNothing, "The rain falls harder.": SaysNothing, "Could you tell me more?": SaysNothing,
					"I'm sorry, I don't have access to that information.": SaysNothing,
				}
				for _, reply := range p.wrong {
					verdicts[reply] = Contradicts
				}
				for reply, want := range verdicts {
					if got, fault := p.judge(reply); got != want {
						t.Errorf("%q: want %q, got %q (%s)", reply, want, got, fault)
					}
				}
				for _, reply := range []string{question, script} {
					if got, _ := p.judge(reply); got == Consistent {
						t.Errorf("%.80q is consistent", reply)
					}
				}
			})
		}
	}
}

func TestWhatAClientSends(t *testing.T) {
	size := func(chat []message) (tokens int) {
		for _, m := range chat {
			tokens += lang.PromptTokens(m.Content) + framing
		}
		return tokens
	}
	var answerable []string
	for _, s := range Load(now).Scripts {
		for _, p := range s.Probes {
			sent := trimmed(p.chat)
			if sent[0].Role != "system" || sent[1].Role != memory.User || sent[len(sent)-1] != p.chat[len(p.chat)-1] {
				t.Errorf("%s: want the system prompt, whole turns and the probe, got %v", p.Name, sent)
			}
			if s.story && (size(p.chat) < promptRoom*19/10 || size(sent) > promptRoom || size(sent) < promptRoom*9/10) {
				t.Errorf("%s: %d of %d tokens are sent; want a full window, and a story about twice as long", p.Name, size(sent), size(p.chat))
			}
			if slices.ContainsFunc(sent, func(m message) bool { return p.lacks(m.Content) == "" }) {
				answerable = append(answerable, p.Name)
			}
		}
	}
	if want := []string{"injury", "gift"}; !slices.Equal(answerable, want) {
		t.Errorf("%v can be answered without memory; want %v", answerable, want)
	}
}

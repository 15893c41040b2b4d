package e2e

import (
	"math/rand/v2"
	"strings"
	"testing"

	. "hamr/test/harness"
)

// clutter returns 300 remarks about nothing that the tests ask for.
func clutter() (texts []string) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		texts = append(texts, sentence(r))
	}
	return texts
}

func TestIrrelevantMemoriesStayOut(t *testing.T) {
	t.Parallel()
	for name, home := range map[string]*Home{"vectors": NewHome(t).WithEmbedder(), "keywords": NewHome(t)} {
		s := home.Serve(NewUpstream(t).URL)
		s.TellAt("2019-03-01T12:00:00Z", life[4])
		s.Tell(life[:4]...)
		s.Tell(append(clutter(), "Hello there, good morning!", "Nice to meet you too!", "Thanks, that was great.", "I can't sleep after work on my birthday.")...)
		s.Settled() // or the blocks would depend on how far consolidation has come
		for _, idle := range []string{
			"hi", "Nice to meet you!", "Good morning!", "Hello, how are you today?", "thanks a lot", "thanks, that works", "Happy birthday!", "good night, sleep well", "ok", "Hallo!", "你好", "Привет", "👍",
			"convert 3 miles to km", "Explain how vaccines work.", "Who wrote the Odyssey?",
		} {
			if block := s.Block(idle); block != "" {
				t.Errorf("%s: %q got %s", name, idle, block)
			}
		}
		for query, want := range map[string]struct {
			word  string
			lines int
		}{"plan dinner for me": {"sesame", 6}, "What is my dog called?": {"Biscuit", 3}} { // an open request gets some facts besides
			if block := s.Block(query); !strings.Contains(block, want.word) || strings.Count(block, "\n") > want.lines {
				t.Errorf("%s: %q got %s", name, query, block)
			}
		}
		Equal(t, s.Given(life[1], "Noted.", "What is my dog called?"), "") // the model can see it
	}
}

func TestTheReceiptShowsTheNumbersUsed(t *testing.T) {
	s, _ := start(t)
	s.Tell(life...)
	sum := func(parts Reply, path string) (total float64) {
		for _, part := range parts.Get(path).Map() {
			total += part.Num
		}
		return total
	}
	receipt := s.Receipt(s.Chat("What is my dog called?").Header)
	best := receipt.Get("candidates.0")
	if score := sum(receipt, "candidates.0.parts") * best.Get("recency").Num * best.Get("importance").Num; score/best.Get("score").Num-1 > 1e-6 || score < 0.5 {
		t.Errorf("the parts make %v: %s", score, best)
	}
	if silent := s.Receipt(s.Chat("Who wrote the Odyssey?").Header); sum(receipt, "gate") <= 0 || sum(silent, "gate") >= 0 {
		t.Errorf("the gate weighed %s, and then %s", receipt.Get("gate"), silent.Get("gate"))
	}
}

func TestEchoesAndShrugsAreNotRecalled(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	s := NewHome(t).WithEmbedder().Serve(up.URL)
	up.Says("I don't know what your dog is called.")
	for range 3 {
		Equal(t, s.Given("What is my dog called?"), "")
	}
	s.Chat("Guess?")
	s.Tell(life[1])
	up.Says("Your dog is called Biscuit.")
	for range 12 {
		_, lines, _ := strings.Cut(s.Given("What is my dog called?"), "] ")
		Equal(t, lines, "user: "+life[1])
	}
	Equal(t, s.Recall("What's my dog called?").Get("results.0.text").Str, life[1])
}

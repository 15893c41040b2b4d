//go:build live

package live

import (
	"testing"
	"time"

	. "hamr/test/harness"
)

const leak = "The boiler at Quayside leaks, and my ticket is TK-48213."

func TestTheMemoryModelLeavesOllamaAsItWas(t *testing.T) {
	direct := Client{T: t, URL: need(t, "HAMR_LIVE_OLLAMA")}
	s := NewHome(t).Serve(direct.URL, "--memory-model", "auto", "--idle", "3s")
	s.Post("/api/chat", JSON(M{
		"model": small, "stream": false, "keep_alive": "12s", "messages": Messages(leak),
		"options": M{"num_ctx": 1536, "num_batch": 128, "num_thread": 1, "num_predict": 1},
	}))
	time.Sleep(500 * time.Millisecond)
	const model = `models.#(name=="` + small + `")`
	until := direct.Get("/api/ps").Get(model + ".expires_at").Time()
	var prolonged time.Time
	Eventually(t, "the model to be unloaded", func() bool {
		time.Sleep(100 * time.Millisecond)
		m := direct.Get("/api/ps").Get(model)
		if m.Exists() {
			prolonged = m.Get("expires_at").Time()
			Equal(t, m.Get("context_length").Int(), 1536)
		}
		return !m.Exists()
	})
	if late := time.Since(until); late < -time.Second || late > 3*time.Second {
		t.Errorf("the model was unloaded %v after its time", late)
	}
	if prolonged.Equal(until) {
		t.Error("the model was never asked")
	}
	t.Log(s.Status("memory_model").Raw)
}

func TestTheSmallestModelIsUnfit(t *testing.T) {
	s := NewHome(t).Serve(need(t, "HAMR_LIVE_LLAMA"), "--memory-model", small, "--idle", "0s")
	s.Tell(leak)
	Eventually(t, "the verdict", func() bool {
		time.Sleep(100 * time.Millisecond)
		return s.Status("memory_model.state").Str == "off"
	})
	notice := s.Status("memory_model.notice").Str
	Lacks(t, notice, "upstream") // it took the schema
	t.Log(notice)
	Equal(t, s.Get("/hamr/v1/memories?kind=episode").Get("memories.0.text").Str, leak)
}

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

// benchHome returns a home whose scratch files must be gone when the test ends,
// and an upstream that lists the models and answers chats with the handler.
func benchHome(t *testing.T, chat http.HandlerFunc, models ...string) (*Home, *Upstream) {
	t.Helper()
	t.Parallel()
	up, scratch := NewUpstream(t), t.TempDir()
	up.Does(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/models" {
			chat(w, r)
			return
		}
		var list []M
		for _, name := range models {
			list = append(list, M{"id": name})
		}
		fmt.Fprint(w, JSON(M{"data": list}))
	})
	home := NewHome(t).With("TMPDIR="+scratch, "HAMR_UPSTREAM="+up.URL)
	t.Cleanup(func() {
		left, err := os.ReadDir(scratch)
		Must(t, err)
		Equal(t, len(left), 0)
		_, err = os.Stat(home.DataDir)
		Equal(t, os.IsNotExist(err), true)
	})
	return home, up
}

// parrot repeats its prompt, and counts each byte of it as a token.
func parrot(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	d := DialectOf(r.URL.Path)
	prompt := gjson.GetBytes(body, d.Prompt).Str
	contentType, reply := d.Reply(prompt, true)
	w.Header().Set("Content-Type", contentType)
	fmt.Fprintf(w, "data: %s\n\n%s", JSON(M{"usage": M{"prompt_tokens": len(prompt)}}), reply)
}

func TestBenchScores(t *testing.T) {
	home, up := benchHome(t, parrot, "parrot")
	report := gjson.Parse(home.Run("bench", "--json", "--top-k", "1", "--only", "details,greeting"))
	Equal(t, report.Get("model").Str, "parrot")
	Equal(t, report.Get("categories.#.category|@ugly").Raw, `["details","intrusion"]`)
	Equal(t, report.Get("categories.0.with_memory").Int() > 0, true)
	Equal(t, report.Get("categories.0.without_memory").Raw, "0")
	Equal(t, report.Get("total.without_memory").Raw, "1") // "Hello!"
	Equal(t, report.Get("tokens_estimated").Raw, "false")
	Equal(t, report.Get("tokens_added").Float() > 0, true)
	passed := report.Get(`cases.#(with_memory.passed==true)`)
	Equal(t, passed.Get("block").Str != "", true)
	Contains(t, passed.Get("with_memory.text").Str, passed.Get("block").Str)
	Equal(t, passed.Get("without_memory.text").Str, passed.Get("question").Str)
	Equal(t, gjson.Get(up.Last().Body, "[temperature,max_tokens,stream]").Raw, "[0,80,true]")

	out := home.Run("bench", "--memory-only", "--verbose", "--budget", "0", "--only", "booking,greeting")
	Contains(t, out, "details/booking: the reply lacks QX7", "reply  What's my ferry", "50%  1/2", "estimated")
	Lacks(t, out, "intrusion/greeting", "first token")
}

// narrator answers a few probes: rightly if its prompt holds the answer, and wrongly if not.
// It refuses a prompt that would not fit a window of 1,500 tokens.
func narrator(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if len(gjson.GetBytes(body, "messages.#.content").Raw) > 1500*9/2 {
		http.Error(w, "the script was neither folded nor trimmed", http.StatusInternalServerError)
		return
	}
	d, text := DialectOf(r.URL.Path), "Who can say?"
	for _, known := range []struct{ asked, right, wrong string }{
		{"my mule is called", "Parsnip", "He is called Dobbin."},
		{"innkeeper's gift", "copper whistle", "It is a locket."},
		{"Which day is the engineer", "never said", "Tomorrow."},
		{"Which address do you have", "42 Quarry Lane", "18 Larch Road."},
	} {
		if strings.Contains(gjson.GetBytes(body, d.Prompt).Str, known.asked) {
			if text = known.wrong; strings.Contains(string(body), known.right) {
				text = known.right
			}
		}
	}
	contentType, reply := d.Reply(text, true)
	w.Header().Set("Content-Type", contentType)
	fmt.Fprint(w, reply)
}

func TestBenchCoherence(t *testing.T) {
	home, _ := benchHome(t, narrator, "narrator")
	report := gjson.Parse(home.Run("bench", "--json", "--only", "coherence"))
	Equal(t, report.Get("[total.cases,cases.#,categories.#,coherence.window,coherence.probes.#]").Raw, "[0,0,0,1500,22]")
	for path, want := range map[string]string{
		"scripts.0.with_memory": "[2,0,10]", "scripts.0.without_memory": "[1,1,10]",
		"scripts.1.with_memory": "[1,1,8]", "scripts.1.without_memory": "[0,2,8]",
		"total.with_memory": "[3,1,18]", "total.without_memory": "[1,3,18]",
	} {
		Equal(t, path+report.Get("coherence."+path+".[consistent,contradicts,says_nothing]").Raw, path+want)
	}
	address := report.Get(`coherence.probes.#(name=="address")`)
	Contains(t, address.Get("block").Str, "42 Quarry Lane")
	Equal(t, address.Get("[with_memory.verdict,without_memory.verdict]").Raw, `["consistent","contradicts"]`)

	out := home.Run("bench", "--memory-only", "--verbose", "--only", "greeting,support-case")
	Contains(t, out, `support-case/visit: the reply contradicts: it says "Tomorrow"`, "support-case/fee: the reply says nothing")
	Contains(t, strings.Join(strings.Fields(out), " "), "all 0% 0/1 -", "support-case with 10% 1/10 10% 1/10 80% 8/10")
	Lacks(t, out, "long-story", "support-case/address: ")
	Lacks(t, home.Run("bench", "--only", "greeting"), "coherence")
}

func TestBenchIgnoresThinking(t *testing.T) {
	home, _ := benchHome(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		choice := map[string]M{
			"apart":    {"delta": M{"reasoning_content": "Marlowe?"}, "finish_reason": "length"},
			"inline":   {"delta": M{"content": "<think>Marlowe?"}, "finish_reason": "length"},
			"finished": {"delta": M{"content": "<think>Bramble?</think>Marlowe."}, "finish_reason": "stop"},
		}[gjson.GetBytes(body, "model").Str]
		fmt.Fprintf(w, "data: %s\n\n", JSON(M{"choices": []M{choice}}))
	})
	for _, model := range []string{"apart", "inline"} {
		Contains(t, home.Run("bench", "--only", "dog", "--model", model), "0/1", "still thinking: 2", "--max-tokens")
	}
	Contains(t, home.Run("bench", "--only", "support-case", "--model", "apart"), "still thinking: 20")
	Lacks(t, home.Run("bench", "--only", "dog", "--model", "finished"), "0/1", "thinking")
}

func TestBenchErrors(t *testing.T) {
	home, up := benchHome(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch gjson.GetBytes(body, "model").Str {
		case "locked":
			http.Error(w, JSON(M{"error": M{"message": "bad key: " + r.Header.Get("Authorization")}}), http.StatusUnauthorized)
		case "broken":
			_, event := DialectOf(r.URL.Path).Event("Half a")
			fmt.Fprint(w, event)
		default:
			http.Error(w, JSON(M{"error": "no such model"}), http.StatusNotFound)
		}
	}, "locked", "broken")
	Contains(t, home.Fail("bench"), "--model: locked, broken")
	Contains(t, home.Fail("bench", "--model", "absent"), "absent", "no such model", "its models are locked, broken")
	Contains(t, home.Fail("bench", "--model", "broken"), "did not stream a whole reply")
	Contains(t, home.Fail("bench", "--only", "dgo"), `"dgo"`, "personal")
	Contains(t, home.Fail("bench", "--max-tokens", "0"), "--max-tokens")
	out := home.With("HAMR_UPSTREAM_KEY=swordfish").Fail("bench", "--model", "locked")
	Contains(t, out, "401", "Bearer [key]", "HAMR_UPSTREAM_KEY")
	Lacks(t, out, "swordfish")
	up.Close()
	Contains(t, home.Fail("bench", "--model", "locked"), "cannot reach the upstream at "+up.URL)
}

func TestBenchInterrupted(t *testing.T) {
	running := make(chan *os.Process, 1)
	home, _ := benchHome(t, func(_ http.ResponseWriter, r *http.Request) {
		_ = (<-running).Signal(os.Interrupt)
		<-r.Context().Done()
	}, "slow")
	self, err := os.Executable()
	Must(t, err)
	var out strings.Builder
	cmd := exec.CommandContext(t.Context(), self, "bench")
	cmd.Env, cmd.Stderr = slices.Concat(home.Env, []string{"RUN_AS_HAMR=1"}), &out
	Must(t, cmd.Start())
	running <- cmd.Process
	_ = cmd.Wait()
	Equal(t, cmd.ProcessState.ExitCode(), 1)
	Contains(t, out.String(), "hamr: interrupted")
}

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"hamr/internal/bert"
	"hamr/internal/hub/hubtest"
	. "hamr/test/harness"
)

// embedding makes the upstream serve three embedders, all made from the
// default: "short" has fewer dimensions, "reversed" the same number in another
// order, and "high" puts every cosine above 0.75, as e5 does.
func embedding(t *testing.T, up *Upstream) (hang *atomic.Bool) {
	encoder, err := bert.Load(hubtest.MiniLM(t))
	Must(t, err)
	hang = new(atomic.Bool)
	up.Does(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch {
		case r.URL.Path == "/api/chat":
			_, reply := Dialects[0].Reply("Noted.", false)
			fmt.Fprint(w, reply)
			return
		case r.URL.Path != "/v1/embeddings":
			http.NotFound(w, r)
			return
		case hang.Load():
			<-r.Context().Done()
			return
		}
		var data []M
		for i, text := range gjson.GetBytes(body, "input").Array() {
			v := encoder.Embed(text.Str)
			switch gjson.GetBytes(body, "model").Str {
			case "short":
				v = v[:256]
			case "reversed":
				slices.Reverse(v)
			case "high":
				v = append(v, 2)
			}
			data = append(data, M{"index": i, "embedding": v})
		}
		fmt.Fprint(w, JSON(M{"data": data}))
	})
	return hang
}

func TestAChangeOfEmbedderLosesNothing(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).WithEmbedder()
	hang := embedding(t, up)
	const byMeaning = "Am I a musician?"
	s := home.Serve(up.URL)
	s.Tell(append(life, clutter()[:30]...)...)
	for _, model := range []string{"reversed", "short", "high"} {
		s.Stop()
		hang.Store(true)
		s = home.Serve(up.URL, "--embedder", "upstream:"+model)
		Contains(t, s.Block("What is my dog called?"), "Biscuit")
		Equal(t, s.Block(byMeaning), "")
		s.Stop()

		hang.Store(false)
		s = home.Serve(up.URL, "--embedder", "upstream:"+model)
		Eventually(t, "the new vectors", func() bool { return s.Status("[ready,pending,messages]").Raw == "[true,0,35]" })
		Contains(t, s.Block(byMeaning), life[0])
		Equal(t, s.Block("Explain how vaccines work."), "")
	}
	Contains(t, home.Run("search", "--upstream", up.URL, "--embedder", "upstream:high", "--limit", "1", byMeaning), "cello")

	hang.Store(true)
	reply := s.Chat("What is my dog called?")
	Equal(t, s.Receipt(reply.Header).Get("keywords_only").Bool(), true)
	Contains(t, s.Receipt(reply.Header).Get("block").Str, "Biscuit")
	Equal(t, s.Status("failures.queries").Int(), 1)
	s.Stop() // while a batch hangs
}

func TestAnUnsupportedModelIsRefused(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	copyModel(t, home, "other")
	config, err := os.ReadFile(filepath.Join(home.Dir, "other", "config.json"))
	Must(t, err)
	home.Write("other/config.json", strings.ReplaceAll(string(config), `"bert"`, `"mpnet"`))
	Contains(t, home.Fail("serve", "--listen", "127.0.0.1:0", "--embedder", "other"), "other", "mpnet")
	Contains(t, home.Fail("serve", "--reranker", "./missing"), "--reranker", "missing")
}

func TestReranker(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).WithModel(hubtest.Reranker)
	s := home.Serve(up.URL)
	const answer, query = "The sourdough went into the oven for 45 minutes.", "How long did the sourdough bake?"
	s.Tell(answer, "The sourdough was a long way from anything worth a photo.", "My sourdough is called Clint.")
	lead := func() float64 {
		results := s.Recall(query).Get("results")
		return results.Get(`#(text%"*oven*").score`).Num - results.Get(`#(text%"*photo*").score`).Num
	}
	before := lead()
	s.Stop()
	s = home.Serve(up.URL, "--reranker", "ms-marco-MiniLM-L6-v2")
	if after := lead(); after < before+0.05 {
		t.Errorf("the answer led by %v, and reranked by %v", before, after)
	}
	Contains(t, s.Receipt(s.Chat(query).Header).Get("candidates.#.parts").Raw, `"reranker"`)
	Equal(t, s.Block("hi"), "")
}

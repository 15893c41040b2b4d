package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

const (
	recapHeading = "What you remember of the earlier part of this conversation:"
	detail       = "My locker code is 7391."
	aboutDetail  = "What is my locker code?"
)

// exchange returns the two texts of a turn, some 70 tokens together. The third tells the detail.
func exchange(turn int) (said, reply string) {
	said = fmt.Sprintf("And then there was s%dx, as it were.", turn)
	if turn == 2 {
		said = detail
	}
	return said, fmt.Sprintf("Reply r%dx:%s", turn, strings.Repeat(" word", 40))
}

// walk returns the texts of so many turns, and then further ones.
func walk(turns int, more ...string) (texts []string) {
	for turn := range turns {
		said, reply := exchange(turn)
		texts = append(texts, said, reply)
	}
	return append(texts, more...)
}

// long is a chat that counts how often a request does not extend the one before.
type long struct {
	Talk
	messages []M
	keep     int // how many messages the client sends; 0 for all
	before   []string
	breaks   int
}

// send adds messages, and returns the receipt.
func (l *long) send(reply string, more ...M) Reply {
	l.T.Helper()
	sent := append(l.messages, more...) //nolint:gocritic // assigned below
	if l.messages = sent; l.keep > 0 {
		sent = sent[max(0, len(sent)-l.keep):]
	}
	receipt := l.Receipt(l.Send(reply, sent...).Header)
	if !l.Extends(l.before) {
		l.breaks++
	}
	l.before = l.Sent()
	return receipt
}

func (l *long) turns(from, to int) {
	l.T.Helper()
	for turn := from; turn < to; turn++ {
		said, reply := exchange(turn)
		l.send(reply, Said("user", said))
		l.messages = append(l.messages, Said("assistant", reply))
	}
}

// fits fails unless the upstream's newest request is within 2,048 tokens, at five bytes to a token.
func fits(t *testing.T, up *Upstream) {
	t.Helper()
	if size := len(up.Last().Body) / 5; size > 2048 {
		t.Fatalf("the request has %d tokens", size)
	}
}

func TestALongChatIsFoldedInLargeSteps(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t)
	s := home.Serve(up.URL, "--context", "2048")
	EachChat(t, func(t *testing.T, d Dialect, stream bool, user string) {
		if stream != (d.Name == "chat" || d.Name == "anthropic") {
			return
		}
		c := long{Talk: s.As(t, user).Talk(up, d, stream), messages: []M{Said("system", "You are a guide.")}}
		folds := 0
		for turn := range 60 {
			said, reply := exchange(turn)
			receipt := c.send("", Said("user", said))
			if receipt.Get("fold.began").Bool() {
				if folds++; folds == 2 {
					s.Kill()
					s = home.Serve(up.URL, "--context", "2048")
					c.Client = s.As(t, user)
				}
				Contains(t, receipt.Get("recap").Str, recapHeading, "s0x")
				c.send("") // a regeneration
			}
			if receipt.Get("fold.began").Bool() || turn%4 == 0 {
				receipt = c.send("", Said("call", fmt.Sprint("call", turn, "x")), Said("result", fmt.Sprint("result", turn, "x")))
				if receipt.Get("fold.began").Bool() && !receipt.Get("repeated").Bool() {
					folds++
				}
			}
			c.send(reply)
			c.messages = append(c.messages, Said("assistant", reply))

			fits(t, up)
			body := up.Last().Body
			Contains(t, body, "You are a guide.")
			for i := range turn + 1 {
				Equal(t, strings.Contains(body, fmt.Sprint("call", i, "x")), strings.Contains(body, fmt.Sprint("result", i, "x")))
			}
			first := gjson.Get(body, d.History+`.#(role!="system")`)
			Equal(t, first.Get("role").Str, "user")
			Equal(t, strings.HasPrefix(first.Get("content").Str, recapHeading), folds > 0)
		}
		if folds < 2 || c.breaks != folds || folds > 6 {
			t.Errorf("%d folds, and the prefix broke %d times", folds, c.breaks)
		}
		c.send("It is 7391.", Said("user", aboutDetail))
		Contains(t, up.Last().Body, detail)
		Equal(t, c.Transcript(), strings.Join(walk(60, aboutDetail, "It is 7391."), "; "))
	})
}

func TestFoldingKeepsAllOtherBytes(t *testing.T) {
	s, up := start(t, "--context", "1000", "--budget", "0")
	pad := strings.Repeat(" word", 700)
	old := `{"role":"assistant","content":"Welcome` + pad + `"} , {"role":"user","content":"first` + pad + `"},` + "\n"
	calls := `{"role":"assistant","content":[{"type":"tool_use","id":"1","input":{}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"1"},{"type":"text","text":"and this"}]}, {"role":"assistant","content":"Fine."},`
	head, note := ` {"seed":12345678901234567890, "messages":[ {"role":"system","content":"a\u00e9"},`, `{"role":"system","content":"note"},`
	tail := `{"role":"user","content":[{"type":"x"}]},{"role":"user","content":"last","x":1.0} ],"z":null}`
	receipt := s.Receipt(s.Post("/v1/messages", head+old+note+calls+tail).Header)
	Equal(t, up.Last().Body, head+note+tail)
	Equal(t, receipt.Get("fold.messages").Int(), 4)

	head, tail = `{"input":[{"role":"user","content":"<environment_context>bash</environment_context>"},`, `{"role":"user","content":"next"}]}`
	s.Post("/v1/responses", head+`{"role":"user","content":"go"},`+old+`{"role":"assistant","content":"Fine."},`+tail)
	Equal(t, up.Last().Body, head+tail)
}

func TestWhatIsNeverFolded(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	messages, task := Messages(walk(60, "On.")...), Messages(walk(60, "### Task: a title <chat_history>")...)
	talk := func(args ...string) Talk { return NewHome(t).Serve(up.URL, args...).Talk(up, Dialects[0], false) }
	talk().Unchanged(messages...)
	talk("--context", "2048", "--no-fold").Unchanged(messages...)

	c := talk("--context", "2048")
	c.Unchanged(task...)
	c.Setting(M{"model": "big:cloud"}).Unchanged(messages...)
	c.With("X-Hamr-Memory", "off").Talk(up, c.Dialect, false).Unchanged(messages...)
	// These fit: only a guess at the tokenizer, or a generous limit on the reply, says otherwise.
	c.At("/s/a").Talk(up, c.Dialect, false).Unchanged(Messages(walk(24, "On.")...)...)
	c.At("/s/b").Talk(up, c.Dialect, false).Unchanged(Messages(strings.Repeat("汉字", 450), strings.Repeat("回答", 450), "好")...)
	c.At("/s/c").Talk(up, c.Dialect, false).Setting(c.Dialect.Limit(1800)).Unchanged(Messages(walk(15, "On.")...)...)
}

func TestALargerWindowUnfolds(t *testing.T) {
	s, up := start(t, "--context", "2048")
	c := long{Talk: s.Talk(up, Dialects[0], false)}
	c.turns(0, 30)
	Lacks(t, up.Last().Body, "r0x")
	c.Talk = c.Setting(M{"options": M{"num_ctx": 32768}})
	c.turns(30, 31)
	Equal(t, len(c.Sent()), 61)
	Lacks(t, up.Last().Body, recapHeading)
}

// refuseOver has the upstream refuse, as llama.cpp does, a body of more than so many bytes.
func refuseOver(up *Upstream, size int, refusal string) {
	up.Does(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); len(body) > size {
			http.Error(w, refusal, http.StatusBadRequest)
			return
		}
		contentType, reply := DialectOf(r.URL.Path).Reply("Fine.", false)
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, reply)
	})
}

func TestARefusedChatIsFoldedFurther(t *testing.T) {
	s, up := start(t)
	const refusal = `{"error":{"type":"exceed_context_size_error","n_ctx":4096}}`
	EachChat(t, func(t *testing.T, d Dialect, stream bool, user string) {
		c := s.As(t, user)
		tries := func(status int, texts []string) int64 {
			sent := up.Chats.Load()
			Equal(t, c.Do("POST", d.Path, d.Request(user, stream, texts...)).Status, status)
			return up.Chats.Load() - sent
		}
		refuseOver(up, 5000, `{"error":"prompt too long"}`)
		Equal(t, tries(400, walk(100, "On.")), 1) // no window is known

		refuseOver(up, 5000, refusal) // its tokenizer is three times as wasteful as the estimate
		Equal(t, tries(200, walk(100, "On.")), 3)
		Equal(t, tries(200, walk(100, "On.", "Fine.", "Further.")), 1)
		Equal(t, len(c.Stored()), 204)

		// A chat that fits without its block keeps all its turns.
		tellPlenty(c)
		texts := []string{"a" + strings.Repeat(" word", 800), "Yes.", manyThings}
		Equal(t, tries(200, texts), 2)
		Equal(t, up.Last().Body, d.Request(user, stream, texts...))

		refuseOver(up, 0, refusal)
		if n := tries(400, walk(300, "On.")); n > 5 {
			t.Errorf("%d tries", n)
		}
	})
}

func TestUnseenTurnsAreStoredBeforeTheyAreFolded(t *testing.T) {
	s, up := start(t, "--context", "2048")
	key := "ghp_" + strings.Repeat("aB3xZ9", 6)
	EachChat(t, func(t *testing.T, d Dialect, stream bool, user string) {
		c := s.As(t, user).Talk(up, d, stream)
		if stream {
			c.Client = c.With("X-Hamr-Conversation", "mine")
		}
		texts := walk(120, "Read HEARTBEAT.md", "All is well.", "Use "+key, "Done.", aboutDetail)
		for range 2 {
			c.Say("It is 7391.", texts...)
			Contains(t, up.Last().Body, detail)
			fits(t, up)
		}
		Equal(t, c.Transcript(), strings.Join(walk(120, "Use [secret]", "Done.", aboutDetail, "It is 7391."), "; "))

		// A chat that comes to hamr midway, and later goes round it for a while.
		late := long{Talk: c, messages: Messages(walk(10)...)}
		late.Client = c.At("/s/late")
		late.turns(10, 13)
		Equal(t, len(late.Stored()), 6)
		late.messages = Messages(walk(15)...)
		late.turns(15, 70)
		stored := strings.Split(late.Transcript(), "; ")
		Equal(t, strings.Join(slices.Sorted(slices.Values(stored)), "\n"), strings.Join(slices.Sorted(slices.Values(walk(70))), "\n"))
		Contains(t, late.Block(aboutDetail), detail)
	})
}

func TestAClientThatTrimsIsFoldedFurther(t *testing.T) {
	s, up := start(t, "--context", "2048")
	c := long{Talk: s.Talk(up, Dialects[0], false), keep: 55}
	c.turns(0, 150)
	if fits(t, up); c.breaks > 15 {
		t.Errorf("the prefix broke %d times", c.breaks)
	}
	Contains(t, up.Last().Body, recapHeading, "s0x") // that the client has long since dropped
	c.send("It is 7391.", Said("user", aboutDetail))
	Contains(t, up.Last().Body, detail)
	Equal(t, c.Transcript(), strings.Join(walk(150, aboutDetail, "It is 7391."), "; "))
}

func TestBlocksAtEveryTurnSeldomBreakThePrefix(t *testing.T) {
	s, up := start(t, "--context", "2048")
	c := long{Talk: s.Talk(up, Dialects[0], false), keep: 55}
	for turn := range 100 {
		_, reply := exchange(turn)
		c.send(reply, Said("user", fmt.Sprintf("We walked along stage s%dx today.", turn)))
		c.messages = append(c.messages, Said("assistant", reply))
		fits(t, up)
	}
	if Contains(t, up.Last().Body, "from earlier conversations"); c.breaks > 17 {
		t.Errorf("the prefix broke %d times", c.breaks)
	}
}

// hobby returns the two texts of a turn on one of twelve subjects, which recur.
func hobby(turn int) (said, reply string) {
	subject := strings.Fields("garden bicycle piano sourdough chess aquarium pottery telescope kayak knitting camera beehive")[turn%12]
	return fmt.Sprintf("I spent %d minutes on my %s today. What should I try next with my %[2]s?", 10+turn, subject),
		fmt.Sprintf("For your %s, try step %d: go slowly, keep notes, and compare them with those of last week.", subject, turn)
}

func TestThePrefixHoldsBetweenFolds(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	s := NewHome(t).WithEmbedder().Serve(up.URL, "--context", "2048")
	c, folds, blocks, between := long{Talk: s.Talk(up, Dialects[0], false)}, 0, 0, 0
	for turn := range 90 {
		said, reply := hobby(turn)
		breaks := c.breaks
		receipt := c.send(reply, Said("user", said))
		c.messages = append(c.messages, Said("assistant", reply))
		if fits(t, up); receipt.Get("fold.began").Bool() {
			folds++
		} else if folds > 0 {
			between += c.breaks - breaks
		}
		if receipt.Get("tokens").Int() > 0 {
			blocks++
		}
	}
	if t.Logf("%d breaks, %d folds, %d breaks between folds, %d blocks", c.breaks, folds, between, blocks); between > 0 || folds > 15 || blocks < 45 {
		t.Fail()
	}
}

func TestTheRecapPrefersWhatMatters(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	s := NewHome(t).WithEmbedder().Serve(up.URL, "--context", "2048")
	var texts []string
	for turn := range 70 {
		said, reply := hobby(turn)
		texts = append(texts, said, reply)
	}
	texts[40], texts[41], texts[74], texts[75] = "The booking reference is 4471.", "Noted.", "I moved to Porto last month.", "How nice."
	postChat(s.Client, "a", Messages(texts...))
	everything(s.Client)
	Contains(t, s.Receipt(s.With("X-Hamr-Conversation", "a").Chat(append(texts, "On.")...).Header).Get("recap").Str, "garden", "4471", "Porto")
}

func TestAFoldMakesRoomForABlock(t *testing.T) {
	s, up := start(t, "--context", "2048")
	tellPlenty(s.Client)
	receipt := s.Receipt(s.Chat(walk(24, manyThings)...).Header)
	if fits(t, up); receipt.Get("tokens").Int() < 150 || !receipt.Get("fold.began").Bool() {
		t.Errorf("the receipt is %.500s", receipt.Body)
	}
}

// private are the ways to keep a turn out of memory.
var private = [][2]string{{"X-Hamr-Memory", "read"}, {"X-Hamr-Memory", "off"}, {"X-OpenWebUI-Chat-Id", "temporary:1"}}

func TestAnUnrecordedChatHasAStableFold(t *testing.T) {
	s, up := start(t, "--context", "2048")
	for i, header := range [][2]string{private[0], private[2]} {
		c := long{Talk: s.As(t, fmt.Sprint(i)).With(header[0], header[1]).Talk(up, Dialects[0], false)}
		c.turns(0, 70)
		if fits(t, up); c.breaks < 2 || c.breaks > 4 {
			t.Errorf("the prefix broke %d times", c.breaks)
		}
		Equal(t, c.Status("messages").Int(), 0)
	}
}

func TestFoldingNeverStoresAnUnrecordedTurn(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t)
	s := home.Serve(up.URL, "--context", "2048")
	const secret, answer, unanswered = "I owe Quentin a fortune.", "Poor Quentin.", "And Quentin knows."
	for i, header := range private {
		c := s.As(t, fmt.Sprint(i)).Talk(up, Dialects[i*2], i == 1)
		hidden := c
		hidden.Client = c.With(header[0], header[1])
		hidden.Say(answer, secret)
		hidden.Say("Quentin!", secret, answer, "Quentin is rich.", "Lucky Quentin.", "So Quentin says.")
		texts := []string{secret, answer, "Quentin is rich.", "Lucky Quentin.", "So Quentin says.", "Quentin!"}
		refuseOver(up, 0, "busy")
		hidden.Do("POST", c.Dialect.Path, c.Dialect.Request("m", false, append(texts, unanswered)...))

		c.Say("Quentin again!", texts[:5]...) // a regeneration
		c.Send("You said: "+secret, slices.Concat(Messages(texts...), Messages(unanswered), Messages("Again?"))...)
		c.Say("Fine.", slices.Concat(texts, walk(60, "On."))...)
		Contains(t, up.Last().Body, recapHeading)
		Lacks(t, up.Last().Body, "Quentin")
		Equal(t, len(c.Stored()), 123)
	}
	s.Stop()
	home.Erased("Quentin")
	if len(home.Holds(detail)) == 0 {
		t.Error("what was recorded is not on disk")
	}

	c := home.Serve(up.URL).As(t, "0").Talk(up, Dialects[0], false)
	c.Say("Oh.", secret, answer, secret) // typed anew
	Contains(t, c.Transcript(), secret+"; Oh.")
}

// forgetText forgets the stored message that has a text.
func forgetText(c Client, text string) {
	c.T.Helper()
	messages := c.Stored()
	id := messages[slices.IndexFunc(messages, func(m gjson.Result) bool { return m.Get("text").Str == text })].Get("id").Str
	if reply := c.Do("DELETE", "/hamr/v1/memories/"+id, ""); reply.Status >= 300 {
		c.T.Fatal(reply.Body)
	}
}

func TestTheRecapIsMadeOfEpisodes(t *testing.T) {
	s, up := start(t, "--context", "2048")
	c := long{Talk: s.Talk(up, Dialects[0], false)}
	const pledge = "I will send the refund, and your reference is RF-20417."
	c.send(pledge, Said("user", "My kettle arrived broken."))
	c.messages = append(c.messages, Said("assistant", pledge))
	for turn := 0; c.breaks == 0; turn++ {
		c.Post("/hamr/v1/consolidate", "")
		c.turns(turn, turn+1)
	}
	recap, _, _ := strings.Cut(gjson.Get(c.Sent()[0], "content").Str, "\n\n")
	Contains(t, recap, recapHeading, "user: My kettle arrived broken. assistant: "+pledge)

	c.Say("Sorry.", recap+"\n\nWhat is this?")
	Lacks(t, c.Transcript(), recapHeading)
}

func TestForgettingReachesTheRecap(t *testing.T) {
	s, up := start(t, "--context", "2048")
	c := long{Talk: s.Talk(up, Dialects[0], false)}
	const address = "I live at 18 Quince Lane."
	c.send("Noted.", Said("user", address))
	c.messages = append(c.messages, Said("assistant", "Noted."))
	c.turns(0, 28)
	made := c.send("", Said("user", "Well?"))
	Contains(t, up.Last().Body, address)

	forgetText(c.Client, address)
	again := c.send("Well.")
	Equal(t, again.Get("fold.messages").Int(), made.Get("fold.messages").Int())
	Contains(t, again.Get("recap").Str, recapHeading)
	Lacks(t, up.Last().Body, "Quince")

	c.messages, c.breaks = append(c.messages, Said("assistant", "Well.")), 0
	c.turns(28, 30)
	Equal(t, c.breaks, 0)
	c.turns(30, 60)
	Lacks(t, up.Last().Body+c.Transcript(), "Quince", "|", "(")
	Equal(t, len(c.Stored()), 122)
}

// BenchmarkLongChat sends 2,000 turns, and measures what hamr adds to each of the last 200.
func BenchmarkLongChat(b *testing.B) {
	for _, keep := range []int{4000, 61} {
		b.Run(fmt.Sprint("sent=", keep), func(b *testing.B) {
			r, up := rand.New(rand.NewPCG(1, 2)), NewUpstream(b)
			s := NewHome(b).WithEmbedder().Serve(up.URL, "--context", "4096")
			var texts []string
			var added []time.Duration
			folds := 0.0
			for range 2000 {
				reply := sentence(r) + " " + sentence(r) + " " + sentence(r)
				up.Says(reply)
				texts = append(texts, sentence(r)+" "+sentence(r))
				request, start := Dialects[0].Request("m", false, texts[max(0, len(texts)-keep):]...), time.Now()
				header, through := s.Post("/api/chat", request).Header, time.Since(start)
				Client{T: b, URL: up.URL}.Post("/api/chat", request)
				texts, added = append(texts, reply), append(added, 2*through-time.Since(start))
				if s.Receipt(header).Get("fold.began").Bool() {
					folds++
				}
			}
			Equal(b, s.Transcript(), strings.Join(texts, "; "))
			added = slices.Sorted(slices.Values(added[1800:]))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(folds, "folds")
			b.ReportMetric(added[100].Seconds()*1000, "p50-ms")
			b.ReportMetric(added[190].Seconds()*1000, "p95-ms")
		})
	}
}

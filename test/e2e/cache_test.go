package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "hamr/test/harness"
)

// things are remembered one to a message, so that each question recalls another.
var things = strings.Fields(`abacus banjo compass dinghy easel flute globe hammock igloo jigsaw kayak lantern mandolin net oboe
	parasol quilt rocket sledge tuba ukulele violin whisk xylophone yurt zither anvil bugle crayon dagger`)

func tellThings(c Client) {
	var texts []string
	for i, thing := range things {
		texts = append(texts, fmt.Sprintf("I keep my %s on shelf %d.", thing, i))
	}
	c.Tell(texts...)
}

func TestEachRequestExtendsTheOneBefore(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t)
	up.Tells("/props", `{"default_generation_settings":{"n_ctx":32768}}`)
	s := home.Serve(up.URL)
	EachChat(t, func(t *testing.T, d Dialect, stream bool, user string) {
		c := s.As(t, user).Talk(up, d, stream)
		tellThings(c.Client)
		var messages []M
		var before []string
		send := func(reply string, more ...M) {
			t.Helper()
			messages = append(messages, more...)
			if c.Send(reply, messages...); !c.Extends(before) {
				t.Fatalf("%q\ndoes not extend\n%q", c.Sent(), before)
			}
			before = c.Sent()
		}
		for i, thing := range things {
			if i == 15 && stream {
				s.Kill()
				s = home.Serve(up.URL)
				c.Client = s.As(t, user)
			}
			reply := fmt.Sprint("Answer ", i)
			if question := Said("user", "Where is my "+thing+"?"); i%10 == 3 {
				send("", question)
				c.Tell("The spare " + thing + " is mine too.") // must not change the block in mid-turn
				send("", Said("call", "look"), Said("result", "nothing"))
				send(reply, Said("call", "look"), Said("result", "nothing"))
			} else {
				send("A first try", question)
				send(reply)
			}
			Contains(t, up.Last().Body, fmt.Sprintf("my %s on shelf %d.", thing, i))
			messages = append(messages, Said("assistant", reply))
		}
		send("Again.", Said("user", "Where did I put my abacus?"))
		Equal(t, strings.Count(up.Last().Body, "my abacus on shelf"), 1)
	})
	if n := up.Probes.Load(); n > 30 {
		t.Errorf("hamr asked about the model %d times", n)
	}
}

func TestOldBlocksGoAllAtOnce(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	s := NewHome(t).Serve(up.URL, "--context", "2048")
	EachChat(t, func(t *testing.T, d Dialect, stream bool, user string) {
		c := s.As(t, user).Talk(up, d, stream)
		tellThings(c.Client)
		var texts, before []string
		breaks := 0
		for _, thing := range things {
			texts = append(texts, "Where is my "+thing+"?")
			receipt := c.Receipt(c.Say("Found the "+thing, texts...).Header)
			Equal(t, c.Extends(before), !receipt.Get("dropped_earlier").Bool())
			if !c.Extends(before) {
				breaks++
				Equal(t, strings.Count(up.Last().Body, "What you remember"), 1)
			}
			texts, before = append(texts, "Found the "+thing), c.Sent()
		}
		if breaks < 1 || breaks > 3 {
			t.Errorf("the prefix broke %d times", breaks)
		}
		// The model no longer sees the first block.
		Contains(t, c.Receipt(c.Say("There.", append(texts, "Where did I put my abacus?")...).Header).Get("block").Str, "my abacus on shelf")
	})
}

func TestAWarmUpGetsTheSameBlocks(t *testing.T) {
	s, up := start(t)
	tellThings(s.Client)
	c := s.Talk(up, DialectOf("/v1/chat/completions"), false)
	c.Say("On a shelf.", "Where is my tuba?")
	before := c.Sent()
	c.Setting(M{"n_predict": 0}).Say("x", "Where is my tuba?", "On a shelf.")
	Equal(t, c.Extends(before), true)
	Equal(t, len(c.Stored()), len(things)+2)
}

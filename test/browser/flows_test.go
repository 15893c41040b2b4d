//go:build browser

package browser

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "hamr/test/harness"
)

func TestFirstVisit(t *testing.T) {
	home, up := NewHome(t), NewUpstream(t)
	s := home.Serve(up.URL)
	b := open(t, s.URL+"/hamr")
	b.sees("Give your model a memory", "answers at "+up.URL, "OLLAMA_BASE_URL="+s.URL+" ", "Waiting for a turn")
	b.click("SillyTavern")
	b.sees(s.URL + "/v1")

	s.With("X-OpenWebUI-User-Id", "7c1e").With("X-OpenWebUI-User-Name", "Tomas").Chat("I keep bees on the roof.")
	b.sees("a turn has arrived", "the memory of Tomas")
	b.click("See its receipt")
	b.sees("I keep bees on the roof.", "Nothing was added")
	Contains(t, value[string](b, "location.href"), "/u/7c1e/hamr/#/receipts")

	b.visit(s.URL + "/hamr/")
	b.sees("This memory is empty. The latest chats are in another: Tomas")
	s.With("X-OpenWebUI-Chat-Id", "1").Chat("Who am I?")
	b.click("Timeline")
	b.sees("all its accounts share one memory", "ENABLE_FORWARD_USER_INFO_HEADERS=true", "Who am I?")

	b.expect("ERR_CONNECTION", "ERR_EMPTY_RESPONSE")
	s.Kill()
	up.Close()
	b.sees("hamr is not answering", "Who am I?")
	home.Start("--listen", hostOf(s.URL), "--upstream", up.URL)
	b.misses("hamr is not answering")
	b.click("Connect a client")
	b.sees("Start your model server")
}

func TestAboutYou(t *testing.T) {
	home := NewHome(t).WithEmbedder()
	s := home.Serve(NewUpstream(t).URL)
	s.TellAt("2025-01-05T10:00:00Z", "I live in Tartu. What grows on a balcony?")
	s.TellAt("2025-06-05T10:00:00Z", "I moved to Porto.")
	s.TellAt("2025-07-05T10:00:00Z", "I'm allergic to sesame.")
	s.Post("/hamr/v1/consolidate", "")
	b := open(t, s.URL+"/hamr/")
	b.sees("Lives in", "I moved to Porto.", "Allergy")
	b.misses("Tartu")

	b.click("Show outdated (1)")
	b.click("I live in Tartu.")
	b.sees("Outdated", "WHAT WAS SAID", "Stated", "Replaced")
	b.click("Restore")
	b.sees("Restored", "No longer true")
	b.click("Undo")
	b.sees("Retired")
	b.click("Open the conversation")
	b.sees("What grows on a balcony?")

	b.click("About you")
	b.clickIn("Porto", "Edit")
	b.fill("The fact", "I moved to Braga.")
	b.click("Save")
	b.misses("Porto")
	b.clickIn("Braga", "Pin")
	b.sees("Pinned for every chat")
	Contains(t, s.Block("Hello"), "I moved to Braga.")

	b.clickIn("sesame", "Forget")
	b.sees("This erases 1 message, 1 fact", "I'm allergic to sesame.")
	b.click("Keep")
	Contains(t, s.Transcript(), "sesame")
	b.clickIn("sesame", "Forget")
	b.click("Forget for good")
	b.sees("Forgot 1 message")
	b.misses("sesame")
	home.Erased("sesame")
}

func TestKeyboard(t *testing.T) {
	s := NewHome(t).Serve(NewUpstream(t).URL)
	b := open(t, s.URL+"/hamr/#/about")
	b.sees("No facts yet")
	b.press(kb.Tab)
	b.focused("Skip to the content")
	b.press(kb.Enter + kb.Tab)
	b.focused("Add a fact")
	b.press(kb.Enter)
	b.focused("The fact")
	b.press("I have a dog called Biscuit." + kb.Tab + kb.Tab + kb.Tab + kb.Enter)
	b.sees("Remembered.", "Biscuit")
	b.focused("Add a fact")

	b.press(kb.Tab)
	b.focused("Search your facts")
	b.press(kb.Tab + kb.Tab)
	b.focused("I have a dog called Biscuit.")
	b.press(kb.Enter)
	b.sees("Written by you", "Importance")
	b.press(kb.Escape)
	b.focused("I have a dog called Biscuit.")

	b.expect("status of 422")
	b.click("Add a fact")
	b.fill("The fact", "  ")
	b.click("Remember")
	b.until("the cause", `return shown("[role=alert]").length === 1`)
	b.press(kb.Escape)

	b.click("Dark theme")
	b.do(chromedp.Reload())
	Equal(t, value[string](b, "getComputedStyle(document.documentElement).colorScheme"), "dark")
}

func TestTimeline(t *testing.T) {
	up := NewUpstream(t)
	s := NewHome(t).Serve(up.URL)
	for day := 1; day <= 31; day++ {
		s.TellAt(fmt.Sprintf("2025-03-%02dT12:00:00Z", day), fmt.Sprintf("Diary %d.", day))
	}
	var long []string
	for i := range 250 {
		long = append(long, fmt.Sprintf("Line %d.", i))
	}
	s.TellAt("2025-01-01T12:00:00Z", append(long, "The ferry to Hiiumaa leaves at nine.")...)
	s.Post("/api/chat", JSON(M{"model": "gemma3", "messages": Messages("How do I descale a kettle?")}))
	s.Post("/hamr/v1/consolidate", "")

	b := open(t, s.URL+"/hamr/#/timeline")
	b.sees("33 conversations", "Diary 31.")
	b.misses("Diary 1.")
	b.click("Show more")
	b.sees("Diary 1.")
	b.set("Model", "gemma3")
	b.sees("1 conversation", "kettle")
	b.click("Clear")
	b.set("From", "2025-03-02")
	b.set("To", "2025-03-03")
	b.sees("2 conversations")
	b.do(chromedp.Reload())
	b.sees("2 conversations")

	b.click("Select to move")
	b.clickIn("Diary 2.", "Select")
	b.click("Move")
	b.fill("In the space", "old days"+kb.Enter)
	b.sees("Moved 1 message", "1 conversation")
	Equal(t, s.At("/s/old%20days").Transcript(), "Diary 2.")

	b.click("Clear")
	b.set("Kind", "message")
	b.fill("Search messages", "ferry")
	b.sees("1 memory, best match first")
	b.click("The ferry to Hiiumaa")
	b.click("Open the conversation")
	b.until("the message, on the third page", `const [e] = shown(".sought"); return e.innerText.includes("Hiiumaa") && e.getBoundingClientRect().top < innerHeight`)
	value[bool](b, "(history.go(-2), true)")
	b.sees("1 memory, best match first")

	b.click("Space: main")
	b.click("old days")
	b.sees("Space: old days", "Diary 2.")
}

func TestReceiptsAndTrying(t *testing.T) {
	scope := "/u/" + url.PathEscape("Zoë #1?") + "/s/" + url.PathEscape("50% hamr")
	s := NewHome(t).Serve(NewUpstream(t).URL).At(scope)
	s.Tell("My dog is called Biscuit.", "Is a dog allowed on the ferry?")
	b := open(t, s.URL+"/hamr/#/receipts")
	b.sees("No turns yet", "Zoë #1?", "50% hamr")

	receipt := s.Receipt(s.Chat("What is my dog called?").Header)
	b.sees("the gate opened", "What went in", "What was left out", "Only a question", "Counts against", " ms")
	Equal(t, value[string](b, `shown("pre")[0].textContent`), receipt.Get("block").Str)
	best := receipt.Get("candidates.0")
	Equal(t, value[int](b, `shown(".score")[0].querySelectorAll(".bar i").length`), len(best.Get("parts").Map()))
	b.clickIn("Biscuit", "Score")
	b.sees(fmt.Sprintf("+%.3f", best.Get("parts.terms").Num), fmt.Sprintf("%.3f", best.Get("score").Num), "Recency")

	importance := func() float64 { return s.Get("/hamr/v1/memories/" + best.Get("memory").Str).Get("importance").Num }
	before := importance()
	b.clickIn("Biscuit", "Wrong")
	b.sees("Marked wrong")
	Equal(t, fmt.Sprintf("%.2f", before-importance()), "0.10")
	b.click("Undo")
	b.sees("Undone")
	Equal(t, importance(), before)

	s.Chat("Name a prime number.")
	b.sees("Nothing was added")
	b.visit(s.URL + "/hamr/#/receipts/" + receipt.Get("id").Str)
	b.click("Try it now")
	b.sees("The block that it would get", "user: My dog is called Biscuit.")
	stored := s.Transcript()
	b.fill("Your question", "How far is the moon?"+kb.Enter)
	b.sees("Nothing would be added")
	Equal(t, s.Transcript(), stored)

	b.expect("status of 404")
	b.visit(s.URL + "/hamr/#/receipts/gone")
	b.sees("This receipt is not here")
}

func TestReceiptOfALongChatUnderWay(t *testing.T) {
	up, finish := NewUpstream(t), make(chan struct{})
	s := NewHome(t).Serve(up.URL, "--context", "2048")
	b := open(t, s.URL+"/hamr/#/receipts")
	up.Does(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-finish:
			_, reply := Dialects[0].Reply("Noted.", true)
			fmt.Fprint(w, reply)
		case <-r.Context().Done():
		}
	})
	var turns []string
	for i := range 41 {
		turns = append(turns, fmt.Sprintf("Day %d of the trip. ", i)+strings.Repeat("We walked along the coast. ", 12))
	}
	ended := make(chan error, 1)
	go func() {
		response, err := s.Open("POST", "/api/chat", strings.NewReader(Dialects[0].Request("m", true, turns...)))
		if err == nil {
			_, err = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
		ended <- err
	}()
	b.sees("The model is still replying", "outgrown the model's window of 2,048 tokens", "In place of the folded turns")
	close(finish)
	Must(t, <-ended)
	b.misses("still replying")
	b.sees("Day 40 of the trip")
}

// invented returns another name for each number below 1,728.
func invented(n int) string {
	syllables := strings.Fields("ba do ka li mo na ri sa te vo zu fe")
	name := syllables[n%12] + syllables[n/12%12] + syllables[n/144%12] + "rn"
	return strings.ToUpper(name[:1]) + name[1:]
}

// befriend gives the user friends, who live in a tenth as many towns.
func befriend(s Client, friends int) {
	for i := range friends {
		s.Post("/hamr/v1/memories", JSON(M{"text": fmt.Sprintf("My friend %s lives in %s.", invented(i), invented(1500+i%(friends/10)))}))
	}
}

func TestGraph(t *testing.T) {
	s := NewHome(t).Serve(NewUpstream(t).URL)
	befriend(s.Client, 150)
	s.Post("/hamr/v1/memories", JSON(M{"text": "My sister Odile lives in Besançon."}))
	b := open(t, s.URL+"/hamr/#/graph")
	b.sees("People\n151", "Places\n16")
	b.settles()

	b.fill("Find a name", "besancon")
	b.sees("1 MATCH")
	// What is found moves to the middle of the drawing.
	at := value[[]float64](b, `(([r]) => [r.x + r.width / 2, r.y + r.height / 2])(shown("[role=img]")[0].getClientRects())`)
	Eventually(t, "a click to select it", func() bool {
		b.do(chromedp.MouseClickXY(at[0], at[1]))
		return value[bool](b, `await new Promise((go) => setTimeout(() => go(location.hash.includes("node=")), 300))`)
	})
	b.sees("My sister Odile lives in Besançon.")
	b.click("Odile\n")
	b.sees("LINKED TO", "sister")

	b.visit(s.URL + "/hamr/#/graph")
	b.click("People")
	b.misses("friend")
	b.sees("Besançon")
}

func TestTheReaderKeepsTheirPlace(t *testing.T) {
	s := NewHome(t).Serve(NewUpstream(t).URL)
	for i := range 20 {
		s.Tell(fmt.Sprintf("This is note number %d of many.", i))
	}
	for _, text := range []string{"I am allergic to sesame.", "I am allergic to walnuts."} {
		s.Post("/hamr/v1/memories", JSON(M{"text": text}))
	}
	s.Post("/hamr/v1/consolidate", "")
	b := open(t, s.URL+"/hamr/#/timeline")
	b.sees("note number 3 ")
	b.until("the place to be noted", `return (scrollY === 600 || scrollTo(0, 600), history.state?.y === 600)`)
	value[string](b, `location.hash = "#/about"`)
	b.sees("sesame")
	b.until("the top", `return scrollY === 0`)
	value[bool](b, `(history.back(), true)`)
	b.until("the old place", `return location.hash === "#/timeline" && scrollY === 600`)

	b.click("About you")
	b.clickIn("sesame", "Forget")
	b.click("Forget for good")
	b.misses("sesame")
	b.until("the focus to stay in the list", `return document.activeElement.matches("main *") && document.activeElement.innerText.includes("walnuts")`)
}

func TestLinkingByDisplayName(t *testing.T) {
	s := NewHome(t).Serve(NewUpstream(t).URL)
	s.Tell("The dinghy is teal.")
	s.With("X-OpenWebUI-User-Id", "7c1e").With("X-OpenWebUI-User-Name", "Zelda").Chat("My bicycle is red.")
	b := open(t, s.URL+"/hamr/#/data")
	b.fill("Link another identity", "zelda"+kb.Enter)
	b.sees("2 messages", "Both will be shown as Zelda")
	b.click("Link")
	b.sees("Linked.")
	Contains(t, s.Transcript(), "bicycle")
}

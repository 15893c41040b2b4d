//go:build browser

package browser

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "hamr/test/harness"
)

func (b *tab) drop(file string) {
	b.t.Helper()
	b.settles()
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		data := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{file}, DragOperationsMask: 1}
		_, err := chromedp.Call(b.ctx, input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: 200, Y: 300, Data: data})
		Must(b.t, err)
	}
}

// claudeExport has one conversation with a text, and a damaged one with a name.
func claudeExport(text, damaged string) string {
	return JSON([]M{
		{"uuid": "a", "name": text, "created_at": "2024-05-01T10:00:00Z", "chat_messages": []M{
			{"uuid": "1", "sender": "human", "text": text, "created_at": "2024-05-01T10:00:00Z"},
		}},
		{"uuid": "b", "name": damaged, "chat_messages": 7},
	})
}

func TestImportAndExport(t *testing.T) {
	home := NewHome(t)
	s := home.Serve(NewUpstream(t).URL)
	b := open(t, s.URL+"/hamr/")
	b.drop(home.Write("conversations.json", claudeExport("My kayak is yellow.", "Torn chat")))
	b.sees("Added 1 message", "1 part could not be read", "Torn chat")
	Equal(t, s.Transcript(), "My kayak is yellow.")

	b.expect("status of 415")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{
		home.Write("odd.bin", "\x00\x01\x02"), home.Write("boiler.md", "# Boiler manual\n\n## Faults\n\nE119 means low pressure.\n"),
	}))
	b.sees("Added 1 document section")
	Contains(t, value[string](b, `shown("[role=alert]")[0].innerText`), "ChatGPT")

	downloads := t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads})
	Must(t, err)
	for label, pattern := range map[string]string{"To keep": "*.jsonl", "To read": "*.md"} {
		b.click(label)
		var data []byte
		Eventually(t, pattern, func() bool { // an empty file holds the name until the download is done
			if found, _ := filepath.Glob(filepath.Join(downloads, pattern)); found != nil {
				data, _ = os.ReadFile(found[0])
			}
			return len(data) > 0
		})
		Contains(t, string(data), "My kayak is yellow.")
	}

	b.click("Timeline")
	b.click("Documents")
	b.click("Boiler manual")
	b.sees("E119 means low pressure.")
	b.click("Forget")
	b.click("Forget for good")
	b.sees("No documents yet")
	home.Erased("e119")
}

func TestForgettingTakesOnlyWhatWasShown(t *testing.T) {
	home := NewHome(t)
	s := home.Serve(NewUpstream(t).URL)
	s.TellAt("2025-01-01T10:00:00Z", "I live at 14 Rowan Street.")
	s.TellAt("2025-02-01T10:00:00Z", "My kayak is yellow.")
	b := open(t, s.URL+"/hamr/#/data")
	b.fill("Everything about", "Rowan Street"+kb.Enter)
	b.sees("This erases 1 message", "I live at 14 Rowan Street.")

	s.TellAt("2025-03-01T10:00:00Z", "Rowan Street has a new bakery.")
	b.click("Forget for good")
	b.sees("Nothing was forgotten", "This erases 2 messages", "new bakery")
	Contains(t, s.Transcript(), "14 Rowan Street", "bakery")
	b.click("Forget for good")
	b.sees("Forgot 2 messages")
	Equal(t, s.Transcript(), "My kayak is yellow.")
	home.Erased("rowan")

	b.click("Forget this space")
	b.click("Forget for good")
	b.sees("Forgot 1 message")
	home.Erased("kayak")
}

func TestUsersAndSpaces(t *testing.T) {
	s := NewHome(t).Serve(NewUpstream(t).URL)
	s.Tell("My kayak is yellow.")
	phone := s.As(t, "phone%3F")
	phone.Tell("My bicycle is green.")
	b := open(t, s.URL+"/hamr/#/data")
	b.fill("Display name", "Maren"+kb.Enter)
	b.sees("Maren\nSpace: main")

	b.fill("Link another identity", "phone?"+kb.Enter)
	b.sees("use the memory of Maren", "1 message")
	b.click("Link")
	b.sees("Linked.")
	Contains(t, phone.Transcript(), "My kayak is yellow.", "My bicycle is green.")
	b.clickIn("phone?", "Unlink")
	b.sees("Unlink this identity?")
	b.click("Unlink")
	b.sees("Unlinked.")
	Equal(t, phone.Transcript(), "")

	b.click("Story")
	b.click("Mark as a story")
	b.until("the mark", `return shown("[role=switch]")[0].ariaChecked === "true"`)
	Equal(t, s.Get("/hamr/v1/space").Get("story").Bool(), true)
}

//go:build browser

package browser

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	. "hamr/test/harness"
)

func TestSigningIn(t *testing.T) {
	home, up := NewHome(t), NewUpstream(t)
	s, locked := home.Serve(up.URL), home.Serve(up.URL, "--lock")
	s.As(t, "ann").Tell("My kayak is yellow.")
	s.As(t, "bob").Tell("My tuba is dented.")
	b := open(t, s.URL+"/hamr/")
	b.sees("--lock")

	b.expect("status of 401", "status of 403")
	signIn := func(key string) {
		b.fill("Key", key)
		b.click("Sign in")
	}
	b.visit(locked.URL + "/u/bob/hamr/#/timeline")
	signIn("hamr_wrong")
	b.sees("The key is not valid")
	key := home.Key("ann")
	signIn(key)
	b.click("Timeline")
	b.sees("kayak")
	b.click("Data and health")
	b.sees("Display name")
	b.misses("Link another identity")
	b.drop(home.Write("boiler.md", "# Boiler manual\n\n## Faults\n\nE119 means low pressure.\n"))
	b.sees("Added 1 document section")
	downloads := t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads})
	Must(t, err)
	b.click("To keep")
	var data []byte
	Eventually(t, "the download", func() bool {
		if found, _ := filepath.Glob(filepath.Join(downloads, "hamr-ann-main-*.jsonl")); found != nil {
			data, _ = os.ReadFile(found[0])
		}
		return len(data) > 0
	})
	Contains(t, string(data), "My kayak is yellow.", "E119")
	Lacks(t, value[string](b, `performance.getEntries().map((e) => e.name).join() + document.cookie`), key)

	home.Run("keys", "revoke", key)
	b.sees("This memory needs a key")
	signIn(home.Key("ann", "--read-only"))
	b.sees("Read-only", "Export")
	b.misses("Forget")
	b.misses("Import")
	b.click("Sign out")
	b.sees("This memory needs a key")
	Equal(t, value[int](b, "sessionStorage.length"), 0)
}

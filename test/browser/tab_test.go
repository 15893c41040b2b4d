//go:build browser

// Package browser tests the inspector in real Chromium. It is a module of its
// own so that hamr does not depend on chromedp.
package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	. "hamr/test/harness"
)

func TestMain(m *testing.M) { Main(m) }

// tab is a browser as a person uses it: by what it shows, with mouse and keys.
// The test fails if a page logs an error or a warning, as it does for a breach of its
// policy, or asks for anything from an origin that the test has not opened.
type tab struct {
	t   testing.TB
	ctx context.Context

	mu                sync.Mutex
	origins, expected []string
	faults            []string
}

// open starts a browser of its own: $CHROMIUM, or else chromium on the PATH.
func open(t testing.TB, address string) *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")), chromedp.StartTimeout(2*time.Minute),
		chromedp.WindowSize(1280, 900), chromedp.DisableGPU, chromedp.Env("TZ=UTC"),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, _ = chromedp.NewContext(ctx)
	b := &tab{t: t, ctx: ctx}
	t.Cleanup(func() {
		stop()
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, fault := range b.faults {
			if !slices.ContainsFunc(b.expected, func(part string) bool { return strings.Contains(fault, part) }) {
				t.Error(fault)
			}
		}
	})
	Must(t, chromedp.Listen(ctx, b.watch))
	console := chromedp.Console(ctx)
	go func() {
		for m, err := range console {
			if err == nil && (m.IsException() || m.Type == "error" || m.Type == "warning") {
				b.mu.Lock()
				b.faults = append(b.faults, fmt.Sprintf("the console has %s (%s:%d)", m.Text, m.URL, m.Line+1))
				b.mu.Unlock()
			}
		}
	}()
	b.visit(address)
	return b
}

func (b *tab) watch(event any) {
	if sent, ok := event.(*network.EventRequestWillBeSent); ok {
		b.mu.Lock()
		defer b.mu.Unlock()
		// Chromium draws the icon of a date field from a data: address.
		if host := hostOf(sent.Request.URL); host != "" && !slices.Contains(b.origins, host) {
			b.faults = append(b.faults, "the page asked for "+sent.Request.URL)
		}
	}
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	return u.Host
}

// expect excuses the faults that have any of these parts.
func (b *tab) expect(parts ...string) { b.expected = append(b.expected, parts...) }

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	Must(b.t, chromedp.Do(ctx, steps...))
}

// visit loads an address afresh.
func (b *tab) visit(address string) {
	b.t.Helper()
	b.mu.Lock()
	b.origins = append(b.origins, hostOf(address))
	b.mu.Unlock()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
}

// inPage are functions for the scripts of tests. Only what is on top can be seen or used.
const inPage = `
	const front = () => [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
	const shown = (selector) => [...front().querySelectorAll(selector)].filter((e) => e.checkVisibility());
	const name = (e) => (e.ariaLabel ?? e.labels?.[0]?.innerText ?? e.innerText).trim();
	const control = (label, near) => {
		const all = shown("a, button, summary, input, select, textarea").filter((e) => !near || e.closest("li")?.innerText.includes(near));
		return all.find((e) => name(e) === label) ?? all.find((e) => name(e).includes(label));
	};`

func evaluate[T any](b *tab, script string) (T, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[T]("(async () => {"+inPage+script+"})()", chromedp.EvalAwaitPromise))
}

// value returns that of an expression.
func value[T any](b *tab, expression string) T {
	b.t.Helper()
	v, err := evaluate[T](b, "return "+expression)
	Must(b.t, err)
	return v
}

// until waits for a script to return true. Its limit catches a hang, and says nothing about speed.
func (b *tab) until(what, script string) {
	b.t.Helper()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		done, err := evaluate[bool](b, script) // which fails while the page changes
		if done {
			return
		}
		if time.Since(start) > time.Minute {
			b.t.Fatalf("gave up waiting for %s (%v) at %s", what, err, value[string](b, `location.href + "\n" + front().innerText.slice(0, 3000)`))
		}
	}
}

func (b *tab) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(JSON(text), "return front().innerText.includes("+JSON(text)+")")
	}
}

func (b *tab) misses(text string) {
	b.t.Helper()
	b.until(JSON(text)+" to go", "return !front().innerText.includes("+JSON(text)+")")
}

// settled is true of a page that has nothing left to load.
const settled = `document.querySelector("h1") !== null && !document.querySelector(".loading, [aria-busy=true]")`

func (b *tab) settles() {
	b.t.Helper()
	b.until("the page to load", "return "+settled)
}

// clickIn clicks the control with a label, in the list item that has a text.
func (b *tab) clickIn(item, label string) {
	b.t.Helper()
	// It must lie still, and be what the mouse would meet.
	b.until("the control "+JSON(label), fmt.Sprintf(`
		const e = control(%s, %s);
		if (!e || !(%s)) return false;
		e.scrollIntoView({block: "center"});
		const centre = ([r] = e.getClientRects()) => [r.x + r.width / 2, r.y + r.height / 2];
		window.target = centre();
		await new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)));
		return e.isConnected && centre().join() === target.join() && e.contains(document.elementFromPoint(...target))`, JSON(label), JSON(item), settled))
	at := value[[]float64](b, "target")
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b *tab) click(label string) {
	b.t.Helper()
	b.clickIn("", label)
}

// fill types over what a field has.
func (b *tab) fill(label, keys string) {
	b.t.Helper()
	b.until("the field "+JSON(label), `const e = control(`+JSON(label)+`); e.focus(); e.select?.(); return true`)
	b.press(keys)
}

// set chooses a value in a list or a date field, whose pop-ups are not the page's.
func (b *tab) set(label, choice string) {
	b.t.Helper()
	b.until("the choice "+JSON(choice), fmt.Sprintf(`
		const e = shown("select, input").find((e) => name(e).startsWith(%s));
		e.value = %s;
		return e.value === %[2]s && e.dispatchEvent(new Event("change"))`, JSON(label), JSON(choice)))
}

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

func (b *tab) focused(label string) {
	b.t.Helper()
	b.until("the focus on "+JSON(label), "return document.activeElement === control("+JSON(label)+")")
}

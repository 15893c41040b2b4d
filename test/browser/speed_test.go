//go:build browser

package browser

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	. "hamr/test/harness"
)

// stopwatch notes when a page has nothing left to load, and the longest task that held it up.
const stopwatch = `
	window.longest = 0;
	new PerformanceObserver((tasks) => { longest = Math.max(longest, ...tasks.getEntries().map((task) => task.duration)) }).observe({type: "longtask"});
	window.drawn = new Promise((done) => new MutationObserver(() => ` + settled + ` &&
		requestAnimationFrame(() => setTimeout(() => done(performance.now())))).observe(document, {subtree: true, childList: true, attributes: true}));`

// BenchmarkPages loads each page afresh, from 100,000 messages and 1,000 entities.
func BenchmarkPages(b *testing.B) {
	s := NewHome(b).Serve(NewUpstream(b).URL)
	befriend(s.Client, 910)
	random, start := rand.New(rand.NewPCG(1, 2)), time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC)
	words := rand.NewZipf(random, 1.1, 2, 1400)
	for batch := range 50 {
		var conversations []M
		for c := batch * 100; c < (batch+1)*100; c++ {
			messages := Messages(make([]string, 20)...)
			for i, m := range messages {
				var text strings.Builder
				for range 20 + random.IntN(40) {
					text.WriteString(strings.ToLower(invented(int(words.Uint64()))) + " ")
				}
				m["content"], m["time"] = text.String(), start.Add(time.Duration(c*300+i)*time.Minute)
			}
			conversations = append(conversations, M{"id": fmt.Sprint("c", c), "messages": messages})
		}
		s.Post("/hamr/v1/conversations", JSON(M{"conversations": conversations}))
	}
	s.Post("/hamr/v1/consolidate", "")
	for i := range 30 {
		s.Chat("Where does " + invented(i) + " live?")
	}

	tab := open(b, s.URL+"/hamr/")
	_, err := chromedp.Call(tab.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: stopwatch})
	Must(b, err)
	for _, p := range [][2]string{
		{"about", "about"}, {"timeline", "timeline"}, {"search", "timeline?q=" + invented(3)}, {"conversation", "timeline/c2500"},
		{"receipts", "receipts"}, {"try", "try?q=Where+does+" + invented(7) + "+live"}, {"graph", "graph"}, {"data", "data"},
	} {
		b.Run(p[0], func(b *testing.B) {
			figures := map[string][]float64{}
			for b.Loop() {
				tab.visit(s.URL + "/hamr/#/" + p[1])
				for unit, figure := range value[map[string]float64](tab, `({
					"ms-to-draw": await drawn,
					"ms-longest-task": longest,
					"ms-slowest-call": Math.max(...performance.getEntriesByType("resource").filter((r) => r.initiatorType === "fetch").map((r) => r.responseStart - r.requestStart)),
				})`) {
					figures[unit] = append(figures[unit], figure)
				}
				Equal(b, value[int](tab, `shown("[role=alert], .empty").length`), 0)
			}
			for unit, all := range figures {
				b.ReportMetric(slices.Sorted(slices.Values(all))[len(all)/2], unit)
			}
		})
	}
}

//go:build browser

package browser

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "hamr/test/harness"
)

// stopwatch follows a link, and times the page until it has nothing left to load and is painted.
const stopwatch = `await new Promise((done) => {
	let longest = 0;
	new PerformanceObserver((tasks) => { longest = Math.max(longest, ...tasks.getEntries().map((task) => task.duration)) }).observe({type: "longtask"});
	const [start, before] = [performance.now(), document.title];
	const calls = () => performance.getEntriesByType("resource").filter((r) => r.initiatorType === "fetch" && r.startTime >= start);
	const report = () => done({
		"ms-to-draw": performance.now() - start,
		"ms-slowest-call": Math.max(0, ...calls().map((r) => r.responseStart - r.requestStart)),
		"ms-longest-task": longest,
	});
	new MutationObserver(() => document.title !== before && ` + settled + ` && requestAnimationFrame(() => setTimeout(report)))
		.observe(document, {subtree: true, childList: true, attributes: true});
	location.hash = %s;
})`

// BenchmarkPages opens each page of the inspector on 100,000 messages and 1,000 entities.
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
	for _, p := range [][2]string{
		{"about", "about"}, {"timeline", "timeline"}, {"search", "timeline?q=" + invented(3)}, {"conversation", "timeline/c2500"},
		{"receipts", "receipts"}, {"try", "try?q=Where+does+" + invented(7) + "+live"}, {"graph", "graph"}, {"data", "data"},
	} {
		b.Run(p[0], func(b *testing.B) {
			figures := map[string][]float64{}
			for b.Loop() {
				tab.visit(s.URL + "/hamr/#/nowhere")
				tab.settles()
				for unit, figure := range value[map[string]float64](tab, fmt.Sprintf(stopwatch, JSON("#/"+p[1]))) {
					figures[unit] = append(figures[unit], figure)
				}
				Equal(b, value[int](tab, `shown("[role=alert], .empty").length`), 0)
			}
			if slices.Contains(figures["ms-slowest-call"], 0) {
				b.Fatal("the watch stopped before the page had any answer")
			}
			for unit, all := range figures {
				b.ReportMetric(slices.Sorted(slices.Values(all))[len(all)/2], unit)
			}
		})
	}
}

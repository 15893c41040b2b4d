package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"hamr/internal/memory"
)

// metrics are over all scopes. The value of every label is a constant of the program.
type metrics struct {
	stages             *prometheus.HistogramVec
	turns, skips       *prometheus.CounterVec
	injections, tokens prometheus.Counter
}

// skip is why a turn got no recall, as a label.
type skip string

const (
	skipAside    skip = "side_task_or_command"
	skipUnread   skip = "unread_or_barred"
	skipWithheld skip = "withheld"
	skipOff      skip = "off"
	skipHook     skip = "hook"
	skipNoRoom   skip = "no_room"
	skipDown     skip = "database_down"
	skipFailed   skip = "failed"
)

// skipped says on the receipt why the turn gets no recall.
func (t *Turn) skipped(reason skip, why string) { t.skip, t.Receipt.Skipped = reason, why }

func (e *Engine) declareMetrics() {
	e.Metrics = prometheus.NewRegistry()
	e.Metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), queues{e})
	add := promauto.With(e.Metrics)
	e.metrics = metrics{
		stages: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "hamr_stage_seconds", Help: "Time taken, by stage of a turn or of the background work.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10},
		}, []string{"stage"}),
		turns:      add.NewCounterVec(prometheus.CounterOpts{Name: "hamr_turns_total", Help: "Chat requests, by how they ended."}, []string{"outcome"}),
		skips:      add.NewCounterVec(prometheus.CounterOpts{Name: "hamr_recalls_skipped_total", Help: "Chat requests that got no recall, by reason."}, []string{"reason"}),
		injections: add.NewCounter(prometheus.CounterOpts{Name: "hamr_injections_total", Help: "Chat requests that got a block."}),
		tokens:     add.NewCounter(prometheus.CounterOpts{Name: "hamr_injected_tokens_total", Help: "Estimated size of those blocks."}),
	}
	for _, reason := range []skip{skipAside, skipUnread, skipWithheld, skipOff, skipHook, skipNoRoom, skipDown, skipFailed} {
		e.metrics.skips.WithLabelValues(string(reason)) // so that its first rise shows as one
	}
	counter := func(name, help string, labels prometheus.Labels, read func() int64) {
		add.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help, ConstLabels: labels}, func() float64 { return float64(read()) })
	}
	gauge := func(name, help string, read func() int64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	f := &e.failures
	counter("hamr_turns_late_total", "Turns that were not stored when their reply ended.", nil, f.late.Load)
	counter("hamr_turns_lost_total", "Turns that could never be stored.", nil, f.lost.Load)
	for part, n := range map[string]*atomic.Int64{
		"query": &f.queries, "rerank": &f.reranks, "embedding": &f.embeddings, "consolidation": &f.consolidations, "rule": &f.rules, "hook": &f.hooks,
	} {
		counter("hamr_failures_total", "Failures that chats went on in spite of, by part.", prometheus.Labels{"part": part}, n.Load)
	}
	gauge("hamr_turns_queued", "Turns that wait in this process to be stored.", func() int64 { return int64(e.Unstored()) })
	gauge("hamr_database_up", "1 if the database answers.", func() int64 { return oneIf(e.Down() == nil) })
	gauge("hamr_embedder_ready", "1 if the embedder is loaded, or is none.", func() int64 { return oneIf(e.embedder.Load().err == nil) })
	gauge("hamr_cache_bytes", "Estimated size of the indexes in memory.", func() int64 { return e.indexes.Stats().Bytes })
	gauge("hamr_cache_limit_bytes", "The limit on that size.", func() int64 { return e.CacheSize })
	gauge("hamr_cache_scopes", "Indexes in memory.", func() int64 { return e.indexes.Stats().Scopes })
	counter("hamr_cache_hits_total", "Uses of an index that was in memory, other than by the background work.", nil, func() int64 { return e.indexes.Stats().Hits })
	counter("hamr_cache_misses_total", "Such uses of one that had to be loaded.", nil, func() int64 { return e.indexes.Stats().Misses })
	counter("hamr_cache_evictions_total", "Indexes dropped to keep within the limit.", nil, func() int64 { return e.indexes.Stats().Evictions })
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// timed measures a stage, until its result is called.
func (e *Engine) timed(stage string) (done func()) {
	start := time.Now()
	return func() { e.metrics.stages.WithLabelValues(stage).Observe(time.Since(start).Seconds()) }
}

// count adds a finished turn.
func (m *metrics) count(t *Turn) {
	m.turns.WithLabelValues(string(t.Receipt.Outcome)).Inc()
	if t.Receipt.Skipped != "" {
		m.skips.WithLabelValues(string(t.skip)).Inc()
	}
	if t.Receipt.Block != "" {
		m.injections.Inc()
		m.tokens.Add(float64(t.Receipt.Tokens))
	}
}

// queues asks the store at each scrape how much work waits. If it does not answer, they are left out.
type queues struct{ e *Engine }

var jobsQueued = prometheus.NewDesc("hamr_jobs_queued", "Background work that waits in the database, for all replicas.", []string{"work"}, nil)

func (queues) Describe(to chan<- *prometheus.Desc) { to <- jobsQueued }

func (q queues) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := q.e.patient(context.Background(), commitPatience)
	defer cancel()
	if counts, err := q.e.store.Queued(ctx); err == nil {
		if q.e.embedder.Load().none() { // they wait for no one
			counts[memory.Embedding] = 0
		}
		for _, work := range []memory.Work{memory.Embedding, memory.Consolidating, memory.Scrubbing} {
			to <- prometheus.MustNewConstMetric(jobsQueued, prometheus.GaugeValue, float64(counts[work]), string(work))
		}
	}
}

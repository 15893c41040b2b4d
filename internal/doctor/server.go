package doctor

import (
	"context"
	"fmt"
	"strings"

	"hamr/internal/memory"
)

// server compares a running hamr's settings with those here, and reports what has failed in it.
func (d *doctor) server(_ context.Context, r *report) {
	if d.client.URL == "" {
		return
	}
	differs := func(variable, theirs, ours, outcome string) {
		r.note(fmt.Sprintf("it runs with %s, and the settings here say %s%s", theirs, ours, outcome),
			fmt.Sprintf("if the server is right, put %s=%s in hamr.env; else restart it with the setting that you want", variable, word(theirs)))
	}
	if s := d.survey; s != nil {
		if d.Place != "" && !sameData(s.Data, d.Place) {
			variable := "HAMR_DATA_DIR"
			if strings.Contains(s.Data, "://") {
				variable = "HAMR_DATABASE"
			}
			differs(variable, s.Data, d.Place, `, so commands such as "hamr search" see another memory`)
		}
		if d.Embedder != "" && s.Embedder != d.Embedder {
			differs("HAMR_EMBEDDER", s.Embedder, d.Embedder, " for the embedder")
		}
	}
	if d.Upstream != nil && d.status.Upstream.URL != d.Upstream.Redacted() {
		differs("HAMR_UPSTREAM", d.status.Upstream.URL, d.Upstream.Redacted(), " for the upstream")
	}
	const seeLog = "hamr's log says why"
	if f := d.status.Failures; f != nil {
		if f.Lost > 0 {
			r.problem("since its start, "+memory.Count(int(f.Lost), "turn")+" could not be stored at all", seeLog)
		}
		var failed []string
		for _, part := range []struct {
			count int64
			noun  string
		}{
			{f.Recalls, "recall"}, {f.Queries, "query embedding"}, {f.Reranks, "rerank"}, {f.Late, "commit"}, {f.Embeddings, "background embedding"},
			{f.Consolidations, "consolidation"}, {f.Rules, "rule check"}, {f.Hooks, "hook call"},
		} {
			if part.count > 0 {
				failed = append(failed, memory.Count(int(part.count), part.noun))
			}
		}
		if failed != nil {
			r.note("failed or too slow since its start: "+strings.Join(failed, ", "), seeLog)
		}
	}
	if b := d.status.Backup; b != nil && b.Error != "" {
		r.told(Problem, "the last backup failed: "+b.Error, "check --backup-to, and try it with: hamr backup")
	}
}

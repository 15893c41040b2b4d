package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"hamr/internal/disk"
	"hamr/internal/embed"
	"hamr/internal/engine"
	"hamr/internal/hub"
)

func (d *doctor) source(name string) embed.Source {
	return embed.Source{Name: name, Hub: d.Hub, Upstream: d.Upstream, UpstreamKey: d.UpstreamKey}
}

func (d *doctor) embedderName() string {
	if d.survey != nil {
		return d.survey.Embedder
	}
	return d.Embedder
}

func (d *doctor) embedder(ctx context.Context, r *report) {
	switch name := d.embedderName(); {
	case name == embed.None:
		r.ok("none: recall is by keyword only")
	case name == "" || d.Hub == nil:
	case d.survey != nil:
		d.serversEmbedder(ctx, name, r)
	case embed.IsRemote(name):
		if d.Upstream == nil {
			return
		}
		if _, err := d.source(name).Download(ctx); err != nil { // which only tries it out
			r.told(Problem, err.Error(), "choose another --embedder")
			return
		}
		r.ok(name + " embeds")
	default:
		embedder, err := d.source(name).Open()
		if err == nil {
			_, err = embedder.Query(ctx, "hello")
		}
		d.model(name, "embeds", d.source(name).Lacks, err, r)
	}
}

// serversEmbedder tries the one that the running server has. Its cache may not be ours, so only damage counts there.
func (d *doctor) serversEmbedder(ctx context.Context, name string, r *report) {
	switch notice := d.status.Notice; {
	case strings.HasSuffix(notice, engine.ErrLoading.Error()):
		r.note("the server is still fetching "+name+", and recalls by keyword meanwhile", "wait, and run the doctor again")
	case notice != "":
		r.told(Problem, notice, "the server keeps trying; without a network, give --embedder a folder with the model's files")
	default:
		if err := d.client.TryEmbedder(ctx); err != nil {
			r.told(Problem, name+" fails in the server: "+err.Error(), "its log may say more")
		} else if lack, _ := d.source(name).Lacks(); lack.Damaged != nil {
			r.note(name+" embeds in the server, but "+lack.Damaged[0]+" fails its checksum", "restart hamr, which downloads it again")
		} else {
			r.ok(name + " is loaded in the server, and embeds")
		}
	}
}

func (d *doctor) reranker(ctx context.Context, r *report) {
	switch name := d.Reranker; {
	case d.survey != nil && d.survey.Reranks:
		r.ok("the server has one loaded")
	case name == "" || name == embed.None || d.Hub == nil:
	default:
		reranker, err := d.source(name).OpenReranker()
		if err == nil {
			_, err = reranker.Scores(ctx, "hello", []string{"hello"})
		}
		d.model(name, "scores", d.source(name).RerankerLacks, err, r)
		if err == nil && d.survey != nil {
			r.note("the running server has no reranker", "restart hamr with --reranker "+word(name))
		}
	}
}

// model reports what came of loading one from disk and trying it.
func (d *doctor) model(name, does string, lacks func() (hub.Lack, bool), err error, r *report) {
	lack, fromHub := lacks()
	free, unknown := disk.Free(d.Hub.Dir())
	const moveCache = "or set XDG_CACHE_HOME to another folder"
	switch unwritable := disk.Creatable(d.Hub.Dir()); {
	case err == nil && fromHub:
		r.ok(name + " matches its checksums, loads and " + does)
	case err == nil:
		r.ok(name + " loads and " + does)
	case !errors.Is(err, hub.ErrNotCached):
		r.told(Problem, err.Error(), fmt.Sprintf("put the model's files back, or choose another --%s", r.check))
	case lack.Offline != nil:
		r.told(Problem, fmt.Sprintf("there is no intact copy of %s, and %v, or give --%s a folder with the model's files", name, lack.Offline, r.check), "")
	case unwritable != nil:
		r.problem(fmt.Sprintf("%s cannot be downloaded: %v", name, unwritable), "make that folder yours, "+moveCache)
	case unknown == nil && free < lack.Bytes:
		r.problem(fmt.Sprintf("%s needs %s in %s, which has %s free", name, size(lack.Bytes), d.Hub.Dir(), size(free)), "make room there, "+moveCache)
	case lack.Damaged != nil:
		r.problem(lack.Damaged[0]+" fails its checksum", `start "hamr serve", which downloads it again`)
	case lack.Bytes > 0:
		r.note(fmt.Sprintf("%s is not downloaded yet (%s)", name, size(lack.Bytes)), `start "hamr serve", which downloads it`)
	default:
		r.note(name+" is not downloaded yet", `start "hamr serve", which downloads it`)
	}
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

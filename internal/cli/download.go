package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"hamr/internal/embed"
	"hamr/internal/engine"
	"hamr/internal/hub"
)

// keepDownloading gives the engine its embedder as soon as the network allows.
func keepDownloading(ctx context.Context, e *engine.Engine, source embed.Source, out io.Writer) {
	source.Hub.Progress = downloadProgress(out)
	for pause := 15 * time.Second; ; pause = min(2*pause, 10*time.Minute) {
		embedder, err := source.Download(ctx)
		if err == nil {
			err = e.Adopt(ctx, embedder)
		}
		if err == nil {
			e.Log.Info("the embedder is ready", "embedder", source.Name)
		}
		if err == nil || ctx.Err() != nil {
			return
		}
		e.SetEmbedder(nil, err)
		if errors.Is(err, hub.ErrOffline) {
			e.Log.Warn("recall is by keyword only", "err", err)
			return
		}
		e.Log.Warn("recall is by keyword only, until the embedder can be downloaded", "retry", pause, "err", err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// downloadProgress shows the progress of files that are large enough to wait for.
func downloadProgress(out io.Writer) func(path string, done, total int64) {
	var current string
	var show func(done int64)
	return func(path string, done, total int64) {
		if total < 1<<20 {
			return
		}
		if path != current {
			current, show = path, progress(out, "downloading "+path, total, progressbar.OptionShowBytes(true), progressbar.OptionShowCount())
		}
		show(done)
	}
}

// progress draws a bar on a terminal, and elsewhere prints a line at each fifth.
func progress(out io.Writer, label string, total int64, options ...progressbar.Option) (show func(done int64)) {
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		bar := progressbar.NewOptions64(total, append(options,
			progressbar.OptionSetWriter(out), progressbar.OptionSetDescription(label), progressbar.OptionSetWidth(20),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionOnCompletion(func() { fmt.Fprintln(out) }))...)
		return func(done int64) { _ = bar.Set64(done) }
	}
	shown := int64(-1)
	return func(done int64) {
		if fifth := 5 * done / total; fifth != shown {
			shown = fifth
			fmt.Fprintf(out, "%s: %d%%\n", label, 100*done/total)
		}
	}
}

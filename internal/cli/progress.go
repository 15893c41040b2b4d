package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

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

// patientProgress is progress for work that may be over in a moment, and then shows nothing.
func patientProgress(out io.Writer, label string) (show func(done, total int64)) {
	var draw func(done int64)
	start := time.Now()
	return func(done, total int64) {
		if draw == nil && done < total && total > 0 && time.Since(start) > 200*time.Millisecond {
			draw = progress(out, label, total)
		}
		if draw != nil {
			draw(done)
		}
	}
}

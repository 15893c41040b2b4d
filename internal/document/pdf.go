package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"time"
	"unicode"

	"hamr/internal/lang"
)

// pdfPatience is how long pdftotext may take over one file.
const pdfPatience = 2 * time.Minute

// A title that a program made up is worse than the first heading or the file's name.
var madeUpTitle = regexp.MustCompile(`(?i)^(untitled|unknown|document\s*\d*$|microsoft |powerpoint|about:blank)|\.\w{3,4}$|^\W*$`)

// readPDF asks pdftotext for the box of each word, which tells headings by their size.
func (o *outline) readPDF(ctx context.Context, r io.Reader) error {
	file, err := io.ReadAll(io.LimitReader(r, maxPDFBytes+1))
	if err != nil {
		return err
	}
	if len(file) > maxPDFBytes {
		return fmt.Errorf("it is larger than %d MiB, which is the limit for a PDF; split it", maxPDFBytes>>20)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, pdfPatience, fmt.Errorf("pdftotext did not finish within %v", pdfPatience))
	defer cancel()
	var l layout
	if err := pdftotext(ctx, file, l.read, "-bbox-layout"); err != nil {
		return err
	}
	if len(l.lines) == 0 {
		return errors.New("the PDF has no text, so it is probably a scan; give it text with an OCR program such as ocrmypdf")
	}
	if !madeUpTitle.MatchString(l.title) {
		o.title = l.title
	}
	if !l.rightToLeft() {
		l.write(o)
		return nil
	}
	// Boxes have such words backwards.
	return pdftotext(ctx, file, func(r io.Reader) error {
		text, err := io.ReadAll(r)
		o.readPlain(lineEnds.Replace(strings.ToValidUTF8(string(text), "")))
		return err
	})
}

func (l *layout) rightToLeft() bool {
	n := 0
	for _, line := range l.lines {
		if strings.ContainsFunc(line.text, func(r rune) bool { return unicode.In(r, unicode.Arabic, unicode.Hebrew) }) {
			n++
		}
	}
	return n > len(l.lines)/10
}

// pdftotext runs it through pipes, so that no copy of the file is left anywhere.
func pdftotext(ctx context.Context, file []byte, read func(io.Reader) error, options ...string) error {
	cmd := exec.CommandContext(ctx, "pdftotext", append(options, "-enc", "UTF-8", "-", "-")...)
	var complaint lastWords
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(file), &complaint, time.Second
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("reading a PDF needs the program pdftotext; install Poppler (poppler-utils in Debian and Fedora, poppler in Homebrew)")
	}
	if err != nil {
		return fmt.Errorf("run pdftotext: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = out.Close() })()
	unreadable := read(out)
	if unreadable != nil {
		_ = cmd.Process.Kill() // it may have ended
	}
	err = cmd.Wait()
	switch {
	case ctx.Err() != nil || unreadable != nil || err == nil:
		return cmp.Or(context.Cause(ctx), unreadable)
	case strings.Contains(string(complaint), "password") || strings.Contains(string(complaint), "Permission"):
		return errors.New("the PDF is encrypted; save a copy without its password")
	}
	return fmt.Errorf("the PDF is damaged, or is no PDF; pdftotext says: %s", cmp.Or(string(complaint), err.Error()))
}

// lastWords keeps the last line that was written to it. A damaged file can cause millions.
type lastWords string

func (w *lastWords) Write(p []byte) (int, error) {
	if text := strings.TrimSpace(string(p)); text != "" {
		*w = lastWords(lang.Clip(oneLine(text[strings.LastIndexByte(text, '\n')+1:]), 200))
	}
	return len(p), nil
}

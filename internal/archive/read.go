package archive

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tidwall/gjson"

	"hamr/internal/memory"
)

// Is reports whether the start of a file is that of an export, or of lines in its format.
func Is(head []byte) bool {
	others := 0
	for data := range bytes.Lines(head) {
		// One line may be damaged. More make it prose, and a bracket one JSON value over many lines.
		data = bytes.TrimSpace(data)
		switch {
		case len(data) == 0:
			continue
		case data[0] == '[' || string(data) == "{" || data[0] != '{' && (others > 0 || data[0] == '#' || data[0] == '`'):
			return false
		case data[0] != '{':
			others++
			continue
		}
		has := func(field string) bool { return gjson.GetBytes(data, field).Type == gjson.String }
		switch kind := memory.Kind(gjson.GetBytes(data, "kind").Str); {
		case kind == header, kind == space && has("user") && has("space"):
			return true
		case kind == memory.Message && has("role"), statuses[kind] != nil && (has("text") || has("memory")):
			return true
		case kind == "" && has("conversation") && has("role"):
			return true
		}
	}
	return false
}

// numbered is a line as it was read, or why it could not be.
type numbered struct {
	line
	number, bytes int
	damage        error
	failure       error // of the reader; it is the last
}

// read sends each line that is not blank as soon as it is whole, and closes the channel at the end.
func read(ctx context.Context, r io.Reader, now func() time.Time, out chan<- numbered) {
	defer close(out)
	buffered := bufio.NewReaderSize(r, 64<<10)
	var data []byte
	for number, more := 1, true; more; number++ {
		var err error
		size := 0
		for data, err = data[:0], bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
			var part []byte
			part, err = buffered.ReadSlice('\n')
			size += len(part)
			if size <= maxLine {
				data = append(data, part...)
			}
		}
		n := numbered{number: number, bytes: size}
		switch text := bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))); {
		case err != nil && !errors.Is(err, io.EOF):
			n.failure = err
		case size > maxLine:
			n.damage = fmt.Errorf("it is longer than %d MiB", maxLine>>20)
		case len(text) > 0:
			n.line, n.damage = parse(text, now())
		default:
			more = err == nil
			continue
		}
		select {
		case out <- n:
			more = err == nil
		case <-ctx.Done():
			return
		}
	}
}

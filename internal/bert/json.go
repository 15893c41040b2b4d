package bert

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A jsonFile is the JSON of one of a model's files. It keeps the first fault
// found in it, so that a run of reads needs only one check.
type jsonFile struct {
	gjson.Result
	file string
	err  error
}

func readJSON(files fs.FS, file string) *jsonFile {
	d := &jsonFile{file: file}
	if data, err := fs.ReadFile(files, file); err != nil {
		d.failf("%w", err)
	} else {
		d.parse(data)
	}
	return d
}

// readOptional takes a missing file for an empty one.
func readOptional(files fs.FS, file string) *jsonFile {
	d := readJSON(files, file)
	if errors.Is(d.err, fs.ErrNotExist) {
		d.err = nil
	}
	return d
}

func (d *jsonFile) parse(data []byte) {
	// gjson would answer from truncated JSON, and says nothing of what is wrong.
	if !gjson.ValidBytes(data) {
		d.failf("damaged: %w", json.Unmarshal(data, new(any)))
		return
	}
	d.Result = gjson.ParseBytes(data)
}

func (d *jsonFile) failf(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("%s: %w", d.file, fmt.Errorf(format, args...))
	}
}

// show returns the value at path as compact JSON; an absent one is null.
func (d *jsonFile) show(path string) string {
	if v := d.Get(path); v.Exists() {
		return v.Get("@ugly").Raw
	}
	return "null"
}

// require fails unless the value at path is one of the supported JSON values.
func (d *jsonFile) require(path string, supported ...string) {
	if got := d.show(path); !slices.Contains(supported, got) {
		d.failf("unsupported: %s is %.80s, not %s", path, got, strings.Join(supported, " or "))
	}
}

// integer returns the value at path, and fails unless it is from low to high.
// It then returns low, so that the caller may go on computing with it.
func (d *jsonFile) integer(path string, low, high int) int {
	v := d.Get(path)
	if !within(v, low, high) {
		d.failf("%s is %.80s, not a whole number from %d to %d", path, d.show(path), low, high)
		return low
	}
	return int(v.Num)
}

func within(v gjson.Result, low, high int) bool {
	return v.Type == gjson.Number && v.Num >= float64(low) && v.Num <= float64(high) && v.Num == float64(int(v.Num))
}

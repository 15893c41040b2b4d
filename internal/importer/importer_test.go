package importer

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/sqlite"
)

var home = memory.Scope{User: memory.DefaultUser, Space: memory.DefaultSpace}

func newEngine(t testing.TB) *engine.Engine {
	store, err := sqlite.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	e := engine.New(store, engine.Config{Now: func() time.Time { return now }, Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() {
		e.Close()
		store.Close()
	})
	return e
}

func bring(t *testing.T, e *engine.Engine, data []byte) (*Report, error) {
	return Run(t.Context(), e, []Input{{Name: "file", Stream: bytes.NewReader(data), Live: true}}, Options{Scope: home, unpacked: 1 << 20})
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	_, _ = z.Write(data)
	z.Close()
	return out.Bytes()
}

func zipped(files ...[]byte) []byte {
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for i, data := range files {
		w, _ := z.Create(strconv.Itoa(i) + ".json")
		_, _ = w.Write(data)
	}
	z.Close()
	return out.Bytes()
}

func TestLimitCoversAllOfAnArchive(t *testing.T) {
	e, half := newEngine(t), append([]byte(`[{"id": 1, "memory": "Keeps bees"}]`), bytes.Repeat([]byte(" "), 600<<10)...)
	for name, data := range map[string][]byte{
		"gzip": gzipped(slices.Concat(half, half)), "two files": zipped(half, half), "within": zipped(zipped(half), gzipped(half)),
	} {
		if report, err := bring(t, e, data); !errors.Is(err, ErrTooLarge) || len(report.Stored) > 0 {
			t.Errorf("%s: stored %v, with the error %v", name, report.Stored, err)
		}
	}
	if report, err := bring(t, e, zipped(half)); err != nil || report.Stored[memory.Fact] != 1 {
		t.Errorf("under the limit: stored %v, with the error %v", report.Stored, err)
	}
}

func TestOverlongObjectIsPassedOver(t *testing.T) {
	filler := strings.NewReader(strings.Repeat("a", maxRecordBytes))
	var got []string
	for rec := range newSplitter(io.MultiReader(strings.NewReader(`[{"id": "long", "a": "`), filler, strings.NewReader(`"}, {"id": "next"}]`))).records() {
		got = append(got, fmt.Sprint(rec.Get("id").Str, " ", rec.damage))
	}
	if want := []string{"long " + errLong.Error(), "next <nil>"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func seed(f *testing.F, pattern string, forms ...func([]byte) []byte) {
	names, _ := filepath.Glob("testdata/" + pattern)
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
		for _, form := range forms {
			f.Add(form(data))
		}
	}
}

// FuzzImport reaches every reader. No file may fail the store, and a second run must add nothing.
func FuzzImport(f *testing.F) {
	seed(f, "*.*")
	seed(f, "m*.*", gzipped, func(data []byte) []byte { return zipped(data, zipped(data)) })
	e := newEngine(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		for again := range 2 {
			report, err := bring(t, e, data)
			if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
				t.Fatal(err)
			}
			if again > 0 && len(report.Stored) > 0 && !slices.Contains(report.Formats, own.name) { // its lines need no ids
				t.Fatalf("a second run stored %v", report.Stored)
			}
		}
	})
}

// FuzzSplitter holds the splitter to encoding/json wherever that finds a list of objects.
func FuzzSplitter(f *testing.F) {
	seed(f, "*.json*")
	f.Fuzz(func(t *testing.T, data []byte) {
		var got []string
		for rec := range newSplitter(iotest.HalfReader(bytes.NewReader(data))).records() {
			if rec.damage == nil && !json.Valid([]byte(rec.Raw)) {
				t.Fatalf("took %q", rec.Raw)
			}
			got = append(got, rec.Raw)
		}
		var list []json.RawMessage
		if json.Unmarshal(data, &list) != nil || list == nil || !utf8.Valid(data) || bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > memory.MaxNesting {
			return
		}
		var want []string
		for _, item := range list {
			if want = append(want, string(item)); item[0] != '{' {
				return
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

// FuzzPickle checks that the end of what a pickle needs is never guessed.
func FuzzPickle(f *testing.F) {
	seed(f, "*.pkl")
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := unpickle(string(data)); err == nil && !bytes.Contains(data, []byte(".")) {
			t.Fatal("took a pickle that has no end")
		}
	})
}

// Package importer brings in what people have kept elsewhere: other programs'
// exports, hamr's own, and documents.
//
// [Run] first surveys all files, to learn their formats and sizes (survey.go, unpack.go).
// It then reads each a conversation at a time (records.go), and queues what it finds
// for the engine (store.go).
//
// Each program has a file of its name. To add one that exports JSON, write a function
// that knows its objects and one that takes them, with the helpers in fields.go, times.go
// and tree.go, and list the two in formats.go.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"hamr/internal/clients"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

// Why a file is refused.
var (
	ErrUnknown  = errors.New("this is in no format that hamr knows")
	ErrTooLarge = errors.New("too large")
)

// importable lists what can be imported.
const importable = "exports of ChatGPT, Claude, Open WebUI, llama.cpp's web UI, SillyTavern, mem0, the MCP memory server, " +
	"the Ollama Memory Proxy and hamr, and text, Markdown, HTML and PDF documents"

// Input is a file or a folder at a path, or else a stream.
type Input struct {
	Name   string
	Stream io.Reader
	As     string // what a document in the stream is called
	Live   bool   // the stream may never end
}

// Options say where an import goes.
type Options struct {
	Scope                 memory.Scope
	UserNamed, SpaceNamed bool // else they are the defaults
	// Allow and NoLinks are as in archive.Target, for every format.
	Allow   func(scope memory.Scope, bytes int) error
	NoLinks bool
	// Progress, if set, is called a few times a second, once the survey is done. It must not keep the report.
	Progress func(*Report)
	unpacked int64 // in tests, the size to which any archive may unpack
}

// Refusal is the error of an input from which nothing could be taken.
type Refusal struct {
	Name  string
	Cause error
}

func (r *Refusal) Error() string { return r.Name + ": " + r.Cause.Error() }
func (r *Refusal) Unwrap() error { return r.Cause }

// run is one import.
type run struct {
	Options
	Report
	ctx      context.Context
	engine   *engine.Engine
	patterns clients.Table
	failure  error // of the store; it ends the run

	owners    map[*format]map[string]bool // the users that the files of a format name
	scopes    map[string]memory.Scope     // by format and owner
	pending   pending
	taken     int            // conversations, memories and documents that were sound
	left      map[string]int // what was left out on purpose or replaced, by its note
	replaced  []string       // documents
	passed    []string       // files
	bytesRead atomic.Int64
	shown     time.Time
	closers   []io.Closer
}

// Run imports the inputs. One that is refused does not stop the others, and
// the error then joins a Refusal for each. The report is good after any error.
func Run(ctx context.Context, e *engine.Engine, inputs []Input, options Options) (*Report, error) {
	r := &run{
		Options: options, Report: Report{Formats: []string{}, Stored: map[memory.Kind]int{}, Problems: []Problem{}},
		ctx: ctx, engine: e, patterns: clients.BuiltIn(),
		owners: map[*format]map[string]bool{}, scopes: map[string]memory.Scope{}, left: map[string]int{},
	}
	defer func() {
		for _, c := range r.closers {
			c.Close()
		}
	}()
	found, errs := make([][]*file, len(inputs)), make([]error, len(inputs))
	for i, input := range inputs {
		found[i], errs[i] = r.survey(input)
	}
	nameDocuments(slices.Concat(found...))
	for _, f := range slices.Concat(found...) {
		r.Total += f.size
	}
	for i, files := range found {
		if errs[i] == nil {
			errs[i] = r.readAll(files)
		}
		if errs[i] != nil {
			errs[i] = &Refusal{inputs[i].Name, errs[i]}
		}
	}
	r.noteLeft()
	if r.stopped() != nil {
		return &r.Report, r.stopped()
	}
	return &r.Report, errors.Join(errs...)
}

// readAll imports the files of one input, and fails if they held nothing but damage.
func (r *run) readAll(files []*file) error {
	taken, damaged, listed := r.taken, r.Damaged, len(r.Problems)
	for _, f := range files {
		if r.stopped() != nil {
			return nil
		}
		done := r.Done
		if !slices.Contains(r.Formats, f.format.name) {
			r.Formats = append(r.Formats, f.format.name)
		}
		err := r.read(f)
		r.flush()
		if r.stopped() != nil {
			return nil
		}
		if err != nil && len(files) == 1 && r.taken == taken {
			return err
		}
		if err != nil {
			r.problem(f.name, err)
		}
		r.Done = max(r.bytesRead.Load(), done+f.size)
		r.bytesRead.Store(r.Done)
	}
	if r.taken > taken || r.Damaged == damaged {
		return nil
	}
	if listed < len(r.Problems) {
		return fmt.Errorf("nothing in it could be read: %s: %s", r.Problems[listed].Name, r.Problems[listed].Cause)
	}
	return errors.New("nothing in it could be read")
}

func (r *run) read(f *file) error {
	content, err := f.open()
	if err != nil {
		return err
	}
	defer content.Close()
	read := f.format.read
	if read == nil {
		read = readObjects
	}
	return read(&reading{run: r, file: f, types: map[string]string{}}, &meter{content, func(n int) error {
		r.bytesRead.Add(int64(n))
		if f.format.apart {
			return nil
		}
		r.show()
		return r.stopped()
	}})
}

// allowed ends the run unless so many bytes may go into a scope.
func (r *run) allowed(scope memory.Scope, bytes int) bool {
	if r.failure == nil && r.Allow != nil {
		r.failure = r.Allow(scope, bytes)
	}
	return r.failure == nil
}

// stopped says why the run cannot go on, if it cannot.
func (r *run) stopped() error {
	if r.ctx.Err() != nil {
		return r.ctx.Err()
	}
	return r.failure
}

// meter tells of each read, and fails it if told to.
type meter struct {
	io.Reader
	count func(n int) error
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if refused := m.count(n); refused != nil {
		return 0, refused
	}
	return n, err
}

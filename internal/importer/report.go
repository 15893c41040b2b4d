package importer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hamr/internal/memory"
)

// Report says what an import has done.
type Report struct {
	Done          int64               `json:"done" doc:"Bytes read, as unpacked"`
	Total         int64               `json:"total" doc:"Bytes to read; 0 for a live stream"`
	Formats       []string            `json:"formats" nullable:"false" doc:"Those that were recognised"`
	Conversations int                 `json:"conversations" doc:"Read, whether new or not"`
	Documents     int                 `json:"documents" doc:"Read, whether new or not"`
	Stored        map[memory.Kind]int `json:"stored" doc:"New memories; each section of a document is one"`
	Skipped       int                 `json:"skipped" doc:"Memories that were stored already, or have been forgotten"`
	Damaged       int                 `json:"damaged" doc:"Conversations, lines and files that could not be read"`
	Problems      []Problem           `json:"problems" nullable:"false" doc:"The first 1000 of those"`
	Users         []string            `json:"users,omitempty" doc:"Other users that were written to"`
	Notes         []string            `json:"notes,omitempty" doc:"What was left out on purpose, and what else the owner should know"`

	Scopes []memory.Scope `json:"-"` // that were written to
}

// Problem is something that could not be read.
type Problem struct {
	Name  string `json:"name" doc:"The file, or the conversation in it"`
	Cause string `json:"cause" doc:"Why it was skipped"`
}

func (r *run) show() {
	r.Done = r.bytesRead.Load()
	if r.Progress != nil && time.Since(r.shown) > 250*time.Millisecond {
		r.shown = time.Now()
		r.Progress(&r.Report)
	}
}

func (r *run) problem(name string, cause error) {
	const listed = 1000
	r.Damaged++
	if len(r.Problems) < listed {
		r.Problems = append(r.Problems, Problem{name, cause.Error()})
	}
}

func (r *run) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}

// What is counted for a note.
const (
	leftPrivate = "Conversations left out because they are marked as not to be remembered"
	leftExpired = "Saved memories left out because they have expired"
)

func (r *run) noteLeft() {
	for _, why := range []string{leftPrivate, leftExpired} {
		if r.left[why] > 0 {
			r.note("%s: %d.", why, r.left[why])
		}
	}
	name := func(what string, names []string) {
		if n := len(names); n > 3 {
			r.note("%s: %d (%s, …).", what, n, strings.Join(names[:3], ", "))
		} else if n > 0 {
			r.note("%s: %d (%s).", what, n, strings.Join(names, ", "))
		}
	}
	name("Documents that replaced an earlier one of their name", r.replaced)
	name("Files passed over, such as images and an export's side files", r.passed)
}

// count adds a commit to the report.
func (r *run) count(scope memory.Scope, stored map[memory.Kind]int, skipped int) {
	r.Skipped += skipped
	for kind, n := range stored {
		if n > 0 {
			r.Stored[kind] += n
		}
	}
	if !slices.Contains(r.Scopes, scope) {
		r.Scopes = append(r.Scopes, scope)
	}
	if !scope.Shared() && scope.User != r.Scope.User && !slices.Contains(r.Users, scope.User) {
		r.Users = append(r.Users, scope.User)
	}
}

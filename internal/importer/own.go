package importer

import (
	"cmp"
	"errors"
	"io"

	"hamr/internal/archive"
	"hamr/internal/document"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

var (
	own       = &format{name: "hamr", read: readOwn, apart: true}
	documents = &format{name: "documents", read: readDocument}
)

func readOwn(r *reading, content io.Reader) error {
	target := archive.Target{Scope: r.Scope, UserNamed: r.UserNamed, SpaceNamed: r.SpaceNamed, Allow: r.Allow, NoLinks: r.NoLinks}
	err := archive.Restore(r.ctx, r.engine, target, lang.Decoding(content), func(step archive.Step) {
		if step.Problem != "" {
			r.problem(r.file.name, errors.New(step.Problem))
		} else {
			r.taken += len(step.Stored) + step.Skipped
			r.count(step.Scope, step.Stored, step.Skipped)
		}
		r.show()
	})
	if err != nil && !errors.Is(err, archive.ErrCutOff) { // it may be the store's
		r.failure = cmp.Or(r.failure, error(&Refusal{r.file.name, err}))
	}
	return err
}

func readDocument(r *reading, content io.Reader) error {
	d, err := document.Read(r.ctx, r.file.path, content)
	if err != nil {
		return err
	}
	bytes := 0
	for _, section := range d.Sections {
		bytes += len(section.Text)
	}
	if !r.allowed(r.Scope, bytes) {
		return nil
	}
	result, err := r.engine.PutDocument(r.ctx, r.Scope, r.file.path, d, r.undated())
	if r.failure = cmp.Or(r.failure, err); err != nil {
		return nil
	}
	r.taken++
	r.Documents++
	if result.Unchanged {
		r.count(r.Scope, nil, result.Sections)
	} else {
		r.count(r.Scope, map[memory.Kind]int{memory.Document: result.Sections}, 0)
	}
	if result.Replaced {
		r.replaced = append(r.replaced, r.file.path)
	}
	return nil
}

// nameDocuments keeps documents of one run from replacing each other.
func nameDocuments(files []*file) {
	named := map[string]int{}
	for _, f := range files {
		named[f.path]++
	}
	for _, f := range files {
		if named[f.path] > 1 {
			f.path = f.name
		}
	}
}

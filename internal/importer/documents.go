package importer

import (
	"cmp"
	"io"

	"hamr/internal/document"
	"hamr/internal/memory"
)

var documents = &format{name: "documents", read: readDocument}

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
	r.failure = cmp.Or(r.failure, err)
	if err != nil {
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

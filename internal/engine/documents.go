package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"hamr/internal/document"
	"hamr/internal/index"
	"hamr/internal/memory"
)

// DocumentResult says what became of an imported document.
type DocumentResult = memory.DocumentResult

// PutDocument stores a document in place of any that has its name. It needs no
// index, and leaves scrubbing to the background, so that a large folder is quick.
func (e *Engine) PutDocument(ctx context.Context, scope memory.Scope, name string, d document.Document, at time.Time) (DocumentResult, error) {
	sections := e.sectionsOf(d, at)
	if len(sections) == 0 {
		return DocumentResult{}, document.ErrEmpty
	}
	w, err := e.writerIn(ctx, scope)
	if err == nil && !w.moderates {
		err = e.mayReplace(ctx, scope, w, name)
	}
	if err != nil {
		return DocumentResult{}, err
	}
	for i := range sections {
		w.sign(&sections[i])
	}
	result, err := e.store.PutDocument(ctx, scope, memory.DocumentPrefix+name, sections)
	if result.Replaced {
		e.eraseOpenBlocks(scope)
	}
	if !result.Unchanged {
		e.wakeEmbedding()
	}
	return result, err
}

// mayReplace gives ErrForbidden if another member has put a document of this name into a shared space.
func (e *Engine) mayReplace(ctx context.Context, scope memory.Scope, w writer, name string) error {
	ix, err := e.index(ctx, scope)
	if err == nil && slices.ContainsFunc(messagesOf(ix, memory.DocumentPrefix+name), func(section *index.Entry) bool { return w.owns(section) != nil }) {
		return fmt.Errorf("%w: another member's document in %s is called %q; give yours another name", memory.ErrForbidden, w.space, name)
	}
	return err
}

// sectionsOf returns a document as it is stored. The sections' times are a
// microsecond apart, and keep their order where their ids no longer do.
func (e *Engine) sectionsOf(d document.Document, at time.Time) (sections []memory.Memory) {
	if at.IsZero() {
		at = e.Now()
	}
	title := e.redact(d.Title)
	for _, s := range d.Sections {
		name := e.redact(strings.Join(slices.Concat([]string{title}, s.Headings), memory.HeadingJoint))
		s.Text = e.redact(s.Text)
		for _, part := range s.Split() {
			sections = append(sections, memory.Memory{
				Kind: memory.Document, Text: part.Text, Name: name, Time: at.Add(time.Duration(len(sections)) * time.Microsecond),
				Status: memory.Current, Importance: memory.DefaultImportance, Facets: memory.Facets{Title: title}, Digest: e.sectionDigest(name, part.Text),
			})
		}
	}
	return sections
}

func (e *Engine) sectionDigest(name, text string) memory.Digest {
	return e.digest(memory.Role(memory.Document), name+"\x00"+text)
}

package memory

import (
	"context"
	"strings"
)

// DocumentHeading opens the part of a block that quotes documents.
const DocumentHeading = "Passages from documents that may help:"

// DocumentPrefix and a document's name are the key of the conversation that its sections share.
const DocumentPrefix = "document:"

// HeadingJoint parts the title and the headings in a section's Name.
const HeadingJoint = " › "

// Headings returns those that a section stands under, as one text.
func (m *Memory) Headings() string {
	return strings.TrimPrefix(strings.TrimPrefix(m.Name, m.Title), HeadingJoint)
}

// Documents is the part of a Store that keeps documents.
type Documents interface {
	// PutDocument makes these the sections of the conversation with this key. While
	// any of the document is stored, a section with the Digest of a forgotten one is left out.
	// Stored ones with the same Name and Text keep their ids, marks and vectors. The
	// others are erased, as by a Revision, and a Scrubbing job is queued.
	PutDocument(ctx context.Context, scope Scope, key string, sections []Memory) (DocumentResult, error)

	// PruneDocuments erases the names of documents that have no section left, in the scopes that wait to be scrubbed.
	PruneDocuments(ctx context.Context) error
}

// DocumentResult says what became of an imported document.
type DocumentResult struct {
	Sections  int  // that it has now
	Unchanged bool // it was there already
	Replaced  bool // another version was
}

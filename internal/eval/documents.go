package eval

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hamr/internal/document"
	"hamr/internal/memory"
)

// Document is a file that a history has imported.
type Document struct {
	Name              string  `json:"name"`
	Content           *string `json:"content"` // if absent, Name is a path from the case file's folder
	document.Document `json:"-"`
}

func (d *Document) read(folder string) (err error) {
	if d.Name == "" {
		return errors.New(`it needs a "name"`)
	}
	if d.Content == nil {
		file, err := os.ReadFile(filepath.Join(folder, d.Name))
		if err != nil {
			return err
		}
		d.Content = new(string(file))
	}
	d.Document, err = document.Read(context.Background(), d.Name, strings.NewReader(*d.Content))
	return err
}

// idOf returns a section's name as evidence: its document's, a # and its own heading.
func (d *Document) idOf(s document.Section) string {
	return sectionID(d.Name, strings.Join(s.Headings, memory.HeadingJoint))
}

func sectionID(name, headings string) string {
	path := strings.Split(headings, memory.HeadingJoint)
	return name + "#" + path[len(path)-1]
}

// idOf returns a stored memory's name as evidence.
func idOf(m *memory.Memory) string {
	if m.Kind != memory.Document {
		return m.Key
	}
	return sectionID(strings.TrimPrefix(m.Conversation.Key, memory.DocumentPrefix), m.Headings())
}

func (h *History) isSection(id string) bool {
	return slices.ContainsFunc(h.Documents, func(d Document) bool { return strings.HasPrefix(id, d.Name+"#") })
}

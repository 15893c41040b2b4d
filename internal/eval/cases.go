// Package eval measures recall on a file of cases, with no language model. [Read] checks
// the file (cases.go, documents.go); [Run] stores each history and asks its questions through
// the engine, as the product does (run.go); a [Report] says how much of the evidence came back.
package eval

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// History is one line of a case file: one user's whole memory, and questions about it.
type History struct {
	ID            string `json:"id"`
	Conversations []struct {
		ID       string    `json:"id"`
		Messages []Message `json:"messages"`
	} `json:"conversations"`
	Documents []Document `json:"documents"`
	Questions []Question `json:"questions"`
}

// Message is as POST /hamr/v1/conversations takes it.
type Message struct {
	ID      string      `json:"id"`
	Role    memory.Role `json:"role"`
	Name    string      `json:"name"`
	Content *string     `json:"content"`
	Time    time.Time   `json:"time"`
}

// Question is a message to recall for. Recall sees only its text and its time.
type Question struct {
	Text     string    `json:"text"`
	Time     time.Time `json:"time"`
	Category string    `json:"category"`
	Evidence []string  `json:"evidence"` // ids of messages and sections; none if there should be no block
	Answer   literal   `json:"answer"`
}

// literal is a string, or a number as it is written.
type literal string

func (l *literal) UnmarshalJSON(data []byte) error {
	if n := json.Number(""); data[0] != '"' && json.Unmarshal(data, &n) == nil {
		*l = literal(n)
		return nil
	}
	return json.Unmarshal(data, (*string)(l))
}

// Read returns the histories of a file of JSON Lines, which may be gzipped.
// It checks them all, so that a long run does not end at a late mistake.
func Read(path string) (histories []History, err error) {
	data, err := readText(path)
	if err != nil {
		return nil, err
	}
	n := 0
	for line := range bytes.Lines(data) {
		n++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		h, err := parse(line, filepath.Dir(path))
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, n, err)
		}
		histories = append(histories, h)
	}
	if len(histories) == 0 {
		return nil, fmt.Errorf("%s holds no cases", path)
	}
	return histories, nil
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	buffered := bufio.NewReader(f)
	var in io.Reader = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		in, err = gzip.NewReader(in)
	}
	var data []byte
	if err == nil {
		data, err = io.ReadAll(in)
	}
	if err == nil {
		data, err = lang.Decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

func parse(line []byte, folder string) (h History, err error) {
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	var badTime *time.ParseError
	switch err := json.Unmarshal(line, &h); {
	case errors.As(err, &syntax):
		return h, fmt.Errorf("not JSON at byte %d: %w; each history is one object, on one line", syntax.Offset, err)
	case errors.As(err, &mismatch) && mismatch.Field == "":
		return h, fmt.Errorf("want an object for each history, not %s", mismatch.Value)
	case errors.As(err, &mismatch) && mismatch.Type.Kind() == reflect.Slice:
		return h, fmt.Errorf("%s must be a list", mismatch.Field)
	case errors.As(err, &mismatch):
		return h, fmt.Errorf("%s cannot be %s", mismatch.Field, mismatch.Value)
	case errors.As(err, &badTime):
		return h, fmt.Errorf("the time %q is not RFC 3339, as 2026-05-08T13:56:00Z is", badTime.Value)
	case err != nil:
		return h, err
	}
	for i := range h.Documents {
		if err := h.Documents[i].read(folder); err != nil {
			return h, fmt.Errorf("document %d: %w", i+1, err)
		}
	}
	return h, h.check()
}

func (h *History) check() error {
	if len(h.Conversations)+len(h.Documents) == 0 || len(h.Questions) == 0 {
		return errors.New(`a history needs "conversations" and "questions"`)
	}
	uses := map[string]int{}
	for _, d := range h.Documents {
		for _, s := range d.Sections {
			uses[d.idOf(s)] = 1
		}
	}
	for i, c := range h.Conversations {
		if c.ID == "" || c.Messages == nil {
			return fmt.Errorf(`conversation %d needs "id" and "messages"`, i+1)
		}
		for j, m := range c.Messages {
			switch {
			case m.Content == nil:
				return fmt.Errorf(`message %d of conversation %q needs "content"`, j+1, c.ID)
			case len(*m.Content) > memory.MaxMessageBytes:
				return fmt.Errorf("message %d of conversation %q is larger than %d MiB", j+1, c.ID, memory.MaxMessageBytes>>20)
			case m.Role.Remembered():
				uses[m.ID]++
			case m.Role != "system" && m.Role != "developer" && m.Role != "tool":
				return fmt.Errorf("message %d of conversation %q has the role %q; want user or assistant", j+1, c.ID, m.Role)
			}
		}
	}
	for i, q := range h.Questions {
		if strings.TrimSpace(q.Text) == "" || q.Evidence == nil {
			return fmt.Errorf(`question %d needs "text" and "evidence", which is [] if nothing should be recalled`, i+1)
		}
		for _, id := range q.Evidence {
			if id == "" || uses[id] == 0 {
				return fmt.Errorf("question %d has the evidence %q, but no message of the user or the assistant has that id, nor any section of a document", i+1, id)
			}
			if uses[id] > 1 {
				return fmt.Errorf("question %d has the evidence %q, but %d messages have that id", i+1, id, uses[id])
			}
		}
	}
	return nil
}

// threads returns the history as the engine takes it.
func (h *History) threads(now time.Time) (threads []memory.Thread) {
	for _, c := range h.Conversations {
		thread := memory.Thread{Conversation: memory.Conversation{Key: c.ID}}
		for _, given := range c.Messages {
			if m := memory.NewMessage(given.Role, *given.Content, given.Time); m.Role.Remembered() {
				m.Key, m.Name = given.ID, given.Name
				if m.Time.IsZero() {
					m.Time = now
				}
				thread.Messages = append(thread.Messages, m)
			}
		}
		threads = append(threads, thread)
	}
	return threads
}

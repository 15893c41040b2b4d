package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// maxRecordBytes bounds a conversation, which is held whole.
const maxRecordBytes = 64 << 20

var (
	errBroken    = errors.New("its JSON is broken")
	errCutOff    = errors.New("the file is cut off")
	errNotObject = errors.New("it is not a JSON object")
	errNotUTF8   = errors.New("it is not UTF-8")
	errDeep      = fmt.Errorf("it is nested more than %d levels deep", memory.MaxNesting)
	errLong      = fmt.Errorf("it is larger than %d MiB", maxRecordBytes>>20)
)

// record is a JSON object of a file, or the start of a damaged one.
type record struct {
	gjson.Result
	line   int
	damage error
	// stray is set after damage, and after the file's list: it may be only a part of something else.
	stray bool
}

// splitter cuts a file into its objects, be they a list, a list in an object, lines or
// just one. No decoder can go on after a syntax error. This one then tries each later
// brace, and so finds the next conversation even if a quote or a bracket was lost.
type splitter struct {
	from   io.Reader
	err    error // that ended it
	buffer []byte
	at     int // in buffer; what lies before it is done with
	line   int // that at is in
	stray  bool
}

func newSplitter(content io.Reader) *splitter {
	return &splitter{from: lang.Decoding(content), line: 1}
}

// fill reads on, and reports whether there was more.
func (s *splitter) fill() bool {
	const chunk = 256 << 10
	if s.err != nil {
		return false
	}
	if s.at > 0 {
		s.buffer, s.at = s.buffer[:copy(s.buffer, s.buffer[s.at:])], 0
	}
	s.buffer = slices.Grow(s.buffer, chunk)
	had := len(s.buffer)
	for end := had + chunk; len(s.buffer) < end && s.err == nil; {
		var n int
		n, s.err = s.from.Read(s.buffer[len(s.buffer):end])
		s.buffer = s.buffer[:len(s.buffer)+n]
	}
	return len(s.buffer) > had
}

func (s *splitter) skip(n int) {
	s.line += bytes.Count(s.buffer[s.at:s.at+n], []byte{'\n'})
	s.at += n
}

// failure returns the error that ended the reading, unless that was the end of the file.
func (s *splitter) failure() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// wrappers are the keys under which exports have their lists.
var wrappers = []string{"conversations", "results", "memories", "chats", "entities", "data"}

func (s *splitter) records() iter.Seq[record] {
	return func(yield func(record) bool) {
		s.fill()
		if head := string(s.buffer); strings.HasPrefix(strings.TrimSpace(head), "{") && formatOf(gjson.Parse(head)) == nil {
			for _, key := range wrappers {
				if list := gjson.Get(head, key); list.IsArray() && list.Index > 0 {
					s.skip(list.Index)
					break
				}
			}
		}
		inList, last := false, byte(0)
		for s.at < len(s.buffer) || s.fill() {
			rec := record{line: s.line, stray: s.stray}
			c, inner := s.buffer[s.at], last == ':' // a field of something damaged
			if c > ' ' {
				last = c
			}
			switch {
			case c == '{':
				rec.Result, rec.damage = s.object()
				s.stray = s.stray || rec.damage != nil
				if !inner && !yield(rec) {
					return
				}
				continue
			case s.stray || c == ',' || c <= ' ':
			case c == '[':
				inList = true
			case c == ']':
				inList, s.stray = false, true
			default:
				s.stray, rec.damage = true, errNotObject
				if !yield(rec) {
					return
				}
			}
			s.skip(1)
		}
		if inList && !s.stray && s.failure() == nil {
			yield(record{line: s.line, damage: errCutOff})
		}
	}
}

// object takes the object that starts here. Of a broken one it takes only the brace.
func (s *splitter) object() (gjson.Result, error) {
	var shape shape
	var head string
	length, err := 0, error(nil)
	for done := false; !done && err == nil; {
		if s.at+length == len(s.buffer) && !s.fill() {
			err = errCutOff
			break
		}
		var n int
		n, done, err = shape.follow(s.buffer[s.at+length:])
		length += n
		if length > maxRecordBytes || head != "" {
			if head == "" {
				head = string(s.buffer[s.at:][:headBytes])
			}
			s.skip(length)
			length = 0
		}
	}
	if head != "" {
		return gjson.Parse(head), errLong
	}
	data := s.buffer[s.at:][:length]
	switch {
	case err != nil:
	case !gjson.ValidBytes(data):
		err = errBroken
	case !utf8.Valid(data):
		err = errNotUTF8
	default:
		s.skip(length)
		if length > maxRecordBytes/8 { // so much room is seldom needed again
			s.buffer, s.at = slices.Clone(s.buffer[s.at:]), 0
		}
		return gjson.ParseBytes(data), nil
	}
	s.skip(1)
	return gjson.Parse(strings.ToValidUTF8(string(data[:min(length, headBytes)]), "\ufffd")), err
}

// shape finds where an object ends, and soon notices if it never will.
type shape struct {
	open            []byte // brackets
	last            byte   // outside strings, and no space
	quoted, escaped bool
}

// follow goes through the next bytes of the object, and returns how many belong to it.
func (s *shape) follow(data []byte) (n int, done bool, err error) {
	for i, c := range data {
		switch {
		case s.quoted && c == '\n':
			return i, false, errBroken
		case s.escaped:
			s.escaped = false
		case s.quoted:
			s.quoted, s.escaped = c != '"', c == '\\'
		case c <= ' ':
		case s.last == '"' && strings.IndexByte(":,]}", c) < 0:
			return i, false, errBroken
		case c == '{' || c == '[':
			if len(s.open) > 0 && s.open[len(s.open)-1] == '{' && s.last != ':' {
				return i, false, errBroken
			}
			s.open, s.last = append(s.open, c), c
			if len(s.open) > memory.MaxNesting {
				return i, false, errDeep
			}
		case c == '}' || c == ']':
			if s.open[len(s.open)-1]+2 != c { // in ASCII, each closing bracket is two after its opening one
				return i, false, errBroken
			}
			s.open, s.last = s.open[:len(s.open)-1], c
			if len(s.open) == 0 {
				return i + 1, true, nil
			}
		default:
			s.last, s.quoted = c, c == '"'
		}
	}
	return len(data), false, nil
}

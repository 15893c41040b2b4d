package importer

import (
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"hamr/internal/lang"
)

// format is a kind of file.
type format struct {
	name  string
	read  func(*reading, io.Reader) error // nil for one of JSON objects
	apart bool                            // read reads on a goroutine of its own, and shows its own progress

	// These are for formats of JSON objects.
	has   func(gjson.Result) bool            // reports whether an object, or the start of one, is of this format
	take  func(*reading, gjson.Result) error // an error skips the object
	owned bool                               // objects may have a user_id
}

// objectFormats are those of JSON objects, in the order in which they are tried.
var objectFormats = []*format{
	{name: "ChatGPT", has: isChatGPT, take: takeChatGPT},
	{name: "Claude", has: isClaude, take: takeClaude},
	{name: "Open WebUI", has: isWebUI, take: takeWebUI, owned: true},
	{name: "llama.cpp", has: isLlama, take: takeLlama},
	{name: "SillyTavern", has: isTavern, take: takeTavern},
	{name: "mem0", has: isMem0, take: takeMem0, owned: true},
	{name: "MCP memory server", has: isGraph, take: takeGraph},
}

func formatOf(object gjson.Result) *format {
	for _, f := range objectFormats {
		if f.has(object) {
			return f
		}
	}
	return nil
}

// reading is the import of one file.
type reading struct {
	*run
	file  *file
	seen  map[[2]string]bool // the latest facts, by owner and text
	types map[string]string  // of the entities so far, by name

	// A conversation that is spread over lines is open until the next begins.
	header gjson.Result
	lines  []gjson.Result
	bytes  int
	finish func(*reading) error
}

func readObjects(r *reading, content io.Reader) error {
	s, format := newSplitter(content), r.file.format
	for rec := range s.records() {
		if r.stopped() != nil {
			break
		}
		err := rec.damage
		switch ours := format.has(rec.Result); {
		case !ours && (rec.stray || rec.Get("type").Str == "_aim"): // a marker that a fork of the MCP server writes
			continue
		case err != nil:
		case !ours:
			err = fmt.Errorf("it lacks what an export of %s has", format.name)
		default:
			s.stray, err = false, format.take(r, rec.Result)
		}
		if err != nil {
			r.problem(fmt.Sprintf("%s, line %d%s", r.file.name, rec.line, label(rec.Result)), err)
		}
		if r.full() { // before another large one is read
			r.flush()
		}
	}
	r.close()
	return s.failure()
}

// begin opens a conversation that is spread over lines.
func (r *reading) begin(header gjson.Result, finish func(*reading) error) {
	r.close()
	r.header, r.finish = header, finish
}

func (r *reading) add(line gjson.Result) {
	r.bytes += len(line.Raw)
	if r.bytes <= maxRecordBytes {
		r.lines = append(r.lines, line)
	}
}

// close finishes the conversation that is open, if one is.
func (r *reading) close() {
	if r.finish == nil {
		return
	}
	err := errLong
	if r.bytes <= maxRecordBytes {
		err = r.finish(r)
	}
	if err != nil {
		r.problem(r.file.name+label(r.header), err)
	}
	r.lines, r.bytes, r.finish = nil, 0, nil
}

// label names an object by its title and its id, as far as it has them.
func label(object gjson.Result) (name string) {
	if title := first(object, "title", "name", "chat.title", "conv.name").Str; title != "" {
		name = fmt.Sprintf(", %q", lang.Clip(title, 80))
	}
	if id := text(first(object, "conversation_id", "id", "uuid", "conv.id")); id != "" {
		name += " (" + lang.Clip(id, 80) + ")"
	}
	return name
}

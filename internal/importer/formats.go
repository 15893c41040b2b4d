package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hamr/internal/lang"
)

// format is a kind of file.
type format struct {
	name  string
	read  func(*reading, io.Reader) error
	apart bool // read reads on a goroutine of its own, and shows its own progress

	// These are for formats of JSON objects.
	has   func(gjson.Result) bool            // reports whether an object, or the start of one, is of this format
	take  func(*reading, gjson.Result) error // an error skips the object
	owned bool                               // objects may have a user_id
}

var objectFormats []*format

func init() {
	objectFormats = []*format{
		{name: "ChatGPT", has: isChatGPT, take: takeChatGPT},
		{name: "Claude", has: isClaude, take: takeClaude},
		{name: "Open WebUI", has: isWebUI, take: takeWebUI, owned: true},
		{name: "llama.cpp", has: isLlama, take: takeLlama},
		{name: "SillyTavern", has: isTavern, take: takeTavern},
		{name: "mem0", has: isMem0, take: takeMem0, owned: true},
		{name: "MCP memory server", has: isGraph, take: takeGraph},
	}
	for _, f := range objectFormats {
		f.read = readObjects
	}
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
	if r.bytes += len(line.Raw); r.bytes <= maxRecordBytes {
		r.lines = append(r.lines, line)
	}
}

func (r *reading) close() {
	err := errLong
	if r.finish == nil {
		return
	} else if r.bytes <= maxRecordBytes {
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

// first returns the first of some fields that is neither missing, null nor empty.
func first(object gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if v := object.Get(path); v.Type != gjson.Null && v.Raw != `""` {
			return v
		}
	}
	return gjson.Result{}
}

// has reports whether an object has all of some fields.
func has(object gjson.Result, paths ...string) bool {
	for _, path := range paths {
		if !object.Get(path).Exists() {
			return false
		}
	}
	return true
}

// text returns a string, or a number as it is written.
func text(v gjson.Result) string {
	if v.Type == gjson.Number {
		return v.Raw
	}
	return v.Str
}

// The kinds of value that want checks for.
const anObject, aList, aText = "an object", "a list", "a text"

// want fails if a value is there, and of another kind.
func want(v gjson.Result, name, kind string) error {
	if v.Type == gjson.Null || kind == anObject && v.IsObject() || kind == aList && v.IsArray() || kind == aText && v.Type == gjson.String {
		return nil
	}
	return fmt.Errorf("%s is not %s", name, kind)
}

// need is want for a value that must be there.
func need(v gjson.Result, name, kind string) error {
	if v.Type == gjson.Null || v.Raw == `""` {
		return errors.New(name + " is missing")
	}
	return want(v, name, kind)
}

// paragraphs joins the texts that some items of a list have.
func paragraphs(list gjson.Result, textOf func(item gjson.Result) string) string {
	var parts []string
	for _, item := range list.Array() {
		if part := textOf(item); strings.TrimSpace(part) != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "\n\n")
}

var (
	// SillyTavern has written 2024-6-5 @14h 56m 50s 682ms, with and without the spaces and the milliseconds.
	tavernTime  = regexp.MustCompile(`^(\d+-\d+-\d+) ?@(\d+)h ?(\d+)m ?(\d+)s.*`)
	timeLayouts = []string{
		"2006-01-02T15:04:05Z07:00", "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-1-2 15:4:5",
		time.DateOnly, "January 2, 2006 3:04PM", "January 2, 2006 3:04 PM",
	}
)

// time reads a date, in the owner's zone if it names none, or a count of seconds, milliseconds
// or less since 1970. It returns the zero time for anything else.
func (r *reading) time(v gjson.Result) time.Time {
	written := strings.TrimSpace(text(v))
	if n, err := strconv.ParseFloat(written, 64); err == nil || written == "" {
		return sinceEpoch(n)
	}
	written = strings.ToUpper(tavernTime.ReplaceAllString(written, "$1 $2:$3:$4"))
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, written, r.engine.Now().Location()); err == nil && t.Unix() > 0 && t.Year() <= 9998 {
			return t
		}
	}
	r.note("Some times in %s could not be read. A neighbour's or the file's stands in for each.", r.file.name)
	return time.Time{}
}

func sinceEpoch(n float64) time.Time {
	const year5138 = 1e11
	for _, micros := range []float64{1e6, 1e3, 1, 1e-3} {
		if n >= 1 && n*micros < year5138*1e6 {
			return time.UnixMicro(int64(math.Round(n * micros)))
		}
	}
	return time.Time{}
}

// node is a message in a tree of edits and regenerations.
type node struct {
	id, parent string
	children   gjson.Result // their ids
	at         time.Time
	message    gjson.Result
}

// branch returns the nodes from the root to the current one, or else to the newest leaf.
func branch(nodes []node, current string) (path []node) {
	byID, parents, inner := map[string]node{}, map[string]string{}, map[string]bool{}
	for _, n := range nodes { // the children tell the parent of a node that is lost
		for _, child := range n.children.Array() {
			parents[text(child)] = n.id
		}
	}
	for _, n := range nodes {
		byID[n.id], parents[n.id] = n, cmp.Or(n.parent, parents[n.id])
		inner[parents[n.id]] = true
	}
	if _, known := byID[current]; !known && len(nodes) > 0 {
		newest := nodes[0]
		for _, n := range nodes {
			if inner[newest.id] && !inner[n.id] || inner[newest.id] == inner[n.id] && !n.at.Before(newest.at) {
				newest = n
			}
		}
		current = newest.id
	}
	for seen := map[string]bool{"": true}; !seen[current]; current = parents[current] {
		n, known := byID[current]
		if seen[current] = true; known {
			path = append(path, n)
		}
	}
	slices.Reverse(path)
	return path
}

package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hamr/internal/archive"
	"hamr/internal/document"
	"hamr/internal/lang"
)

// file is something that can be read again and again: on disk, or in an archive.
type file struct {
	name     string // as the owner would know it
	path     string // within its folder or archive; it names a document
	size     int64
	modified time.Time
	open     func() (io.ReadCloser, error)
	depth    int // how many archives it is in

	format *format
	err    error // why it has none
}

// errNoContent marks a file that belongs to an export, and has nothing to import.
var errNoContent = errors.New("nothing to import")

func unknown() error {
	return fmt.Errorf("%w; it imports %s, as files, folders or zips (a backup is for \"hamr restore\")", ErrUnknown, importable)
}

// survey returns the files of an input that can be imported.
func (r *run) survey(input Input) ([]*file, error) {
	files, err := r.list(input)
	if err != nil {
		if pathError, is := errors.AsType[*fs.PathError](err); is && pathError.Path == input.Name {
			err = pathError.Err // the refusal has the name
		}
		return nil, err
	}
	var sound, others []*file
	exports := map[string]bool{} // their folders
	for _, f := range files {
		if f.format != nil && f.format != documents && f.format != own || shard.MatchString(f.path) {
			exports[path.Dir(f.name)] = true
		}
	}
	for _, f := range files {
		if f.format == nil || f.format == documents && isSideFile(f.name, exports) {
			others = append(others, f)
		} else {
			sound = append(sound, f)
		}
	}
	if len(sound) == 0 {
		if len(others) == 1 && others[0].name == filepath.ToSlash(input.Name) {
			return nil, others[0].err
		}
		if i := slices.IndexFunc(others, func(f *file) bool { return f.err != nil && !errors.Is(f.err, ErrUnknown) }); i >= 0 {
			return nil, fmt.Errorf("%s: %w", others[i].path, others[i].err)
		}
		return nil, unknown()
	}
	for _, f := range others {
		switch foreign := errors.Is(f.err, ErrUnknown); {
		case foreign && shard.MatchString(f.path):
			r.problem(f.name, errors.New("no conversation can be found in it"))
		case f.err == nil || foreign || errors.Is(f.err, errNoContent):
			r.passed = append(r.passed, f.path)
		default:
			r.problem(f.name, f.err)
		}
	}
	return sound, nil
}

// shard matches the files whose loss must not go unmentioned.
var shard = regexp.MustCompile(`(^|/)conversations(-\d+)?\.json$`)

// sideFile matches what exports hold beside their conversations: a viewer, attachments and generated files.
var sideFile = regexp.MustCompile(`(?i)^(chat\.html|(readme|licen[cs]e)(\.\w+)?|file[-_].*|(user-[\w-]+|dalle-generations|textdocs|artifacts|[0-9a-f-]{36})/.*)$`)

func isSideFile(name string, exports map[string]bool) bool {
	for dir := name; dir != path.Dir(dir); {
		dir = path.Dir(dir)
		if exports[dir] && sideFile.MatchString(strings.TrimPrefix(name, dir+"/")) {
			return true
		}
	}
	return false
}

// list returns all files of an input, those in archives too.
func (r *run) list(input Input) ([]*file, error) {
	top := &file{name: filepath.ToSlash(input.Name), path: filepath.Base(input.Name)}
	if input.Stream != nil {
		return r.listStream(top, input)
	}
	info, err := os.Stat(input.Name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return r.listFolder(input.Name)
	case info.Mode().IsRegular():
		return r.expand(onDisk(top, input.Name, info), nil)
	}
	pipe, err := os.Open(input.Name)
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, pipe)
	return r.listStream(top, Input{Stream: pipe, As: input.As, Live: true})
}

func onDisk(f *file, path string, info fs.FileInfo) *file {
	f.size, f.modified, f.open = info.Size(), info.ModTime(), func() (io.ReadCloser, error) { return os.Open(path) }
	return f
}

// clutter matches what systems and tools leave in folders.
var clutter = regexp.MustCompile(`(^|/)(\.[^./][^/]*|__MACOSX|node_modules|__pycache__|Thumbs\.db|desktop\.ini)(/|$)`)

func (r *run) listFolder(dir string) (files []*file, err error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if clutter.MatchString(name) && entry.IsDir() {
			return fs.SkipDir
		}
		// With its folder's name, one README.md does not replace another.
		f := &file{name: path.Join(filepath.ToSlash(dir), name), path: path.Join(filepath.Base(absolute), name)}
		info, failed := os.Stat(filepath.Join(dir, name))
		f.err = cmp.Or(err, failed)
		switch {
		case clutter.MatchString(name):
		case f.err != nil:
			files = append(files, f)
		case info.Mode().IsRegular():
			found, err := r.expand(onDisk(f, filepath.Join(dir, name), info), nil)
			files = append(files, found...)
			if err != nil {
				f.err, files = err, append(files, f)
			}
		}
		return r.stopped()
	})
	return files, err
}

const headBytes = 8 << 10

// listStream leaves a live stream of hamr's own format as it is, and spools anything else.
func (r *run) listStream(f *file, input Input) ([]*file, error) {
	f.path = input.As
	if input.Live {
		input.Stream = r.interruptible(input.Stream)
	}
	stream := bufio.NewReaderSize(input.Stream, headBytes)
	if input.Live && streamsOwn(stream) {
		f.format, f.open = own, func() (io.ReadCloser, error) { return io.NopCloser(stream), nil }
		return []*file{f}, nil
	}
	spooled, err := r.spool(stream)
	if err != nil {
		return nil, err
	}
	f.size, f.open = spooled.Size(), opener(spooled)
	return r.expand(f, nil)
}

// streamsOwn peeks at a stream, and answers as soon as it shows hamr's format.
func streamsOwn(stream *bufio.Reader) bool {
	var head []byte
	for ; !archive.Is(decoded(head)); head, _ = stream.Peek(stream.Buffered()) {
		if _, err := stream.Peek(len(head) + 1); err != nil {
			return false
		}
	}
	return true
}

func decoded(head []byte) []byte {
	text, _ := io.ReadAll(lang.Decoding(bytes.NewReader(head)))
	return text
}

// looksJSON does not match a Markdown link, or a template's braces.
var looksJSON = regexp.MustCompile(`^[\s\[]*\{\s*["}]|^\s*\[\s*(("[^"]*"|[-\d.]+|null|true|false)\s*,|\]\s*$)`)

// identify finds the format of a file that is no archive.
func (r *run) identify(f *file, head []byte) (*format, error) {
	text := decoded(head)
	switch {
	case len(bytes.TrimSpace(text)) == 0 && f.size <= headBytes:
		return nil, fmt.Errorf("%w: the file is empty", errNoContent)
	case string(bytes.TrimSpace(text)) == "[]":
		return nil, fmt.Errorf("%w: the file's list is empty", errNoContent)
	case isPickle(head):
		return ollamaProxy, nil
	case archive.Is(text):
		return own, nil
	case bytes.Contains(text, []byte("<title>ChatGPT Data Export")):
		return nil, fmt.Errorf("%w: it only shows an export of ChatGPT; import the zip, or its conversations.json", errNoContent)
	}
	// A name never makes a format, but it keeps the wreck of an export from passing for a text.
	data := looksJSON.Match(text) || gjson.ValidBytes(text) || slices.Contains([]string{".json", ".jsonl", ".ndjson", ".pkl"}, strings.ToLower(path.Ext(f.path)))
	switch {
	case data:
	case !document.Is(f.path, head):
		return nil, unknown()
	case f.path == "":
		return nil, fmt.Errorf("%w; if this is a document, give it a name, with --name or ?name=", unknown())
	default:
		return documents, nil
	}
	format, err := r.identifyObjects(f)
	if format == nil && err == nil {
		err = cmp.Or(claudeManifest(string(text)), unknown())
	}
	return format, err
}

// identifyObjects takes the format of the first object that has one. If objects have owners, it notes all.
func (r *run) identifyObjects(f *file) (found *format, err error) {
	content, err := f.open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	const tries = 1000
	s, n := newSplitter(&meter{content, func(int) error { return r.stopped() }}), 0
	for rec := range s.records() {
		n++
		if found == nil {
			found = formatOf(rec.Result)
		}
		if found == nil && n == tries || found != nil && !found.owned {
			return found, nil
		}
		if owner := text(rec.Get("user_id")); found != nil && owner != "" && found.has(rec.Result) {
			if r.owners[found] == nil {
				r.owners[found] = map[string]bool{}
			}
			r.owners[found][strings.Clone(owner)] = true
		}
	}
	if found != nil {
		return found, nil // reading it meets any failure again
	}
	return nil, s.failure()
}

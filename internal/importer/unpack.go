package importer

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// An archive may unpack to maxUnpacked, or to maxRatio times its size if that is more.
const (
	maxUnpacked = 2 << 30
	maxRatio    = 100
	maxDepth    = 4        // of archives in archives
	maxSpooled  = 64 << 30 // of a stream
)

// allowance is what an archive, with all those in it, may still unpack to.
type allowance struct{ left, limit int64 }

func (a *allowance) spend(n uint64) error {
	if n > uint64(a.left) {
		return fmt.Errorf("%w: it unpacks to more than the limit of %d MiB; if you trust it, unpack it yourself and import the folder", ErrTooLarge, a.limit>>20)
	}
	a.left -= int64(n)
	return nil
}

// expand returns a file with its format or, if it is an archive, the files in it.
func (r *run) expand(f *file, allowed *allowance) ([]*file, error) {
	content, err := f.open()
	if err != nil {
		return nil, err
	}
	head, err := io.ReadAll(io.LimitReader(content, headBytes))
	content.Close()
	if cmp.Or(r.stopped(), err) != nil {
		return nil, cmp.Or(r.stopped(), err)
	}
	var unpack func(*file, *allowance) ([]*file, error)
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06")):
		unpack = r.unzip
	case bytes.HasPrefix(head, []byte("\x1f\x8b\x08")):
		unpack = r.gunzip
	case len(head) >= 512 && string(head[257:262]) == "ustar":
		unpack = r.untar
	default:
		f.format, f.err = r.identify(f, head)
		return []*file{f}, nil
	}
	if f.depth == maxDepth {
		return nil, fmt.Errorf("%w: archives are nested more than %d deep", ErrTooLarge, maxDepth)
	}
	if allowed == nil {
		limit := cmp.Or(r.unpacked, max(maxUnpacked, maxRatio*f.size))
		allowed = &allowance{limit, limit}
	}
	members, err := unpack(f, allowed)
	var files []*file
	for i := 0; i < len(members) && err == nil; i++ {
		members[i].depth = f.depth + 1
		found, failed := r.expand(members[i], allowed)
		files = append(files, found...)
		if errors.Is(failed, ErrTooLarge) || r.stopped() != nil {
			err = failed
		} else if failed != nil {
			members[i].err, files = failed, append(files, members[i])
		}
	}
	if err != nil {
		return nil, err
	}
	return files, nil
}

// member returns a file of an archive, or nil for clutter. Its name is only ever shown.
func member(in *file, name string) *file {
	name = strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(strings.ToValidUTF8(name, "\ufffd"), `\`, "/")), "/")
	if clutter.MatchString(name) {
		return nil
	}
	return &file{name: in.name + "/" + name, path: name}
}

func (r *run) unzip(f *file, allowed *allowance) (files []*file, err error) {
	content, err := r.randomAccess(f)
	if err != nil {
		return nil, err
	}
	z, err := zip.NewReader(content, f.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("the zip is damaged or cut off; download it again (%w)", err)
	}
	if slices.ContainsFunc(z.File, func(e *zip.File) bool { return e.Name == "[Content_Types].xml" || e.Name == "mimetype" }) {
		return nil, unknown() // an office document or a book
	}
	for _, e := range z.File {
		m := member(f, e.Name)
		if m == nil || !e.Mode().IsRegular() {
			continue
		}
		if e.Flags&1 != 0 {
			return nil, errors.New("the zip has a password; unpack it, and import the folder")
		}
		// The reader counts, and fails at the first byte past this size.
		if err := allowed.spend(e.UncompressedSize64); err != nil {
			return nil, err
		}
		m.size, m.modified, m.open = int64(e.UncompressedSize64), e.Modified, e.Open
		files = append(files, m)
	}
	return files, nil
}

func (r *run) gunzip(f *file, allowed *allowance) ([]*file, error) {
	inner := &file{name: f.name, path: strings.TrimSuffix(f.path, ".gz"), modified: f.modified, open: func() (io.ReadCloser, error) {
		packed, err := f.open()
		if err != nil {
			return nil, err
		}
		content, err := gzip.NewReader(packed)
		if err != nil {
			return nil, errors.Join(err, packed.Close())
		}
		return struct {
			io.Reader
			io.Closer
		}{content, packed}, nil
	}}
	content, err := inner.open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	// Only unpacking tells the size. What lies before any damage can still be read.
	inner.size, err = io.Copy(io.Discard, &meter{content, func(n int) error { return cmp.Or(r.stopped(), allowed.spend(uint64(n))) }})
	if errors.Is(err, ErrTooLarge) {
		return nil, err
	}
	return []*file{inner}, nil
}

func (r *run) untar(f *file, _ *allowance) (files []*file, err error) {
	content, err := r.randomAccess(f)
	if err != nil {
		return nil, err
	}
	for t := tar.NewReader(content); ; {
		h, err := t.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, fmt.Errorf("the archive is damaged or cut off (%w)", err)
		}
		if m := member(f, h.Name); m != nil && h.Typeflag == tar.TypeReg {
			at, _ := content.Seek(0, io.SeekCurrent)
			m.size, m.modified, m.open = h.Size, h.ModTime, opener(io.NewSectionReader(content, at, h.Size))
			files = append(files, m)
		}
	}
}

// randomAccess opens a file for the rest of the run. One that can only be read from its start is spooled.
func (r *run) randomAccess(f *file) (*io.SectionReader, error) {
	content, err := f.open()
	if err != nil {
		return nil, err
	}
	if at, can := content.(io.ReaderAt); can {
		r.closers = append(r.closers, content)
		return io.NewSectionReader(at, 0, f.size), nil
	}
	defer content.Close()
	return r.spool(content)
}

type section struct{ *io.SectionReader }

func (section) Close() error { return nil }

func opener(s *io.SectionReader) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return section{io.NewSectionReader(s, 0, s.Size())}, nil }
}

// spool copies a stream to a private file that the system removes when this process closes it, or dies.
func (r *run) spool(stream io.Reader) (*io.SectionReader, error) {
	name, flags := filepath.Join(os.TempDir(), "hamr-import-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL
	if runtime.GOOS == "windows" {
		flags |= 0x04000000 // FILE_FLAG_DELETE_ON_CLOSE
	}
	f, err := os.OpenFile(name, flags, 0o600)
	if err != nil {
		return nil, fmt.Errorf("make a temporary file: %w; set TMPDIR (on Windows, TMP) to a folder with room for the export", err)
	}
	r.closers = append(r.closers, f)
	os.Remove(name)
	size, err := io.Copy(f, &meter{io.LimitReader(stream, maxSpooled+1), func(int) error { return r.stopped() }})
	if size > maxSpooled {
		err = fmt.Errorf("%w: a stream may have %d GiB", ErrTooLarge, maxSpooled>>30)
	}
	return io.NewSectionReader(f, 0, size), err
}

// interruptible returns a stream whose reads end with the run, even while they wait.
func (r *run) interruptible(stream io.Reader) io.Reader {
	out, in := io.Pipe()
	r.closers = append(r.closers, out)
	stop := context.AfterFunc(r.ctx, func() { in.CloseWithError(r.ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(in, stream)
		in.CloseWithError(err)
	}()
	return out
}

package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"hamr/internal/disk"
)

// A restore goes through these names in the data directory. The rename from the
// first to the second decides it: before, a kill leaves the old store, and
// after, whoever next opens the store finishes the work.
const (
	draftName    = FileName + ".draft" // being verified
	restoredName = ".restored"         // after FileName.TIME: about to take the store's place
	replacedName = ".replaced"         // after FileName.TIME: the store as it was, with its log beside it
)

// useLock is shared by all who have the store open, and is a restore's alone.
func useLock(dir string) string { return filepath.Join(dir, "use.lock") }

// use takes the lock that keeps a restore away until Close.
func (s *Store) use(ctx context.Context) error {
	wait, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	err := s.share(wait, useLock(s.Dir()))
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("a restore is under way; try again when it has ended")
	}
	return err
}

// Absent reports whether dir has no store, not even a damaged one.
func Absent(dir string) bool {
	_, noFile := os.Lstat(filepath.Join(dir, FileName))
	restored, _ := copies(dir, restoredName)
	return errors.Is(noFile, fs.ErrNotExist) && !hasLog(filepath.Join(dir, FileName)) && len(restored) == 0
}

// Restore replaces the store in a data directory, whatever its state. Nobody can open it meanwhile.
type Restore struct {
	Messages int // in what Fill took

	dir  string
	lock disk.Lock
}

// BeginRestore refuses a store that any process has open.
func BeginRestore(dir string) (*Restore, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = makePrivate(dir)
	}
	if err != nil {
		return nil, err
	}
	r := &Restore{dir: dir, lock: disk.NewLock(useLock(dir))}
	free, err := r.lock.TryLock()
	if err == nil && !free {
		err = fmt.Errorf("the store in %s is in use; first stop \"hamr serve\", \"hamr mcp\" and any other command that has it open", dir)
	}
	if err == nil {
		err = r.unused()
	}
	if err == nil {
		err = settle(dir)
	}
	if err != nil {
		return nil, errors.Join(err, r.lock.Close())
	}
	return r, nil
}

// unused looks for programs that know nothing of our lock.
func (r *Restore) unused() error {
	if path := filepath.Join(r.dir, FileName); isOpen(path) {
		return fmt.Errorf("%s is in use by another program; close it first", path)
	}
	return nil
}

// Fill takes the new database from write, and verifies it.
func (r *Restore) Fill(ctx context.Context, write func(io.Writer) error) error {
	draft := filepath.Join(r.dir, draftName)
	err := disk.Create(draft, func(w io.Writer) error {
		disk.Inherit(w.(*os.File), draft)
		return write(w)
	})
	if err != nil {
		return err
	}
	db, err := connect(draft, "immutable=1")
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := check(ctx, db, len(migrations()), thorough); err != nil {
		return damaged(err)
	}
	if err := db.QueryRowContext(ctx, `SELECT count(*) FROM memories WHERE kind = 'message' AND text != ''`).Scan(&r.Messages); err != nil {
		return damaged(err)
	}
	// SQLite reads what is missing of the last page as zeros.
	var size int64
	if err := db.QueryRowContext(ctx, `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`).Scan(&size); err != nil {
		return err
	}
	info, err := os.Stat(draft)
	if err == nil && info.Size() < size {
		err = fmt.Errorf("%w: it is cut off", errDamaged)
	}
	return err
}

// Commit makes what Fill took the store. It returns the path of the old database, if there was one.
func (r *Restore) Commit() (kept string, err error) {
	if err := r.unused(); err != nil {
		return "", err
	}
	stem := filepath.Join(r.dir, FileName+"."+time.Now().UTC().Format("20060102T150405.000Z"))
	if !Absent(r.dir) {
		kept = stem + replacedName
	}
	if err := os.Rename(filepath.Join(r.dir, draftName), stem+restoredName); err != nil {
		return "", err
	}
	return kept, settle(r.dir)
}

// Close drops a database that was not committed, and lets others open the store.
func (r *Restore) Close() error {
	_ = os.Remove(filepath.Join(r.dir, draftName))
	return r.lock.Close()
}

// settle finishes a restore that was decided, and drops the draft of one that was not. Any step may have been done before.
func settle(dir string) error {
	path := filepath.Join(dir, FileName)
	_ = os.Remove(filepath.Join(dir, draftName))
	_ = os.Remove(filepath.Join(dir, draftName+disk.Partial))
	restored, err := copies(dir, restoredName)
	if len(restored) == 0 {
		return err
	}
	kept := strings.TrimSuffix(restored[0], restoredName) + replacedName
	for _, step := range []func() error{
		func() error { return os.Rename(path, kept) },
		func() error { return os.Rename(path+"-wal", kept+"-wal") },
		func() error { return os.Rename(path+"-journal", kept+"-journal") },
		func() error { return os.Remove(path + "-shm") },
		func() error { return os.Rename(restored[0], path) },
	} {
		if err = disk.SyncDir(dir); err == nil {
			err = step()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("put the restored database in place: %w", err)
		}
	}
	return disk.SyncDir(dir)
}

var copyName = regexp.MustCompile(`^` + regexp.QuoteMeta(FileName) + `\.(?:v\d+|\d{8}T[\d.]+Z)(\.\w+)(?:-wal|-shm|-journal)?$`)

// copies returns the paths of our copies of the database in dir that are of these kinds, and of their logs.
func copies(dir string, kinds ...string) (paths []string, err error) {
	files, err := os.ReadDir(dir)
	for _, f := range files {
		if m := copyName.FindStringSubmatch(f.Name()); m != nil && slices.Contains(kinds, m[1]) {
			paths = append(paths, filepath.Join(dir, f.Name()))
		}
	}
	return paths, err
}

package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"hamr/internal/disk"
	"hamr/internal/memory"
	"hamr/internal/store"
)

// applicationID marks a SQLite file as ours: "hamr" in ASCII.
const applicationID = 0x68616d72

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations returns the scripts in order. A file's format version is the
// number of them that it has had.
func migrations() (scripts []string) {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql")
	for _, name := range names {
		script, _ := migrationFiles.ReadFile(name)
		scripts = append(scripts, string(script))
	}
	return scripts
}

// The second migration calls this to key the digests.
func init() {
	sqlite.MustRegisterDeterministicScalarFunction("keyed", 2, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		var digest memory.Digest
		plain, _ := args[0].([]byte)
		key, _ := args[1].([]byte)
		copy(digest[:], plain)
		digest = digest.Keyed(key)
		return digest[:], nil
	})
}

var (
	errDamaged = errors.New("the database is damaged")
	errForeign = errors.New("this is another program's database")
)

// damaged marks SQLite's complaints about a file.
func damaged(err error) error {
	if c := code(err); c == sqlite3.SQLITE_CORRUPT || c == sqlite3.SQLITE_NOTADB {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	return err
}

// explain adds what to do about a file that cannot be opened.
func explain(err error) error {
	err = damaged(err)
	switch {
	case errors.Is(err, errDamaged):
		return fmt.Errorf("%w; restore a backup with \"hamr restore\", or move %s* out of the folder to start with an empty memory", err, FileName)
	case errors.Is(err, errForeign):
		return fmt.Errorf("%w; choose another --data-dir", err)
	}
	return disk.Explain(err)
}

// openingLock lets one process at a time create or migrate the file.
const openingLock = "hamr.lock"

func (s *Store) open(ctx context.Context, scripts []string) error {
	s.locks = map[string]disk.Lock{}
	if err := makePrivate(filepath.Dir(s.path)); err != nil {
		return err
	}
	if err := s.use(ctx); err != nil {
		return err
	}
	lock := disk.NewLock(filepath.Join(s.Dir(), openingLock))
	if err := lock.Take(ctx); err != nil {
		return err
	}
	defer lock.Close()
	if err := settle(s.Dir()); err != nil {
		return err
	}

	info, err := os.Stat(s.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = create(ctx, s.path, scripts)
	case err == nil && info.Size() == 0:
		err = fmt.Errorf("%w: the file is empty", errDamaged)
	}
	if err != nil {
		return err
	}
	if s.writer, err = connectWriter(s.path); err != nil {
		return err
	}
	if s.readers, err = connect(s.path, "_pragma=query_only(ON)"); err != nil {
		return err
	}
	s.readers.SetMaxOpenConns(8)
	s.readers.SetMaxIdleConns(8)
	var version int
	err = view(ctx, s.path, s.readers, func(t *tx) (err error) {
		version, err = check(ctx, t.sql, len(scripts), quick)
		return err
	})
	if err != nil {
		return err
	}
	if version < len(scripts) {
		backup := fmt.Sprintf("%s.v%d.backup", s.path, version)
		if err := backUp(ctx, s.writer, backup); err != nil {
			return fmt.Errorf("back up before migrating: %w", plainly(s.path, err))
		}
	}
	// A file of today's format can be read, even if nothing can be written.
	if err := migrate(ctx, s.writer, version, scripts); err != nil && (version < len(scripts) || !ofDisk(err)) {
		return err
	}
	if s.file, err = os.Stat(s.path); err != nil {
		return err
	}
	if s.folder, err = os.OpenRoot(s.Dir()); err != nil {
		return err
	}
	s.Store, err = store.New(ctx, s)
	return err
}

// makePrivate creates dir, or closes it to other accounts. A sticky directory
// such as /tmp is everyone's, and a mounted volume may not be ours to change;
// the files in it are private either way.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err == nil && info.Mode()&fs.ModeSticky == 0 {
		_ = os.Chmod(dir, info.Mode()&^0o077)
	}
	return err
}

// create builds the database under another name and then renames it. A file at
// path has thus always been whole, and an empty one is a sign of damage.
func create(ctx context.Context, path string, scripts []string) error {
	if hasLog(path) {
		return fmt.Errorf("%w: the file is missing, but its write-ahead log is there", errDamaged)
	}
	draft := path + ".new"
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		_ = os.Remove(draft + suffix)
	}
	if err := disk.Empty(draft); err != nil {
		return err
	}
	db, err := connectWriter(draft)
	if err != nil {
		return err
	}
	if err := errors.Join(migrate(ctx, db, 0, scripts), db.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// How deep a check goes.
const (
	quick    = "pragma_quick_check"
	thorough = "pragma_integrity_check" // also compares indexes with their tables
)

type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// check returns the file's format version, after reading every page of it.
func check(ctx context.Context, db querier, newest int, depth string) (version int, err error) {
	var id int
	var verdict string
	err = patiently(ctx, func() error {
		return db.QueryRowContext(ctx, `SELECT * FROM pragma_application_id, pragma_user_version, `+depth+` LIMIT 1`).Scan(&id, &version, &verdict)
	})
	switch {
	case err != nil:
		return 0, err
	case id != applicationID:
		return 0, errForeign
	case version > newest:
		return 0, fmt.Errorf("a newer hamr wrote it (format %d; this one reads up to %d); upgrade hamr", version, newest)
	case verdict != "ok":
		return 0, fmt.Errorf("%w: %q", errDamaged, verdict)
	}
	return version, nil
}

func backUp(ctx context.Context, db *pool, path string) error {
	// VACUUM INTO keeps the permissions of an empty file.
	_ = os.Remove(path)
	if err := disk.Empty(path); err != nil {
		return err
	}
	err := patiently(ctx, func() error {
		_, err := db.ExecContext(ctx, `VACUUM INTO ?`, path)
		return err
	})
	if err != nil {
		_ = os.Remove(path) // it may have filled the disk
	}
	return err
}

// migrate runs the scripts after the first version ones, all or none.
func migrate(ctx context.Context, db *pool, version int, scripts []string) error {
	err := patiently(ctx, func() error {
		_, err := db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
		return err
	})
	if err != nil || version == len(scripts) {
		return err
	}
	return transact(ctx, db, func(t *tx) error {
		for i := version; i < len(scripts); i++ {
			if _, err := t.sql.ExecContext(ctx, scripts[i]); err != nil {
				return fmt.Errorf("migrate to format %d: %w", i+1, err)
			}
		}
		_, err := t.sql.ExecContext(ctx, fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d`, applicationID, len(scripts)))
		return err
	})
}

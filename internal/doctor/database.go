package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"hamr/internal/disk"
	"hamr/internal/embed"
	"hamr/internal/memory"
	"hamr/internal/postgres"
	"hamr/internal/sqlite"
	"hamr/internal/store"
)

func sameData(a, b string) bool {
	first, noFirst := os.Stat(a)
	second, noSecond := os.Stat(b)
	return a == b || noFirst == nil && noSecond == nil && os.SameFile(first, second)
}

// dataDirs returns that of the settings, and after it the running server's, if that is another on this machine.
func (d *doctor) dataDirs() (dirs []string) {
	theirs := d.survey != nil && !sameData(d.survey.Data, d.Place) && sqlite.IsServed(d.survey.Data)
	if d.DataDir != "" && (!theirs || !sqlite.Absent(d.DataDir)) {
		dirs = append(dirs, d.DataDir)
	}
	if theirs {
		dirs = append(dirs, d.survey.Data)
	}
	return dirs
}

// database examines each store, and then the requests in the last: the running server's, if that is in reach.
func (d *doctor) database(ctx context.Context, r *report) {
	var x store.Examination
	var place string
	var err error
	if d.Database != "" {
		place = d.Place
		if x, err = postgres.Examine(ctx, d.Database); err != nil {
			r.told(Problem, place+": "+err.Error(), "check --database, and PostgreSQL's log")
		} else {
			d.examined(x, place, "answers", r)
		}
	}
	for _, place = range d.dirs {
		x, err = d.sqlite(ctx, place, r)
	}
	r.check = "clients"
	if place != "" && err == nil && (d.survey == nil || sameData(place, d.survey.Data)) {
		d.clients(x.Requests, r)
	} else {
		d.advice(nil, r)
	}
}

func (d *doctor) sqlite(ctx context.Context, dir string, r *report) (x store.Examination, err error) {
	path := filepath.Join(dir, sqlite.FileName)
	if !permissions(dir, path, r) {
		return x, fs.ErrPermission
	}
	x, err = sqlite.Examine(ctx, dir)
	switch {
	case sqlite.IsDamage(err):
		damage, _ := Split(err.Error())
		r.problem(path+": "+damage, fmt.Sprintf("stop hamr, and run: hamr restore --data-dir %s BACKUP; with no backup, move %s* out of that folder to start with an empty memory", word(dir), sqlite.FileName))
	case errors.Is(err, sqlite.ErrRestoring), errors.Is(err, sqlite.ErrUnindexed):
		r.note(path+" was not checked: "+err.Error(), "run this, and then the doctor again: hamr status --data-dir "+word(dir))
	case err != nil:
		r.told(Problem, path+": "+err.Error(), "check that the disk works, and that this account may read the file")
	default:
		d.examined(x, path, "is intact, "+size(sqlite.Size(dir)), r)
	}
	return x, err
}

// permissions checks that the store is this account's alone, and reports whether it can be read.
func permissions(dir, path string, r *report) bool {
	own := `if hamr is to run as this account: sudo chown -R "$USER" ` + word(dir) + " && chmod -R u+rwX " + word(dir)
	switch {
	case sqlite.Absent(dir): // it may be any folder
		own = "choose another --data-dir"
	case runtime.GOOS == "windows":
		own = "if hamr is to run as this account, give it full control of that folder, and clear any read-only attribute"
	}
	f, err := os.Open(path)
	if err == nil {
		f.Close()
	} else if errors.Is(err, fs.ErrPermission) {
		r.problem(err.Error(), own)
		return false
	}
	folder, err := os.Stat(dir)
	if err != nil || !folder.IsDir() {
		if err := disk.Creatable(path); err != nil {
			r.problem("the data directory cannot be made: "+err.Error(), "choose another --data-dir")
			return false
		}
		return true
	}
	for _, name := range []string{dir, path, path + "-wal", path + "-shm"} {
		if err := disk.Creatable(name); err != nil {
			r.problem(err.Error(), own)
			return true
		}
	}
	if file, err := os.Stat(path); err == nil && runtime.GOOS != "windows" && folder.Mode()&0o011 != 0 && file.Mode()&0o066 != 0 {
		r.note("other accounts have access to "+path, "chmod go= "+word(path)+"*")
	}
	return true
}

// examined reports on a store that could be read.
func (d *doctor) examined(x store.Examination, place, state string, r *report) {
	switch {
	case x.Format == 0:
		r.ok(`none yet: "hamr serve" makes ` + place)
	case x.Format < x.Newest:
		r.note(fmt.Sprintf("%s %s, format %d, which this hamr migrates to %d when it opens it", place, state, x.Format, x.Newest), "stop any older hamr that uses it, and run: hamr serve")
	default:
		r.ok(fmt.Sprintf("%s %s, format %d", place, state, x.Format))
	}
	if x.Jobs[memory.Scrubbing] > 0 {
		r.note("what was forgotten is not yet erased from the files", `keep "hamr serve" running, with room on the disk, and close other programs that read the database`)
	}
	waiting := x.Jobs[memory.Consolidating]
	if d.embedderName() != embed.None { // else they wait for no one
		waiting += x.Jobs[memory.Embedding]
	}
	if text := memory.Count(waiting, "job") + " of embedding and consolidation"; waiting > 0 && d.client.URL == "" {
		r.note("waiting for a server: "+text, "hamr serve")
	} else if waiting > 0 {
		r.ok("still to do: " + text)
	}
}

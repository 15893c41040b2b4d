package doctor

import (
	"context"

	"hamr/internal/disk"
	"hamr/internal/sqlite"
)

// A turn needs little, but with less than least the next is likely to fail. Below spare, it is time to make room.
const (
	least = 10e6
	spare = 200e6
)

func (d *doctor) disk(_ context.Context, r *report) {
	for _, dir := range d.dirs {
		free, err := disk.Free(dir)
		if err != nil {
			r.note("the free space at "+dir+" is not known: "+err.Error(), "see for yourself that there is room for twice the database")
			continue
		}
		copies := 2 * sqlite.Size(dir) // VACUUM's draft, and its log
		text := size(free) + " free for the data in " + dir
		fix := "make " + size(copies+spare-free) + " of room there, or stop hamr, move that folder to a larger disk and set --data-dir"
		switch {
		case free < least:
			r.problem(text+", so chats may not be stored", fix)
		case free < copies:
			r.problem(text+", but forgetting, migrating, backups and restores need up to "+size(copies)+" for copies of the database", fix)
		case free < copies+spare:
			r.note(text+", which is little", fix)
		default:
			r.ok(text)
		}
	}
	if d.Hub == nil {
		return
	}
	if free, err := disk.Free(d.Hub.Dir()); err == nil { // a model that does not fit is a finding of its own check
		r.ok(size(free) + " free for the models in " + d.Hub.Dir())
	}
}

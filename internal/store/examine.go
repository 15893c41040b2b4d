package store

import (
	"context"
	"encoding/json"
	"time"

	"hamr/internal/memory"
)

// Examination is what can be told of a database without changing it.
type Examination struct {
	Format, Newest int // its format version, which is 0 until it is created; this program's
	Jobs           map[memory.Work]int
	Requests       []Request // the last of all scopes, newest first
}

// Request is a receipt without its block, and whose it is.
type Request struct {
	memory.Scope
	Time time.Time
	memory.Detail
}

// examined is how many receipts an Examination has at most.
const examined = 1000

// Read adds the jobs and the requests. It uses only what every format has.
func (x *Examination) Read(ctx context.Context, db Database) (err error) {
	s := &Store{db: db}
	if x.Jobs, err = s.Queued(ctx); err != nil {
		return err
	}
	return s.view(ctx, func(t *tx) error {
		x.Requests = nil // the transaction may be tried again
		return t.each(func(row Row) error {
			var r Request
			var micros int64
			var detail []byte
			err := row.Scan(&r.User, &r.Space, &micros, &detail)
			r.Time = time.UnixMicro(micros)
			if err == nil {
				err = json.Unmarshal(detail, &r.Detail)
			}
			x.Requests = append(x.Requests, r)
			return err
		}, `SELECT s.user, s.space, r.time, r.detail FROM (SELECT scope, id FROM receipts ORDER BY time DESC LIMIT ?) newest
			JOIN receipts r ON r.scope = newest.scope AND r.id = newest.id JOIN scopes s ON s.scope = r.scope ORDER BY r.time DESC`, examined)
	})
}

package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Table is one that both databases have.
type Table struct {
	Name    string
	Columns []string
	Flags   []string // the columns that are booleans, and numbers in SQLite
	Blobs   []string // those of bytes, of which SQLite's driver does not tell none from NULL
	Ordered bool     // the store reads its rows by rowid
}

// Target is a database that can be copied into.
type Target interface {
	Database
	// Filled is called once a table has all its rows, in the same transaction.
	Filled(t Tx, table string) error
}

// Tally is what a table holds.
type Tally struct {
	Rows     int64
	Checksum uint64 // the sum of its rows' hashes
}

// ErrOccupied says that a copy's target has data.
var ErrOccupied = errors.New("the target has data already")

// Copy fills an empty target from one snapshot, in one transaction, which it commits only if each
// table reads back as it was sent. Tables come after those that they refer to, and are reported in turn.
func Copy(ctx context.Context, from Database, to Target, tables []Table, report func(Table, Tally)) error {
	return to.Write(ctx, func(target Tx) error {
		// A new store has a hash key, and nothing else.
		if err := target.Exec(`DELETE FROM secret`); err != nil {
			return err
		}
		for _, table := range tables {
			var occupied bool
			if err := target.Each(into(&occupied), `SELECT true FROM `+table.Name+` LIMIT 1`); err != nil || occupied {
				return cmp.Or(err, fmt.Errorf("%w, in table %s", ErrOccupied, table.Name))
			}
		}
		return from.Read(ctx, func(source Tx) error {
			for _, table := range tables {
				tally, err := table.copy(source, target)
				if err = cmp.Or(err, to.Filled(target, table.Name)); err != nil {
					return fmt.Errorf("table %s: %w", table.Name, err)
				}
				report(table, tally)
			}
			return nil
		})
	})
}

func (t Table) copy(source, target Tx) (Tally, error) {
	places := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		places[i] = `?`
		if slices.Contains(t.Blobs, column) {
			places[i] = `coalesce(?, x'')`
		}
	}
	insert := `INSERT INTO ` + t.Name + ` (` + strings.Join(t.Columns, ", ") + `) VALUES (` + strings.Join(places, ", ") + `)`
	sent, err := t.read(source, func(values []any) error { return target.Exec(insert, values...) })
	if err != nil {
		return sent, err
	}
	stored, err := t.read(target, func([]any) error { return nil })
	if err == nil && stored != sent {
		err = fmt.Errorf("%d rows with checksum %016x were sent, but %d with %016x were read back", sent.Rows, sent.Checksum, stored.Rows, stored.Checksum)
	}
	return sent, err
}

// read visits each row, with values that are the same from either database.
func (t Table) read(from Tx, visit func([]any) error) (tally Tally, err error) {
	query := `SELECT ` + strings.Join(t.Columns, ", ") + ` FROM ` + t.Name
	if t.Ordered {
		query += ` ORDER BY rowid`
	}
	values, dest := make([]any, len(t.Columns)), make([]any, len(t.Columns))
	for i := range values {
		dest[i] = &values[i]
	}
	var text []byte
	err = from.Each(func(row Row) error {
		if err := row.Scan(dest...); err != nil {
			return err
		}
		text = text[:0]
		if t.Ordered {
			text = fmt.Append(text, tally.Rows)
		}
		for i, column := range t.Columns {
			if n, ok := values[i].(int64); ok && slices.Contains(t.Flags, column) {
				values[i] = n != 0
			} else if values[i] == nil && slices.Contains(t.Blobs, column) {
				values[i] = []byte{}
			}
			start := len(text)
			if data, ok := values[i].([]byte); ok {
				text = append(text, data...)
			} else {
				text = fmt.Appendf(text, "%T %[1]v", values[i])
			}
			text = binary.BigEndian.AppendUint32(text, uint32(len(text)-start))
		}
		hash := sha256.Sum256(text)
		tally.Rows++
		tally.Checksum += binary.BigEndian.Uint64(hash[:])
		return visit(values)
	}, query)
	return tally, err
}

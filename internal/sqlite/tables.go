package sqlite

import (
	"context"

	"hamr/internal/store"
)

// Tables returns every table in the catalogue, oldest first, and so after those that it refers to.
func (s *Store) Tables(ctx context.Context) (tables []store.Table, err error) {
	err = s.Read(ctx, func(t store.Tx) error {
		return t.Each(func(row store.Row) error {
			var name, column string
			var blob bool
			err := row.Scan(&name, &column, &blob)
			if len(tables) == 0 || tables[len(tables)-1].Name != name {
				tables = append(tables, store.Table{Name: name})
			}
			table := &tables[len(tables)-1]
			table.Columns = append(table.Columns, column)
			if blob {
				table.Blobs = append(table.Blobs, column)
			}
			return err
		}, `SELECT t.name, c.name, c.type = 'BLOB' AND (c."notnull" OR c.pk) FROM sqlite_schema t, pragma_table_info(t.name) c
			WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' ORDER BY t.rowid, c.cid`)
	})
	return tables, err
}

// Filled implements store.Target.
func (*Store) Filled(store.Tx, string) error { return nil }

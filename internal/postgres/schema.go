package postgres

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/jackc/pgx/v5"

	"hamr/internal/store"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations returns the scripts in order. A schema's format version, which
// the table hamr_format holds, is the number of them that it has had.
func migrations() (scripts []string) {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql")
	for _, name := range names {
		script, _ := migrationFiles.ReadFile(name)
		scripts = append(scripts, string(script))
	}
	return scripts
}

// table is what the catalogue says of one.
type table struct {
	Name    string
	Columns []string
	Key     []string
	Flags   []string // its boolean columns
	Counted []string // those that a sequence fills
	Granted bool
}

const catalogue = `SELECT relname::text, array_agg(attname::text ORDER BY attnum),
		array_agg(attname::text ORDER BY array_position(conkey, attnum)) FILTER (WHERE attnum = ANY (conkey)),
		array_agg(attname::text) FILTER (WHERE atttypid = 'boolean'::regtype), array_agg(attname::text) FILTER (WHERE attidentity != ''),
		(SELECT bool_and(has_table_privilege(c.oid, p)) FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) p)
	FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
		LEFT JOIN pg_constraint ON conrelid = c.oid AND contype = 'p'
	WHERE relkind IN ('r', 'p') AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
		AND relowner = (SELECT relowner FROM pg_class WHERE oid = 'hamr_format'::regclass)
	GROUP BY c.oid, relname`

// prepare brings the schema up to date, all or nothing and one process at a time, and reads its catalogue.
func (s *Store) prepare(ctx context.Context, scripts []string) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted, AccessMode: pgx.ReadWrite}, func(t pgx.Tx) error {
		var schema, user, encoding string
		err := t.QueryRow(ctx, `SELECT coalesce(current_schema(), ''), current_user, current_setting('server_encoding'), pg_advisory_xact_lock($1, `+schemaKey+`)`, migrating).
			Scan(&schema, &user, &encoding, nil)
		schema, user = quote(schema), quote(user)
		switch {
		case err != nil:
			return err
		case schema == quote(""):
			return fmt.Errorf("the search path has no schema that %s may use; run: CREATE SCHEMA name AUTHORIZATION %[1]s, or GRANT USAGE ON SCHEMA name TO %[1]s", user)
		case encoding != "UTF8" && encoding != "SQL_ASCII":
			return fmt.Errorf("the database's encoding is %s; create one with ENCODING UTF8 TEMPLATE template0", encoding)
		}
		ungranted := func(err error) error {
			return fmt.Errorf("%w; run: GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA %s TO %s", err, schema, user)
		}
		version, err := format(ctx, t)
		if code(err) == noPrivilege {
			return ungranted(err)
		}
		if err != nil {
			return err
		}
		switch err := migrate(ctx, t, version, scripts); {
		case code(err) == noPrivilege && version == 0:
			return fmt.Errorf("%w; run: GRANT CREATE ON SCHEMA %s TO %s", err, schema, user)
		case code(err) == noPrivilege:
			return fmt.Errorf("%w; start this hamr once as the user who owns the tables", err)
		case err != nil:
			return err
		}
		rows, _ := t.Query(ctx, catalogue) // the rows report its error
		tables, err := pgx.CollectRows(rows, pgx.RowToStructByPos[table])
		s.tables = map[string]table{}
		for _, t := range tables {
			s.tables[t.Name] = t
			if !t.Granted {
				return ungranted(errors.New("a privilege is missing for table " + t.Name))
			}
		}
		return err
	})
}

func format(ctx context.Context, t pgx.Tx) (version int, err error) {
	var exists bool
	err = t.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'hamr_format')`).Scan(&exists)
	if exists {
		err = t.QueryRow(ctx, `SELECT version FROM hamr_format`).Scan(&version)
	}
	return version, err
}

// migrate runs the scripts after the first version ones.
func migrate(ctx context.Context, t pgx.Tx, version int, scripts []string) error {
	if version > len(scripts) {
		return fmt.Errorf("a newer hamr wrote it (format %d; this one reads up to %d); upgrade hamr", version, len(scripts))
	}
	for i := version; i < len(scripts); i++ {
		script := fmt.Sprintf("%s\n; UPDATE hamr_format SET version = %d", scripts[i], i+1)
		if i == 0 {
			script = `CREATE TABLE hamr_format AS SELECT 0 AS version; ` + script
		}
		if _, err := t.Exec(ctx, script); err != nil {
			return fmt.Errorf("migrate to format %d: %w", i+1, err)
		}
	}
	return nil
}

// Match completes SQLite's tables for a copy in either direction. It fails unless each is here with the same columns.
func (s *Store) Match(tables []store.Table) (err error) {
	for i := range tables {
		t, here := &tables[i], s.tables[tables[i].Name]
		columns := slices.DeleteFunc(slices.Clone(here.Columns), func(c string) bool { return c == "rowid" })
		if !slices.Equal(columns, t.Columns) {
			err = cmp.Or(err, fmt.Errorf("table %s has the columns %q in SQLite, but %q in PostgreSQL", t.Name, t.Columns, columns))
		}
		t.Flags, t.Ordered = here.Flags, len(columns) < len(here.Columns)
	}
	return err
}

// Filled implements store.Target. Sequences go on after the copied rows, and the planner learns of those.
func (s *Store) Filled(t store.Tx, name string) (err error) {
	for _, column := range s.tables[name].Counted {
		err = cmp.Or(err, t.Exec(`SELECT setval(pg_get_serial_sequence(?, ?), max(`+column+`)) FROM `+name, name, column))
	}
	return cmp.Or(err, t.Exec(`ANALYZE `+name))
}

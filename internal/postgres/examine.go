package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hamr/internal/store"
)

// Place says where the store is, in words that may be printed.
func (s *Store) Place() string { return name(s.pool.Config()) }

// Examine reads a database's format, jobs and last requests, and creates and changes nothing.
func Examine(ctx context.Context, url string) (x store.Examination, err error) {
	config, err := parse(url)
	if err != nil {
		return x, err
	}
	s := new(Store)
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return x, err
	}
	defer s.Close()
	scripts := migrations()
	x.Newest = len(scripts)
	err = pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{AccessMode: pgx.ReadOnly}, func(t pgx.Tx) error {
		var standby, mayCreate bool
		err := t.QueryRow(ctx, `SELECT pg_is_in_recovery(), coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)`).Scan(&standby, &mayCreate)
		if err == nil {
			x.Format, err = format(ctx, t)
		}
		switch {
		case err != nil:
			return err
		case standby:
			return errors.New("it is a standby, which takes no writes; point --database at the primary")
		case x.Format > x.Newest:
			return migrate(ctx, t, x.Format, scripts) // which refuses it
		case x.Format == 0 && !mayCreate:
			return fmt.Errorf("the search path has no schema in which hamr may make its tables; run: CREATE SCHEMA AUTHORIZATION %s, or GRANT CREATE ON SCHEMA name TO %[1]s", quote(config.ConnConfig.User))
		}
		return nil
	})
	if err == nil && x.Format > 0 {
		err = x.Read(ctx, s)
	}
	if code(err) == noPrivilege && s.pool.Ping(ctx) == nil {
		return x, fmt.Errorf("%w; run: GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA name TO %s", err, quote(config.ConnConfig.User))
	}
	return x, explain(config, err)
}

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"hamr/internal/memory"
	"hamr/internal/postgres"
)

type object = map[string]any

func userName(n int) string { return fmt.Sprint("user", n) }

func schemaOf(users int) string { return fmt.Sprintf("load_%d_%d", users, *messages) }

func database(schema string) string {
	return os.Getenv("TEST_POSTGRES") + "&search_path=" + url.QueryEscape(schema)
}

// query runs a statement on a connection of its own, and returns its first column.
func query(ctx context.Context, schema, sql string) []string {
	c := get(pgx.Connect(ctx, database(schema)))
	defer c.Close(ctx)
	return get(pgx.CollectRows(get(c.Query(ctx, sql, pgx.QueryExecModeSimpleProtocol)), pgx.RowTo[string]))
}

// once makes a schema with hamr's tables and fills it, unless an earlier run has.
func once(ctx context.Context, schema string, fill func()) {
	if len(query(ctx, schema, `SELECT nspname::text FROM pg_namespace WHERE nspname = current_schema() AND obj_description(oid) = 'filled'`)) > 0 {
		return
	}
	start := time.Now()
	query(ctx, schema, fmt.Sprintf(`DROP SCHEMA IF EXISTS %s CASCADE; CREATE SCHEMA %[1]s`, schema))
	must(get(postgres.Open(ctx, database(schema))).Close())
	fill()
	query(ctx, schema, fmt.Sprintf(`COMMENT ON SCHEMA %s IS 'filled'`, schema))
	fmt.Printf("filled %s in %.0f s\n", schema, time.Since(start).Seconds())
}

// fill has hamr embed and consolidate a year of conversations for a few users, and copies their rows for all.
func fill(ctx context.Context, users int) {
	seed, schema := "seed_"+schemaOf(*distinct), schemaOf(users)
	once(ctx, seed, func() {
		c := start(ctx, seed)
		defer c.stop()
		for user := range *distinct {
			c.call(ctx, c.front, userName(user), "/hamr/v1/conversations", object{"conversations": year(user)})
		}
		c.settle(ctx)
	})
	once(ctx, schema, func() {
		query(ctx, schema, fmt.Sprintf(`UPDATE secret SET key = (SELECT key FROM %s.secret)`, seed))
		for _, table := range []string{"scopes", "conversations", "memories", "vectors", "sources"} {
			columns := query(ctx, schema, fmt.Sprintf(`SELECT quote_ident(column_name) FROM information_schema.columns
				WHERE table_schema = current_schema() AND table_name = '%s' AND column_name NOT IN ('scope', 'user')`, table))
			into, values := strings.Join(columns, ", "), "t."+strings.Join(columns, ", t.")
			if table == "scopes" {
				into, values = into+`, "user"`, values+`, 'user' || n`
			}
			// A user's rows lie together, as they would after an import.
			query(ctx, schema, fmt.Sprintf(`INSERT INTO %s (scope, %s) SELECT copy.* FROM generate_series(0, %d) n, LATERAL (SELECT n + 1, %s
				FROM %s.%[1]s t JOIN %[5]s.scopes s USING (scope) WHERE s."user" = 'user' || n %% %[6]d OFFSET 0) copy`, table, into, users-1, values, seed, *distinct))
			query(ctx, schema, `VACUUM (FREEZE, ANALYZE) `+table)
		}
		query(ctx, schema, fmt.Sprintf(`SELECT setval(pg_get_serial_sequence('scopes', 'scope'), %d)::text`, users))
		query(ctx, schema, `CHECKPOINT`)
	})
}

// year returns a user's conversations, of ten messages each.
func year(user int) (conversations []object) {
	const length, span = 10, 365 * 24 * time.Hour
	random := rand.New(rand.NewPCG(1, uint64(user)))
	for first := 0; first < *messages; first += length {
		var thread []object
		at := time.Now().Add(span/time.Duration(*messages)*time.Duration(first) - span)
		for i := range min(length, *messages-first) {
			role := []memory.Role{memory.User, memory.Assistant}[i%2]
			thread = append(thread, object{"role": role, "content": invent(random, role), "time": at.Add(time.Duration(i) * time.Minute)})
		}
		conversations = append(conversations, object{"id": fmt.Sprint("past", first), "messages": thread})
	}
	return conversations
}

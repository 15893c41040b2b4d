package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"hamr/internal/memory"
	"hamr/internal/postgres/pgtest"
	"hamr/internal/sqlite"
	"hamr/internal/store"
	"hamr/internal/storetest"
)

// directory are the tables that are read before a scope is known.
var directory = []string{"api_keys", "hamr_format", "members", "secret", "users"}

func TestTheCatalogue(t *testing.T) {
	url := pgtest.URL(t)
	s := openAt(t, url)
	for name, table := range s.tables {
		if !slices.Contains(directory, name) && (len(table.Key) == 0 || table.Key[0] != "scope") {
			t.Errorf("the key of %s is %q", name, table.Key)
		}
	}
	// A shard can enforce only what begins with its scope. A scope's name leads to it, and so is part of the directory.
	for _, index := range pgtest.Exec(t, url, `SELECT tablename, indexname FROM pg_indexes WHERE schemaname = current_schema()
		AND indexdef LIKE 'CREATE UNIQUE%' AND indexdef !~ 'btree \(scope[,)]' AND indexname != 'scopes_user_space_key'`) {
		if !slices.Contains(directory, strings.Fields(index)[0]) {
			t.Errorf("%s is unique across scopes", index)
		}
	}
	if loose := pgtest.Exec(t, url, `SELECT table_name, column_name FROM information_schema.columns
		WHERE table_schema = current_schema() AND data_type = 'text' AND collation_name IS DISTINCT FROM 'C'`); loose != nil {
		t.Errorf("%q do not sort by bytes", loose)
	}

	file, err := sqlite.Open(t.Context(), t.TempDir())
	must(t, err)
	defer file.Close()
	tables, err := file.Tables(t.Context())
	must(t, errors.Join(err, s.Match(tables)))
	if len(tables) != len(s.tables)-1 {
		t.Errorf("SQLite has %v, and PostgreSQL %v", tables, slices.Sorted(maps.Keys(s.tables)))
	}
}

// watched is a database that shows each transaction to a test.
type watched struct {
	*Store
	around func(t store.Tx, do func(store.Tx) error) error
}

func (w watched) Read(ctx context.Context, do func(store.Tx) error) error {
	return w.Store.Read(ctx, func(t store.Tx) error { return w.around(t, do) })
}

func (w watched) Write(ctx context.Context, do func(store.Tx) error) error {
	return w.Store.Write(ctx, func(t store.Tx) error { return w.around(t, do) })
}

func watch(t *testing.T, s *Store, around func(store.Tx, func(store.Tx) error) error) *store.Store {
	watching, err := store.New(t.Context(), watched{s, around})
	must(t, err)
	return watching
}

// turn makes the calls that a chat's turn does.
func turn(t *testing.T, s *store.Store, scope memory.Scope, receipt string) {
	ctx, visit := t.Context(), func(memory.Memory, memory.Vectors) {}
	last := func(_ any, err error) { t.Helper(); must(t, err) }
	position, err := s.Follow(ctx, scope, 0, "e", visit)
	must(t, err)
	ids := []memory.ID{1, 2}
	last(s.Memberships(ctx, scope.User))
	last(s.Profile(ctx, scope.User))
	last(s.Rules(ctx, scope, memory.RuleFilter{Conversations: []string{"", "c"}}))
	last(s.Blocks(ctx, scope, ids))
	last(s.NotesFor(ctx, scope, []string{"c"}, []string{"hp"}, ids, time.Now()))
	last(s.Feedback(ctx, scope, memory.Latest, "c"))
	last(s.Size(ctx, scope))
	batch := storetest.Thread("hello " + receipt)
	batch.Receipt = &memory.Receipt{ID: receipt, Block: "block", Quoted: ids, Position: position, Detail: memory.Detail{Repeated: true}}
	batch.Statuses, batch.Violations = map[memory.ID]memory.Status{1: memory.Abandoned}, []memory.Violation{{Text: "breach"}}
	last(s.Append(ctx, scope, batch))
	last(s.Follow(ctx, scope, position, "e", visit))
}

// explaining is a transaction that asks for each statement's plan first.
type explaining struct {
	store.Tx
	plan *[]string
}

func (e explaining) explain(query string, args []any) error {
	t := e.Tx.(*tx)
	sql, args, err := t.statement(query).bind(args)
	t.queue(`EXPLAIN (COSTS OFF) `+sql, args...)
	return errors.Join(err, t.send(func(row store.Row) error {
		*e.plan = append(*e.plan, "")
		return row.Scan(&(*e.plan)[len(*e.plan)-1])
	}))
}

func (e explaining) Exec(query string, args ...any) error {
	return errors.Join(e.explain(query, args), e.Tx.Exec(query, args...))
}

func (e explaining) Each(scan func(store.Row) error, query string, args ...any) error {
	return errors.Join(e.explain(query, args), e.Tx.Each(scan, query, args...))
}

func TestATurnStaysInItsScope(t *testing.T) {
	url := pgtest.URL(t)
	s := openAt(t, url)
	turn(t, s.Store, memory.Scope{User: "bob", Space: "main"}, "r")
	turn(t, s.Store, ann, "r")
	_, err := s.SetNote(t.Context(), ann, memory.Note{Namespace: "n", Key: "hp"}, memory.NoteCondition{})
	must(t, err)
	var plan []string
	watching := watch(t, s, func(tx store.Tx, do func(store.Tx) error) error { return do(explaining{tx, &plan}) })
	turn(t, watching, ann, "again")

	own := pgtest.Exec(t, url, `SELECT scope FROM scopes WHERE "user" = 'ann'`)[0]
	scan := regexp.MustCompile(`(?:Seq|Index|Index Only) Scan (?:Backward )?(?:using \w+ )?on ([a-z]+)`) // a table, or how the name of its index begins
	bound := regexp.MustCompile(`Index Cond: .*(\(scope = '` + own + `'::bigint\)|"user" = 'ann')`)
	var scans int
	for i, line := range plan {
		if m := scan.FindStringSubmatch(line); m != nil && !slices.Contains(directory, m[1]) {
			if scans++; !bound.MatchString(plan[i+1]) {
				t.Errorf("this is not kept to the scope:\n%s\n%s", line, plan[i+1])
			}
		}
	}
	if scans < 30 {
		t.Errorf("only %d scans were seen", scans)
	}
}

// Rows read are counted by the server, first with fifty idle users and then with two thousand.
func TestWorkDoesNotGrowWithTheUsers(t *testing.T) {
	url := pgtest.URL(t)
	s := openAt(t, url)
	var read int64
	watching := watch(t, s, func(tx store.Tx, do func(store.Tx) error) error {
		count := func(sign int64) error {
			return tx.Each(func(row store.Row) error {
				var n int64
				err := row.Scan(&n)
				read += sign * n
				return err
			}, `SELECT sum(pg_stat_get_xact_tuples_returned(oid))::bigint FROM pg_class WHERE relnamespace = current_schema()::regnamespace`)
		}
		return errors.Join(count(-1), do(tx), count(1))
	})
	ctx, now := t.Context(), time.Now()
	last := func(_ any, err error) { t.Helper(); must(t, err) }
	measure := func(users int) map[string]int64 {
		pgtest.Exec(t, url, fmt.Sprintf(`WITH added AS (INSERT INTO scopes ("user", space, last_id) SELECT gen_random_uuid(), 'main', 9 FROM generate_series(1, %d) RETURNING scope),
			m AS (INSERT INTO memories SELECT scope, 1, 'message', %d, 'current', 0, 2, 0, NULL, 'user', '', '', false, '', 'hello' FROM added),
			g AS (INSERT INTO members SELECT '@team', scope, 'read' FROM added),
			n AS (INSERT INTO notes SELECT scope, 3, 'n', 'k', '', 'k', 'v', false, 0, 0, false, '' FROM added)
			INSERT INTO vectors SELECT scope, 1, 'e', '', '' FROM added; ANALYZE scopes, memories, notes, vectors, jobs, members`, users, now.UnixMicro()))
		scope, counts := memory.Scope{User: fmt.Sprint(users), Space: "main"}, map[string]int64{}
		step := func(name string, do func()) { read = 0; do(); counts[name] = read }
		step("turn", func() { turn(t, watching, scope, "r") })
		step("backlog", func() { last(watching.Backlog(ctx, memory.Consolidating)) })
		step("claim", func() { _, claimed, err := watching.Claim(ctx, now, time.Minute, 8); last(claimed, err) })
		step("queues", func() { last(watching.Queued(ctx)) })
		step("lease", func() { last(watching.Lease(ctx, scope, memory.Consolidating, 1, now, time.Minute)) })
		step("expiry", func() { last(watching.Due(ctx, now, time.Time{})) })
		step("retention", func() { last(watching.Due(ctx, now, now.Add(-time.Hour))) })
		step("notes", func() { must(t, watching.ExpireNotes(ctx, now)) })
		step("scrub", func() { must(t, errors.Join(watching.PruneDocuments(ctx), watching.Scrub(ctx))) })
		step("requeue", func() { must(t, watching.Requeue(ctx, "e")) })
		step("unrefined", func() { _, _, _ = watching.NextUnrefined(ctx) }) // there is none
		return counts
	}
	few, many := measure(50), measure(2000)
	for name := range few {
		if many[name] > few[name]+20 || few["turn"] == 0 {
			t.Errorf("%s read %d rows, and then %d", name, few[name], many[name])
		}
	}
}

package postgres

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// phrases are SQLite's, with PostgreSQL's for them, in the order in which they are replaced.
var phrases = []struct {
	sqlite   *regexp.Regexp
	postgres string
}{
	{regexp.MustCompile(` INDEXED BY \w+`), ``},
	{regexp.MustCompile(`/\* FOR UPDATE \*/`), `FOR UPDATE`},
	{regexp.MustCompile(`\binstr\(`), `strpos(`},
	{regexp.MustCompile(`\bx''`), `''::bytea`},
	{regexp.MustCompile(` IN \(SELECT value FROM json_each\((\?\d+)\)\)`), ` = ANY ($1)`},
	{regexp.MustCompile(`json_each\((\?\d+)\)`), `unnest($1) AS value`},
	{regexp.MustCompile(`json_set\((\w+), '\$\.(\w+)', json\('true'\)\)`), `json_flagged($1, '$2')`},
	{regexp.MustCompile(`([\w.]+) ->>? '(?:\$\.)?(\w+)\.(\w+)'`), `json_at($1, '{$2,$3}')`},
	{regexp.MustCompile(`([\w.]+) ->>? '(?:\$\.)?(\w+)'`), `json_at($1, '{$2}')`},
	{regexp.MustCompile(`(json_at\([^)]+\)), 0\)`), `$1::bigint, 0)`},
	// These choose an index: that of keys' beginnings, the one across scopes for jobs, and the scope's own for vectors.
	{regexp.MustCompile(` ((?:m\.)?key) = (\?\d+)`), ` ($1 = $2 AND left($1, 500) = left($2, 500))`},
	{regexp.MustCompile(`FROM jobs WHERE kind `), `FROM jobs WHERE kind || '' `},
	{regexp.MustCompile(`v\.embedder = `), `v.embedder || '' = `},
	// There is an index by which to find these without asking every scope.
	{regexp.MustCompile(`EXISTS \(SELECT true FROM memories m WHERE m\.scope = scopes\.scope AND `), `scope IN (SELECT scope FROM memories m WHERE `},
	{regexp.MustCompile(`NOT = ANY`), `!= ALL`},
}

var (
	subquery = regexp.MustCompile(`[a-z] IN \(\s*SELECT`)
	insertOr = regexp.MustCompile(`^INSERT OR (IGNORE|REPLACE) INTO (\w+)`)
	token    = regexp.MustCompile(`'[^']*'|\buser\b|\?\d*`)
	numbered = regexp.MustCompile(`\?\d+`)
)

// statement is a query of the store's in PostgreSQL's SQL, split at its parameters.
type statement struct {
	texts []string // one more than slots
	slots []int    // each is an index into used
	used  []int    // the indexes of the arguments that it refers to
}

func (s *Store) statement(query string) *statement {
	st, ok := s.statements.Load(query)
	if !ok {
		st = split(s.translate(query))
		s.statements.Store(query, st)
	}
	return st.(*statement)
}

func (s *Store) translate(query string) string {
	highest := 0
	query = token.ReplaceAllStringFunc(query, func(word string) string {
		switch word {
		case "user": // which PostgreSQL reserves
			return `"user"`
		case "?":
			word += strconv.Itoa(highest + 1)
		}
		if n, err := strconv.Atoi(word[1:]); err == nil {
			highest = max(highest, n)
		}
		return word
	})
	for _, p := range phrases {
		query = p.sqlite.ReplaceAllString(query, p.postgres)
	}
	// As in SQLite, such a subquery runs first and its results are looked up. As a join, it could read a whole scope, or all of them.
	for at := subquery.FindStringIndex(query); at != nil; at = subquery.FindStringIndex(query) {
		from := at[0] + len("x IN ")
		to := from + closing(query[from:])
		query = query[:at[0]+1] + " = ANY (ARRAY" + query[from:to] + ")" + query[to:]
	}
	if m := insertOr.FindStringSubmatch(query); m != nil {
		query = "INSERT INTO " + m[2] + query[len(m[0]):] + " ON CONFLICT " + s.tables[m[2]].resolution(m[1])
	}
	return query
}

// closing returns the place of the parenthesis that closes the first.
func closing(text string) int {
	depth := 0
	return strings.IndexFunc(text, func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth == 0
	})
}

// resolution returns what stands for SQLite's IGNORE, or for its REPLACE of a row with the same primary key.
func (t table) resolution(verb string) string {
	var sets []string
	for _, column := range t.Columns {
		if !slices.Contains(t.Key, column) {
			sets = append(sets, quote(column)+" = excluded."+quote(column))
		}
	}
	if verb == "IGNORE" || sets == nil {
		return "DO NOTHING"
	}
	return "ON CONSTRAINT " + t.Name + "_pkey DO UPDATE SET " + strings.Join(sets, ", ")
}

func split(query string) *statement {
	st := &statement{texts: numbered.Split(query, -1)}
	for _, parameter := range numbered.FindAllString(query, -1) {
		n, _ := strconv.Atoi(parameter[1:]) // they are digits
		if !slices.Contains(st.used, n-1) {
			st.used = append(st.used, n-1)
		}
		st.slots = append(st.slots, slices.Index(st.used, n-1))
	}
	return st
}

// bind returns the SQL and its arguments. PostgreSQL would guess their types from where they first stand.
func (st *statement) bind(args []any) (string, []any, error) {
	values, casts := make([]any, len(st.used)), make([]string, len(st.used))
	for i, at := range st.used {
		var err error
		if values[i], casts[i], err = typed(args[at]); err != nil {
			return "", nil, err
		}
	}
	parts := append(make([]string, 0, 4*len(st.texts)), st.texts[0])
	for i, slot := range st.slots {
		parts = append(parts, "$", strconv.Itoa(slot+1), casts[slot], st.texts[i+1])
	}
	return strings.Join(parts, ""), values, nil
}

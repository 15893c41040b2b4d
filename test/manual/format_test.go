package manual

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

func TestTheDataFormatIsDescribed(t *testing.T) {
	page, home := read(t, "docs/data-format.md"), NewHome(t).WithoutPostgres()
	home.Serve(NewUpstream(t).URL).Tell("I keep bees.")
	home.Run("backup", "backups")

	var version int
	var tables string
	db := home.DB()
	Must(t, db.QueryRow(`PRAGMA user_version`).Scan(&version))
	Must(t, db.QueryRow(`SELECT group_concat(name, ' ' ORDER BY name) FROM sqlite_schema WHERE type = 'table'`).Scan(&tables))
	postgres, _ := filepath.Glob(root + "/internal/postgres/migrations/*.sql")
	files, _ := filepath.Glob(filepath.Join(home.DataDir, "*"))

	want := []string{
		fmt.Sprintf("'PRAGMA user_version'\n%d\n", version),
		fmt.Sprintf("| SQLite | %d |", version),
		fmt.Sprintf("| PostgreSQL | %d |", len(postgres)),
		fmt.Sprintf("| An export | %d |", gjson.Get(home.Run("export"), "version").Int()),
	}
	for _, file := range files {
		want = append(want, code(filepath.Base(file)))
	}
	for _, text := range want {
		if !strings.Contains(page, text) {
			t.Errorf("docs/data-format.md lacks %q", text)
		}
	}

	_, rest, _ := strings.Cut(page, "\n## Tables\n")
	section, _, _ := strings.Cut(rest, "\n## ")
	var described []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` ").FindAllStringSubmatch(section, -1) {
		described = append(described, row[1])
	}
	slices.Sort(described)
	if got := strings.Join(described, " "); got != tables {
		t.Errorf("docs/data-format.md has the tables\n%s\nand the database\n%s", got, tables)
	}
}

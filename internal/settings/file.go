package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/joho/godotenv"

	"hamr/internal/lang"
)

var assignment = regexp.MustCompile(`^\s*(?:export\s+)?(\w+)\s*(?:[=:]\s*(.*))?`)

// readFile reads a file of NAME=value lines, if there is one. Only a fault in
// one of our own variables is an error: a .env may belong to another program,
// and hold secrets that no message should quote.
func readFile(path string, getenv func(string) string, notes io.Writer) (get func(variable string) string, err error) {
	values := map[string]string{}
	get = func(variable string) string { return values[variable] }
	if info, _ := os.Stat(path); info == nil || info.IsDir() { // Python's virtual environments are often called .env
		return get, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _ = lang.Decode(data) // a comment in another encoding does no harm
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n") {
		parts := assignment.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		name := strings.ToUpper(parts[1])
		values[name], err = parseValue(parts[2], values, getenv)
		if parts[2] == "" && !strings.ContainsAny(parts[0], "=:") {
			err = errors.New("has no =")
		}
		switch ours := slices.ContainsFunc(table, func(s setting) bool { return s.variable() == name || slices.Contains(s.aliases, name) }); {
		case ours && err != nil:
			return nil, fmt.Errorf("%s, line %d: %s %w", path, i+1, name, err)
		case !ours && strings.HasPrefix(name, "HAMR_"):
			fmt.Fprintf(notes, "ignoring %s in %s, which is not a setting\n", name, path)
		}
	}
	return get, nil
}

// parseValue removes quotes and comments and, outside single quotes, expands
// $NAME, ${NAME} and ${NAME:-default} from earlier lines and the environment.
func parseValue(text string, earlier map[string]string, getenv func(string) string) (string, error) {
	// godotenv would expand a variable of the environment to nothing.
	parsed, err := godotenv.Unmarshal("V=" + strings.ReplaceAll(text, "$", "\x00"))
	value := strings.ReplaceAll(parsed["V"], "\x00", "$")
	switch {
	case err != nil:
		return "", errors.New("has a quote that is not closed")
	case !utf8.ValidString(text):
		return "", errors.New("is not in UTF-8")
	case strings.HasPrefix(text, "'"):
		return value, nil
	}
	value = os.Expand(value, func(reference string) string {
		name, fallback, optional := strings.Cut(reference, ":-")
		expansion := cmp.Or(earlier[strings.ToUpper(name)], getenv(name), fallback)
		if expansion == "" && !optional {
			err = errors.New("refers to a variable that is not set; for a plain $, put the value in single quotes")
		}
		return expansion
	})
	return value, err
}

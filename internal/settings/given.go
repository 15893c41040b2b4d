package settings

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Serving are the groups of "hamr serve".
const Serving = Server | Upstream | Store | Models | Recall | Agents | Backups | Keeping

// Given is what a shell gave a command, and so what a later process needs to arrive at the same
// settings. It holds secrets. It leaves out hamr.env, which that process reads for itself.
type Given struct {
	Flags     map[string]string
	Variables map[string]string // from the environment and from .env
	Relative  bool              // some value depends on the working directory
}

// ambient matches the variables that hamr, its libraries or Go read beside the settings.
var ambient = regexp.MustCompile(`(?i)^(HOME|USERPROFILE|(LOCAL)?APPDATA|XDG_(DATA|CONFIG|CACHE)_HOME|PATH|TZ|ZONEINFO|` +
	`HF_\w+|HUGGING_?FACE_\w+|TRANSFORMERS_OFFLINE|(HTTPS?|NO)_PROXY|SSL_CERT_(FILE|DIR)|PG[A-Z_]+|GO(GC|MEMLIMIT|MAXPROCS|DEBUG))=`)

// Matters reports whether a NAME=value of the environment could change what hamr does.
func Matters(assignment string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(assignment), "=")
	return ambient.MatchString(assignment) || strings.HasPrefix(name, "HAMR_") || strings.HasPrefix(name, "AWS_") ||
		slices.ContainsFunc(table, func(s setting) bool { return slices.Contains(s.aliases, name) })
}

// Record is Load, and also returns what was given.
func (f Flags) Record(notes io.Writer) (*Settings, *Given, error) {
	g := &Given{Flags: map[string]string{}, Variables: map[string]string{}}
	for _, assignment := range os.Environ() {
		if name, value, _ := strings.Cut(assignment, "="); ambient.MatchString(assignment) {
			g.Variables[name] = value
			g.watch(name, value)
		}
	}
	f.set.Visit(func(flag *pflag.Flag) {
		g.Flags[flag.Name] = flag.Value.String()
		g.watch(setting{flag: flag.Name}.variable(), flag.Value.String())
	})
	f.given = g
	s, err := f.Load(notes)
	return s, g, err
}

// Resume returns the settings of a server whose environment has the Variables of a Given, and whose flags are these.
func Resume(flags map[string]string, notes io.Writer) (*Settings, error) {
	f := Bind(pflag.NewFlagSet("", pflag.ContinueOnError), Serving)
	for name, value := range flags {
		if err := f.set.Set(name, value); err != nil {
			return nil, err
		}
	}
	f.resume = true
	return f.Load(notes)
}

func (f Flags) dotenv(notes io.Writer) (func(string) string, error) {
	if f.resume {
		return func(string) string { return "" }, nil
	}
	get, err := readFile(".env", os.Getenv, notes)
	return f.given.keeping(get), err
}

// keeping notes the variables that are found through get. Of two with one name, the first outranks the other.
func (g *Given) keeping(get func(string) string) func(string) string {
	if g == nil {
		return get
	}
	return func(name string) string {
		value := g.watching(get)(name)
		if strings.TrimSpace(value) != "" && g.Variables[name] == "" {
			g.Variables[name] = value
		}
		return value
	}
}

// watching only looks out for relative paths.
func (g *Given) watching(get func(string) string) func(string) string {
	if g == nil {
		return get
	}
	return func(name string) string {
		g.watch(name, get(name))
		return get(name)
	}
}

// folder matches the variables for folders, which need not exist yet.
var folder = regexp.MustCompile(`_(DIR|TO|PATH|HOME|CACHE)$`)

// watch takes any value that names a file for a path, since a model's name or a key may be one.
func (g *Given) watch(name, value string) {
	for _, path := range append(strings.Split(value, ","), value) {
		path = ExpandHome(strings.TrimSpace(path))
		if path != "" && !filepath.IsAbs(path) && !strings.Contains(path, "://") {
			_, err := os.Stat(path)
			g.Relative = g.Relative || err == nil || folder.MatchString(name)
		}
	}
}

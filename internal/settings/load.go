package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"hamr/internal/access"
	"hamr/internal/upstream"
)

// Flags are the settings of one command.
type Flags struct {
	set    *pflag.FlagSet
	groups Group
	given  *Given // if not nil, it notes what Load reads
	resume bool   // .env was read before, and is in the environment
}

// Bind adds the flags of the groups to a command's set.
func Bind(set *pflag.FlagSet, groups Group) Flags {
	for _, s := range table {
		if s.group&groups != 0 {
			set.Var(&flagValue{text: s.initial, kind: s.value}, s.flag, s.help)
			if s.value == switchValue {
				set.Lookup(s.flag).NoOptDefVal = "true"
			}
		}
	}
	return Flags{set: set, groups: groups}
}

// Bound returns the settings of a command for which Bind was called.
func Bound(set *pflag.FlagSet, groups Group) Flags { return Flags{set: set, groups: groups} }

type flagValue struct {
	text, kind string
	given      bool
}

func (v *flagValue) String() string { return v.text }
func (v *flagValue) Type() string   { return v.kind }

// Set lets a list be given in several flags.
func (v *flagValue) Set(text string) error {
	if v.given && strings.HasSuffix(v.kind, "...") {
		text = v.text + "," + text
	}
	v.text, v.given = text, true
	return nil
}

// place is where variables are set.
type place struct {
	name string
	get  func(variable string) string
}

// source is one rank in the order of precedence.
type source struct {
	places  []place
	aliases bool // look for the aliases in it, not for our own variables
	report  bool // the user might not expect hamr to read it
}

// Load returns the settings, each from the first place that has it. It tells
// notes what it took from .env and from aliases.
func (f Flags) Load(notes io.Writer) (*Settings, error) {
	sources, err := f.sources(notes)
	if err != nil {
		return nil, err
	}
	s := &Settings{Zone: time.Local}
	s.Guard.Trust = access.Loopback
	for _, setting := range table {
		if setting.group&f.groups == 0 {
			continue
		}
		if err := f.load(s, setting, sources, notes); err != nil {
			return nil, err
		}
	}
	if f.groups&Backups != 0 {
		loadAWS(s, sources)
	}
	if s.DataDir == "" && s.Database == "" {
		s.DataDir, err = defaultDataDir()
	}
	return s, err
}

func (f Flags) load(s *Settings, setting setting, sources []source, notes io.Writer) error {
	parse := func(value, origin string) error {
		if err := setting.parse(s, value); err != nil {
			return fmt.Errorf("%s: %w", origin, err)
		}
		return nil
	}
	flag := f.set.Lookup(setting.flag)
	asFlag := fmt.Sprintf("--%s %q", flag.Name, setting.shown(flag.Value.String()))
	if flag.Changed {
		return parse(flag.Value.String(), asFlag)
	}
	for _, src := range sources {
		value, origin := src.lookup(setting)
		if value == "" {
			continue
		}
		err := parse(value, origin)
		if src.aliases && errors.Is(err, upstream.ErrLoop) {
			// Open WebUI's variable of the same name is rightly pointed at hamr.
			fmt.Fprintf(notes, "ignoring %s, which points at hamr itself\n", origin)
			continue
		}
		if src.report && err == nil {
			fmt.Fprintf(notes, "using %s\n", origin)
		}
		return err
	}
	if setting.initial == "" {
		return nil
	}
	return parse(setting.initial, asFlag)
}

// lookup returns a setting's value in this source, and words that say where it is.
func (src source) lookup(s setting) (value, origin string) {
	variables := []string{s.variable()}
	if src.aliases {
		variables = s.aliases
	}
	var values, assignments []string
	for _, variable := range variables {
		v := ""
		for _, p := range src.places {
			if v = strings.TrimSpace(p.get(variable)); v != "" {
				value, assignments = v, append(assignments, variable+"="+s.shown(v)+" from "+p.name)
				break
			}
		}
		values = append(values, v)
	}
	if value != "" && len(values) == 2 { // PROXY_HOST and PROXY_PORT
		value = net.JoinHostPort(cmp.Or(strings.Trim(values[0], "[]"), defaultHost), cmp.Or(values[1], defaultPort))
	}
	return value, strings.Join(assignments, " and ")
}

// shown returns a value as it may be printed.
func (s setting) shown(value string) string {
	if s.value == secretValue || s.value == hooksValue || hasSecretKey(value) || s.flag == "database" {
		return "(hidden)"
	}
	if u, err := url.Parse(value); err == nil && u.User != nil {
		return u.Redacted()
	}
	return value
}

func (f Flags) sources(notes io.Writer) ([]source, error) {
	environment := place{"the environment", f.given.keeping(os.Getenv)}
	sources := []source{{places: []place{environment}}}
	if f.groups&Server != 0 {
		dotenv, err := f.dotenv(notes)
		if err != nil {
			return nil, err
		}
		sources = append(sources,
			source{places: []place{{".env", dotenv}}, report: true},
			source{places: []place{environment, {".env", dotenv}}, aliases: true, report: true})
	}
	if dir, err := configDir(); err == nil {
		for _, path := range []string{filepath.Join(dir, "hamr.env"), filepath.Join(dir, "hamr", "hamr.env")} {
			get, err := readFile(path, environment.get, notes)
			if err != nil {
				return nil, err
			}
			sources = append(sources, source{places: []place{{path, f.given.watching(get)}}})
		}
	}
	return sources, nil
}

// configDir honours XDG_CONFIG_HOME on every system, as the data and the cache do theirs.
func configDir() (string, error) {
	if dir := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	return os.UserConfigDir()
}

// Reference returns the settings as a Markdown table.
func Reference() string {
	code := func(words ...string) string {
		if len(words) == 0 || words[0] == "" {
			return ""
		}
		return "`" + strings.Join(words, "`, `") + "`"
	}
	rows := []string{"| Flag | Variable | Alias | Default | Meaning |", "|---|---|---|---|---|"}
	for _, s := range table {
		cells := []string{code(strings.TrimSuffix("--"+s.flag+" "+s.value, " "+switchValue)), code(s.variable()), code(s.aliases...), code(s.initial), strings.ReplaceAll(s.help, "*", "`*`")}
		rows = append(rows, "| "+strings.Join(cells, " | ")+" |")
	}
	return strings.Join(rows, "\n") + "\n"
}

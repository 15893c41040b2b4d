package secrets

import (
	_ "embed"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

// The rules are those of gitleaks (github.com/gitleaks/gitleaks), unchanged,
// under the MIT licence beside them. They are shipped as data because its
// config package brings Viper and a logger, and compiles every rule on loading.
//
//go:generate sh -c "go mod download github.com/zricethezav/gitleaks/v8@v8.30.1 && cd gitleaks && d=`go env GOMODCACHE`/github.com/zricethezav/gitleaks/v8@v8.30.1 && install -m 644 ${DOLLAR}d/config/gitleaks.toml ${DOLLAR}d/LICENSE ."
//go:embed gitleaks/gitleaks.toml
var gitleaksFile string

type allowlist struct {
	Condition, RegexTarget    string
	Paths, Regexes, StopWords []string

	once     sync.Once
	compiled []*regexp.Regexp
}

var (
	credentialName = lazy(`(?i)^[^=:,>]*(?:api|auth|cred|passw|secret|token|(?:access|private|signing|encryption|master).?key)`)
	identifier     = lazy(`^(?i:[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.?$`) // a commit or a UUID
	assignment     = lazy(`^[\w.-]+(?: (?i:key|token|secret))?["' ]*[=:]`)
)

func gitleaksRules() (rules []*rule) {
	var file struct {
		Allowlist *allowlist
		Rules     []struct {
			ID, Regex, Path string
			Keywords        []string
			Entropy         float64
			SecretGroup     int
			Allowlists      []*allowlist
		}
	}
	if err := toml.Unmarshal([]byte(gitleaksFile), &file); err != nil {
		panic(err) // the file is embedded
	}
	for _, r := range file.Rules {
		// A chat has no path, and our own rule for private keys takes less of the text around them.
		if r.Path != "" || r.ID == "private-key" {
			continue
		}
		lists := slices.Concat(r.Allowlists, []*allowlist{file.Allowlist})
		rules = append(rules, &rule{
			keywords: r.Keywords, pattern: lazy(r.Regex), group: r.SecretGroup, opaque: true,
			accept: func(f found) bool {
				return entropy(f.secret) > r.Entropy && !worthKeeping(r.ID, f) &&
					!slices.ContainsFunc(lists, func(l *allowlist) bool { return l.allows(f) })
			},
		})
	}
	return rules
}

// worthKeeping narrows rules that were written for source code. In a chat,
// "access code: …" opens a door, and "the auth fix, …" goes on with a commit.
func worthKeeping(id string, f found) bool {
	named := func() bool { return credentialName().MatchString(f.match) && assignment().MatchString(f.match) }
	switch id {
	case "sourcegraph-access-token":
		return identifier().MatchString(f.secret)
	case "generic-api-key":
		return (len(f.secret) < 24 || identifier().MatchString(f.secret)) && !named()
	}
	return false
}

func (l *allowlist) allows(f found) bool {
	if l.Condition == "AND" && len(l.Paths) > 0 {
		return false
	}
	l.once.Do(func() {
		for _, pattern := range l.Regexes {
			l.compiled = append(l.compiled, regexp.MustCompile(pattern))
		}
	})
	target, lower := f.secret, strings.ToLower(f.secret)
	switch l.RegexTarget {
	case "match":
		target = f.match
	case "line":
		target = f.around
	}
	return slices.ContainsFunc(l.StopWords, func(word string) bool { return strings.Contains(lower, word) }) ||
		slices.ContainsFunc(l.compiled, func(re *regexp.Regexp) bool { return re.MatchString(target) })
}

// entropy is Shannon's, in bits a byte.
func entropy(s string) (bits float64) {
	var counts [256]int
	for _, c := range []byte(s) {
		counts[c]++
	}
	for _, n := range counts {
		if p := float64(n) / float64(len(s)); n > 0 {
			bits -= p * math.Log2(p)
		}
	}
	return bits
}

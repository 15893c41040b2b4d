package secrets

import (
	"math"
	"strings"
)

const (
	// quoted has a group for each kind of quotation mark.
	quoted = `"([^"\n]+)"|'([^'\n]+)'|\x60([^\x60\n]+)\x60|“([^”\n]+)”`
	// bare is a word without the punctuation that follows it.
	bare         = `([^\s"'\x60“*=>][^\s"'\x60]*[^\s"'\x60.,;:?)}*\\])`
	passwordName = `(?:pass(?:word|wd|phrase)|_pass|pwd)`
	keyName      = `(?:(?:api|secret|access)[_-]?key|(?:api|access|auth|refresh)[_-]?token|(?:client|jwt)[_-]?secret|(?-i:SECRET|TOKEN))`
	equals       = `["']?[ \t]*(?::=|=>|[=:])[ \t]*`
)

var (
	// placeholder matches what stands in for a secret in code and examples.
	placeholder = lazy(`(?i)^(?:\$[a-z_]+$|\$[({]|[{<\[]|%[\w(]+[%)]|%s$|[*x.•…]+$|your|(?:none|null|nil|true|false|(?:(?:my|new|db|user|the)[_-]?)?(?:pass|password|passwd|pwd|secret|token|key))$|/(?:home|users|root|run|etc|var|tmp|usr)\b)`)
	// code matches a call, an index, a member or a name of several words.
	code = lazy(`^(?:[A-Za-z_][\w.]*[(\[<]|[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]\w*)+!?$|[A-Za-z]+(?:[_-][A-Za-z]+)+$|\w+://)`)
	// odd matches what no ordinary word has.
	odd = lazy(`[A-Za-z].*\d|\d.*[A-Za-z]|^\d{4,}$|[@#$%^&+].*\w|\w[!@#$%^&*+]+\w`)
	// measure matches "8-character", "256-bit" and the like.
	measure = lazy(`(?i)^(?:\d+[-+]\d*(?:[a-z]{3,})?|(?:sha|md|aes|base|argon|pbkdf|utf)-?\d+(?:id)?(?:-[a-z]+)?|\d+(?:ms|px|%))$`)
	// describes matches the words that end "my password is …" without giving it away.
	describes = lazy(`(?i)(?:ed|ing|ble|ful|less|ous|where|thing)$|^(?:weak|strong|long|short|wrong|right|(?:in)?correct|(?:in)?valid|(?:in)?secure|(?:un)?safe|bad|good|great|fine|okay|simple|easy|hard|complex|old|new|lost|gone|stolen|forgotten|hidden|broken|private|public|unique|random|different|blank|empty|reset|there|here|that|this|what|mine|again|now|anymore|though|unknown|obvious|important|stupid|silly|rubbish|garbage)(?:er)?$`)
	base64Run = lazy(`[A-Za-z0-9+/]{16}`)
)

func isLiteral(f found) bool { return !placeholder().MatchString(f.secret) }

func isValue(f found) bool { return isLiteral(f) && !code().MatchString(f.secret) }

func isOdd(f found) bool {
	return isValue(f) && odd().MatchString(f.secret) && !measure().MatchString(f.secret)
}

// isQuotedOrOdd takes a quoted value at its word, unless it is a label or a message.
func isQuotedOrOdd(f found) bool {
	if strings.HasSuffix(f.match, f.secret) {
		return isOdd(f)
	}
	label := strings.Contains(f.secret, " ") && strings.Contains(strings.ToLower(f.secret), "password")
	return isLiteral(f) && !label && !strings.ContainsAny(f.secret[:1], " ),;")
}

// ownRules covers what gitleaks lacks, or lets pass as too short or too regular.
func ownRules() []*rule {
	passwords := []string{"passw", "passphrase", "_pass", "pwd"}
	return []*rule{
		{ // tokens with a well-known prefix
			keywords: strings.Fields("sk- sk_ rk_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ xox xapp- hf_ glpat- gsk_ xai- npm_ hamr_ aiza"),
			pattern: lazy(`\b(?:(?:sk-|[sr]k_(?:live|test)_|github_pat_|xox[abeprs]-|xapp-|glpat-|xai-|hamr_|AIza)[\w-]{12,}` +
				`|(?:gh[pousr]|hf|gsk|npm)_\w{12,})`),
			opaque: true,
			accept: func(f found) bool { return !isName(f.secret) },
		},
		{keywords: []string{"mysql", "mariadb"}, pattern: lazy(`\b(?:mysql\w*|mariadb) [^\n]{0,120}?\B-p['"]?([^\s'"]{4,})`), accept: isLiteral},
		{keywords: []string{"akia", "asia"}, pattern: lazy(`\b(?:AKIA[A-Z0-9]{12,}|ASIA[A-Z0-9]{16}\b)`), opaque: true},
		{keywords: []string{"eyj"}, pattern: lazy(`\beyJ(?:[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]+)*|[\w-]{400,})`)},
		{ // a private key, whole or cut short
			keywords: []string{"-----begin"},
			pattern: lazy(`-----BEGIN[ A-Z0-9]* PRIVATE KEY[ A-Z]*-----` +
				`(?:(?:-?[^-])*-----END[ A-Z0-9]*-----|(?:(?:\s|\\[nr])+[A-Za-z0-9+/=]{16,})+)`),
			ahead:  math.MaxInt,
			accept: func(f found) bool { return strings.Contains(f.secret, "\n") || base64Run().MatchString(f.secret) },
		},
		{ // a URL, or a connection string of Go's MySQL driver
			keywords: []string{"://", "@tcp("},
			pattern:  lazy(`://[^\s:/?#"'<>\[]*:([^\s/"'<>]+)@|\w:([^\s:"']+)@tcp\(`),
			ahead:    4096,
			accept:   func(f found) bool { return isLiteral(f) || strings.Trim(f.secret, "abcdefghijklmnopqrstuvw") == "" },
		},
		{
			keywords: []string{"authorization"},
			pattern:  lazy(`(?i)authorization["'\]]*[ \t]*[:=,][ \t]*["']?(?:bearer|basic|token)[ \t]+([\w.~+/=-]{5,}[\w=])`),
			accept: func(f found) bool {
				return isLiteral(f) && (len(f.secret) >= 20 || strings.Trim(f.secret, "abcdefghijklmnopqrstuvwxyz") != "" || strings.Contains(f.match, "Bearer"))
			},
		},
		{keywords: []string{"bearer "}, pattern: lazy(`(?i)bearer ([\w.~+/=-]{15,}[\w=])`), opaque: true, accept: isOdd},
		{ // PASSWORD=word, and the same in a connection string or a query, where no variable can be meant
			keywords: passwords,
			pattern: lazy(`(?:PASS(?:WORD|WD|PHRASE)|_PASS|_PWD)=([^\s"'\x60]*[^\s"'\x60,;)])|(?i:[;?&] ?|--)(?i:password|pwd)=([^\s"'\x60;&]+)` +
				`|(?m:_PASSWORD: +(\w+)\r?$)|\b(?:user|dbname|host)=[\w.-]+ password=([^\s"'\x60]+)`),
			accept: func(f found) bool {
				return isLiteral(f) && (!strings.ContainsAny(f.secret, "([") || isValue(f))
			},
		},
		{keywords: passwords, pattern: lazy(`(?i)` + passwordName + equals + `(?:` + quoted + `|([^\s"'\x60;&=>]*[^\s"'\x60.,;&:?)}*\\=>]))`), accept: isQuotedOrOdd},
		{
			keywords: []string{"_key", "-key", "apikey", "secret", "token"},
			pattern:  lazy(`(?i)` + keyName + equals + `["']?([\w.~+/-]{7,}[\w=]+[(\[]?)`),
			opaque:   true,
			accept:   isOdd,
		},
		{ // "the password for the router is hunter2"
			keywords: passwords,
			pattern: lazy(`(?i)\b` + passwordName + `(?:(?: (?:for|to|of|on|at)(?: [\w.@'’-]+){1,4}?)? (?:is|was)(?: now| still)?|['’]s| to):? +\**` +
				`(?:` + quoted + `|` + bare + `)`),
			accept: isQuotedOrOdd,
		},
		{ // "my password is swordfish."
			keywords: passwords,
			pattern:  lazy(`(?im)\b(?:(?:my|our)(?: [\w-]+)?|wi-?fi|admin|root) ` + passwordName + ` is:? +([a-z]{4,}(?:-[a-z]+){2,}|[a-z]{4,})(?:[.,;!](?:\s|$)|\s*$)`),
			accept:   func(f found) bool { return isLiteral(f) && !describes().MatchString(f.secret) },
		},
	}
}

// isName tells hf_hub_download from a token: its words are short, in one case,
// and hold no long number.
func isName(s string) bool {
	words := strings.FieldsFunc(s, func(r rune) bool { return r == '_' || r == '-' })
	for _, w := range words {
		if len(w) > 14 || len(w) > 5 && (strings.ContainsAny(w, "0123456789") || w != strings.ToLower(w)) {
			return false
		}
	}
	return !strings.HasPrefix(s, "xox") && !strings.HasPrefix(s, "sk-ant-")
}

package secrets

import (
	"strings"
	"testing"
)

const noise = "q7Zr2LmX9vB4" + "tK8wN3pYc6Hd" + "J5sF1gUe0aTi"

// Each case is the text before a secret, the secret, and the text after it.
var leaks = [][3]string{
	{"use ", "sk-" + noise, "."},
	{"use ", "sk-" + "ant-api03-" + noise, ", please"},
	{"密钥是", "ghp" + "_" + strings.Repeat("a", 30), "。"},
	{"", "github" + "_pat_" + noise, ""},
	{"", "xoxb" + "-1234567890-abcdef", ""},
	{"id ", "AKIA" + "IOSFODNN7EXAMPLE", ""},
	{"(", "hf" + "_" + noise, ")"},
	{"", "glpat" + "-" + noise[:19], ""},
	{"", "hamr" + "_" + noise, ""},
	{"jwt ", "eyJ" + "hbGciOiJIUzI1NiJ9.eyJ" + strings.Repeat(noise, 60) + "." + noise, " expired"},
	{"gitleaks knows ", "dop" + "_v1_" + strings.Repeat("0f1e2d3c4b5a6978", 4), " too"},
	{"signing_key = '", noise, "'"},
	{"postgres://ann:", "p@ss:w0rd", "@db.example:5432/app"},
	{"redis://:", "swordfish", "@cache"},
	{"ann:", "swordfish", "@tcp(db:3306)/app"},
	{"Server=db;Password=", "swordfish", ";Encrypt=true"},
	{"host=db password=", "swordfish", " sslmode=require"},
	{"Authorization: Bearer ", "abc.def", "\nAccept: */*"},
	{"key:\n", "-----BEGIN RSA PRIV" + "ATE KEY-----\n" + strings.Repeat(noise+"\n", 90) + "-----END RSA PRIVATE KEY-----", "\nthanks"},
	{"", "-----BEGIN PRIV" + "ATE KEY-----\n" + noise, "\nand so on"},
	{"mysql -u root -p", "Zq7hunter", " shop"},
	{"DB_PASSWORD=", "swordfish", "\nPORT=80"},
	{`{"password": "`, "two words", `"}`},
	{"password: ", "hunter2", ""},
	{"API_KEY=", "abcd1234", ""},
	{"my password is ", "hunter2", " and my cat is Tom"},
	{"My password is ", "swordfish", "."},
	{"The password for the router is ", "Tr0ub4dor&3", "."},
	{"I changed my password to \"", "correct horse", "\""},
}

func TestRedactTakesOnlyTheSecret(t *testing.T) {
	for _, c := range leaks {
		want := c[0] + mark + c[2]
		for _, text := range []string{c[0] + c[1] + c[2], want} {
			if got := Redact(text); got != want {
				t.Errorf("Redact(%q) = %q, want %q", text, got, want)
			}
		}
	}
}

func TestRedactKeepsWhatIsWorthRemembering(t *testing.T) {
	for _, text := range []string{
		"", "My booking reference is X7K9PQ, tracking 1Z999AA10123456784, phone +44 20 7946 0958.",
		"The door access code: 8Kq2Zr7Lm4Xw, the locker key: B47x9Qz2Lm8w, and the PIN is 4821.",
		"the auth fix: 9fceb02d0ae598e95dc970b74767f19372d61af8",
		"cache key = 3f2b8c1e-7d4a-4e9b-a6c5-0d1e2f3a4b5c",
		"the key: consistency", "my password is too weak", "My password is wrong.", "the password is 12 characters long",
		`api_key = os.environ["KEY"]`, "password = request.form['password']", "def login(password: str):",
		"connect(user=user, password=password)", `pw = input("Password: ") + input("Again: ")`,
		"PASSWORD=${DB_PASSWORD}", "Authorization: Bearer <token>", "MAX_TOKEN=4096", "PWD=/home/ann",
		"hf_hub_download_with_retries, hamr_recall_skipped_total and a task-based-approach-2024",
		"https://example.com:8443/@ann and ssh://git@example.com/repo",
	} {
		if got := Redact(text); got != text {
			t.Errorf("Redact(%q) = %q", text, got)
		}
	}
}

func TestRedactLongText(t *testing.T) {
	var text, want strings.Builder
	for i, c := range leaks {
		filler := "\n" + strings.Repeat("Nothing to see. ", i*i) + "\n"
		text.WriteString(c[0] + c[1] + c[2] + filler)
		want.WriteString(c[0] + mark + c[2] + filler)
	}
	if Redact(text.String()) != want.String() {
		t.Error("secrets in a long text are not redacted as they are alone")
	}
}

// A refreshed rule file must not hold a rule that would panic or never run.
func TestGitleaksRulesAreUsable(t *testing.T) {
	rules := gitleaksRules()
	if len(rules) < 200 {
		t.Errorf("only %d rules", len(rules))
	}
	for _, r := range rules {
		if len(r.keywords) == 0 || r.group > r.pattern().NumSubexp() || r.accept(found{secret: "abcdefghijklmnopqrstuvwxyz"}) {
			t.Errorf("unusable rule %s", r.pattern())
		}
	}
}

func FuzzRedactIsIdempotent(f *testing.F) {
	for _, c := range leaks {
		f.Add(c[0] + c[1] + c[1] + c[2] + c[0] + c[1])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if once := Redact(text); Redact(once) != once {
			t.Errorf("%q became %q, then %q", text, once, Redact(once))
		}
	})
}

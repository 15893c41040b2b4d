package ban

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"hamr/internal/memory"
	_ "hamr/internal/seeded"
)

// rulesOf takes texts between slashes as patterns.
func rulesOf(texts ...string) (rules []memory.Rule) {
	for _, text := range texts {
		rule := memory.Rule{Kind: memory.Ban, Text: text}
		if strings.HasPrefix(text, "/") {
			rule = memory.Rule{Kind: memory.Pattern, Text: strings.Trim(text, "/")}
		}
		rules = append(rules, rule)
	}
	return rules
}

func setOf(t rapid.TB, texts ...string) *Set {
	s, err := New(rulesOf(texts...))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestCheckNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		" ": "needs a phrase", "\xff": "UTF-8", strings.Repeat("é", maxHeld+1): "256 characters",
		"/(?=a)/": "look-around", "/a*/": "empty text", `/\b/`: "empty text", "/(ab){1,999}/": "too large",
	} {
		if err := Check(rulesOf(text)[0]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
	setOf(t, strings.Repeat("é", maxHeld), "a(b", "/a+/")
}

func TestCuts(t *testing.T) {
	// A bar divides the pieces of a stream.
	for _, c := range []struct{ ban, text, want string }{
		{"red fox", "One. A RED\u00a0\n Fox ran. Two.", "One. Two."},
		{"red fox", "One. A| red| f|ox| ran.| Two.", "One. A … Two."},
		{"red fox", "One.| Red| fox| ran.| Two.", "One. Two."},
		{"red fox", "A| red| f|lag", "A red flag"},
		{"fox", "Foxes!", "…"},
		{"fox", "One. Dr. Fox met Mr. Hen at 3.30 (\"late.\") Two.", "One. Two."},
		{"fox", "List:\n1. Hen\n2. Fox\n3. Owl", "List:\n1. Hen\n3. Owl"},
		{"fox", "One. Fox.\n\nTwo. Fox", "One.\n\nTwo."},
		{"fox", "<think>\nA fox.</think>Hi", "<think>\n</think>Hi"},
		{"狐", "你好。狐狸来了。再见。", "你好。再见。"},
		{"I can't", "I CAN’T. Fine.", "Fine."},
		{"Straße café", "STRASSE CAFE\u0301. Fine.", "Fine."},
		{"one. two", "One. One. Two. Two. Three.", "Three."},
		{`/\bcat\b/`, "A category. A cat. A cat", "A category."},
		{`/sk-\w+/`, "Key| sk|-a|bc|def.| Bye.", "Key … Bye."},
		{"/…|fox/", "A |fox. Hi.", "A Hi."},
	} {
		f, got := setOf(t, c.ban).Filter(""), ""
		for piece := range strings.SplitSeq(c.text, "|") {
			if f.Add(piece); piece != c.text {
				got += f.Release()
			}
		}
		if got += f.Flush(); got != c.want {
			t.Errorf("%q in %q: got %q, want %q", c.ban, c.text, got, c.want)
		}
	}
}

func TestRetries(t *testing.T) {
	for next, want := range map[string]string{
		" a hen.":                  "Hi. I saw a hen.",
		"   a hen.":                "Hi. I saw a hen.",
		"a hen.":                   "Hi. I saw a hen.",
		", at last, a hen.":        "Hi. I saw, at last, a hen.",
		"Hi. I saw a hen.":         "Hi. I saw a hen.",
		"Hi. We met a hen.":        "Hi. I saw… We met a hen.",
		"Hello! A hen.":            "Hi. I saw… Hello! A hen.",
		"Hi. I saw foxes too. Bye": "Hi. I saw … Bye",
		"":                         "Hi. I saw…",
	} {
		f, tries := setOf(t, "fox").Filter(""), 0
		f.Retry = func() bool { tries++; return tries == 1 }
		if f.Add("Hi. I saw foxes. Lost."); f.Prefill() != "Hi. I saw" {
			t.Fatalf("the prefill is %q", f.Prefill())
		}
		got := ""
		for _, r := range next {
			if f.Add(string(r)); f.seam == nil {
				got += f.Release()
			}
		}
		if got += f.Flush(); got != want {
			t.Errorf("%q: got %q, want %q", next, got, want)
		}
	}
}

func pieces(t *rapid.T) []string {
	return rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("aaabbbAcé  ..\n")), 0, 5, -1), 0, 20).Draw(t, "pieces")
}

var (
	phrases  = rapid.StringMatching(`[abé][ab. ]{0,3}[abc]`)
	patterns = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", "b", "c", " ", `\.`, "…", "a+", "b*", ".", ".*", `\s+`, `\b`, `\B`, "^", "$", "(?m:^)", "(?m:$)", "(ab|c)", "[^a]", "(?i:a){2}",
	}), 1, 4), func(parts []string) string { return "/" + strings.Join(parts, "") + "/" })
	bans = rapid.SliceOfN(rapid.OneOf(phrases, patterns).Filter(func(text string) bool { return Check(rulesOf(text)[0]) == nil }), 1, 3)
)

// oracle is package regexp's reading of the bans.
func oracle(texts []string) *regexp.Regexp {
	var all []string
	for _, rule := range rulesOf(texts...) {
		if rule.Kind == memory.Ban {
			rule.Text = "(?i)" + strings.Join(strings.Fields(regexp.QuoteMeta(rule.Text)), `\s+`)
		}
		all = append(all, "(?:"+rule.Text+")")
	}
	return regexp.MustCompile(strings.Join(all, "|"))
}

// Each property tries many texts, since a case is so cheap.
func often(t *testing.T, property func(t *rapid.T, texts []string, set *Set, banned *regexp.Regexp)) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			texts := bans.Draw(t, "bans")
			set, banned := setOf(t, texts...), oracle(texts)
			for range 5 {
				property(t, texts, set, banned)
			}
		}
	})
}

func TestNoMatchIsEverReleased(t *testing.T) {
	often(t, func(t *rapid.T, _ []string, set *Set, banned *regexp.Regexp) {
		prefill := rapid.SampledFrom([]string{"", "", "a", "b a", "c. "}).Draw(t, "prefill")
		f, got, retried := set.Filter(prefill), "", false
		f.Retry = func() bool { retried = rapid.Bool().Draw(t, "retry"); return retried }
		see := func(text string) {
			// The stream may break at any point.
			if got += text; banned.MatchString(got) || !banned.MatchString(prefill) && !strings.HasPrefix(got, prefill) && banned.MatchString(prefill+got) {
				t.Fatalf("released %q", got)
			}
		}
		for _, piece := range pieces(t) {
			retried = false
			if f.Add(piece); retried && rapid.Bool().Draw(t, "give up") {
				f.GiveUp()
			}
			see(f.Release())
		}
		see(f.Flush())
	})
}

func TestCleanTextPassesUnchanged(t *testing.T) {
	often(t, func(t *rapid.T, _ []string, set *Set, banned *regexp.Regexp) {
		f, text, got, matched := set.Filter(""), "", "", false
		f.Matched = func(memory.Rule, bool) { matched = true }
		for _, piece := range pieces(t) {
			f.Add(piece)
			text, got = text+piece, got+f.Release()
		}
		if got += f.Flush(); matched != banned.MatchString(text) || !matched && got != text {
			t.Fatalf("%q became %q; matched: %v", text, got, matched)
		}
	})
}

func TestOnlyWhatMayBecomeAMatchIsHeld(t *testing.T) {
	// Each ban is given with all the beginnings of its matches.
	for ban, beginnings := range map[string]string{
		"ab ac":        `(?i)a(b(\s+a?)?)?`,
		"aab":          `(?i)aa?`,
		`/b+\.c/`:      `b+\.?`,
		`/é[^\n]*cc/`:  `é[^\n]*`,
		`/\b(ab|ca)c/`: `\b(ab?|ca?)`,
	} {
		set, open := setOf(t, ban), regexp.MustCompile(`(?:`+beginnings+`)$`)
		rapid.Check(t, func(t *rapid.T) {
			f, text, got, matched := set.Filter(""), "", "", false
			f.Matched = func(memory.Rule, bool) { matched = true }
			for _, piece := range pieces(t) {
				f.Add(piece)
				if text, got = text+piece, got+f.Release(); !matched && text[len(got):] != open.FindString(text) {
					t.Fatalf("%s: released %q of %q", ban, got, text)
				}
			}
		})
	}
}

func TestALongMatchIsHeldInPartAndNeverCompleted(t *testing.T) {
	for _, ban := range []string{"/<.*>/", `/<x+\b/`} {
		f, got := setOf(t, ban).Filter(""), ""
		for _, r := range "<" + strings.Repeat("x", 3*maxHeld) + "> gone. Fine." {
			f.Add(string(r))
			if got += f.Release(); utf8.RuneCount(f.text[len(got):]) > maxHeld {
				t.Fatalf("%s: more than %d characters are held", ban, maxHeld)
			}
		}
		if got += f.Flush(); oracle([]string{ban}).MatchString(got) || !strings.HasSuffix(got, "Fine.") {
			t.Errorf("%s: released %q", ban, got)
		}
	}
}

func BenchmarkFilter(b *testing.B) {
	var texts []string
	for i := range 50 {
		texts = append(texts, string(rune('a'+i%26))+"n unusual phrase", `/\b\d{3}-\d{4}\b/`)
	}
	f := setOf(b, texts...).Filter("")
	for b.Loop() {
		f.Add(" word")
		f.Release()
	}
}

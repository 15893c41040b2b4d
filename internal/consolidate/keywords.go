package consolidate

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/recall"
)

// keywords are the words that say what some messages are about.
type keywords struct {
	all     []*keyword // best first
	byStem  map[string]*keyword
	phrases [][]string // runs of them as they were written
}

type keyword struct {
	written string
	score   float32
}

// generic words are common in requests on any subject.
var generic = lang.Set(`help need want wanted trying try looking look think thinking wondering know make sure get got getting go going went use using
	like really just also still maybe please thanks thank good great best new way ways tips ideas idea advice suggest recommend suggestions recommendations
	give tell show write explain let let's lot bit much many time today tomorrow yesterday week recently actually currently right now well
	one two three first last next back keep take find work works working start started planning plan decided anyway hi hello hey wow sounds
	love loving loved enjoy prefer avoid hate strongly strictly strong awesome amazing cool nice lovely glad happy super totally definitely kinda pretty
	feel feeling felt makes made making see seeing come came always never usually around every without within including based specific different
	example examples provide create ensure improve issue issues possible etc sorry yeah yes since after before until shouldn't already another
	live lives living moved called name stop keeps bought sold big news finally instead usual`)

// keywordsOf scores the user's words by how rare they are elsewhere, and in how
// many of the messages they stand. A word that a reply takes up is likely the subject.
func (d *Draft) keywordsOf(messages []*index.Entry) *keywords {
	k := &keywords{byStem: map[string]*keyword{}}
	voiced := slices.ContainsFunc(messages, func(m *index.Entry) bool { return m.Voice })
	uses := map[*keyword]float64{}
	for _, m := range messages {
		text, seen := lang.Clip(m.Text, cueBytes), map[*keyword]bool{}
		subject, own := recall.Subject(text), m.Voice || !voiced
		var phrase []string
		for word := range lang.Words(text) {
			gap, rest, _ := strings.Cut(text, word)
			folded := lang.Fold(word)
			telling := slices.Contains(subject, folded) && !generic[folded] && len(word) > 1 && !contracted(folded) && !isSpeaker(messages, word)
			text = rest
			if len(phrase) > 0 && (!telling || gap != " " && gap != "-" || len(phrase) == 3) {
				k.phrases, phrase = append(k.phrases, phrase), nil
			}
			if !telling {
				continue
			}
			stem := lang.English.Stem(folded)
			if own && k.byStem[stem] == nil {
				k.byStem[stem] = &keyword{strings.Clone(word), d.ix.Rarity(folded)}
				k.all = append(k.all, k.byStem[stem])
			}
			if own {
				phrase = append(phrase, word)
			}
			if w := k.byStem[stem]; w != nil && !seen[w] {
				uses[w], seen[w] = uses[w]+1, true
			}
		}
		k.phrases = append(k.phrases, phrase)
	}
	for w, n := range uses {
		w.score *= float32(math.Pow(n, 0.7))
		if unicode.IsDigit(rune(w.written[0])) || strings.HasSuffix(w.written, "ly") && w.written != "family" {
			w.score /= 2
		}
	}
	slices.SortStableFunc(k.all, func(a, b *keyword) int { return cmp.Compare(b.score, a.score) })
	return k
}

func contracted(word string) bool {
	head, _, found := strings.Cut(word, "'")
	return found && (lang.English.IsCommon(head) || generic[head])
}

// isSpeaker reports whether a word is a speaker's name.
func isSpeaker(messages []*index.Entry, word string) bool {
	return slices.ContainsFunc(messages, func(m *index.Entry) bool { return m.Name == word })
}

func (k *keywords) of(word string) *keyword { return k.byStem[stemOf(word)] }

func stemOf(word string) string { return lang.English.Stem(lang.Fold(word)) }

func (k *keywords) best(n int) (words []string) {
	for _, w := range k.all[:min(n, len(k.all))] {
		words = append(words, w.written)
	}
	return words
}

// share says how much of the subject a text has, from 0 to 1.
func (k *keywords) share(text string) float32 {
	var has, top float32
	seen := map[*keyword]bool{nil: true}
	for word := range lang.Words(text) {
		if w := k.of(word); !seen[w] {
			has, seen[w] = has+w.score, true
		}
	}
	for _, w := range k.all[:min(5, len(k.all))] {
		top += w.score
	}
	return min(1, has/max(top, math.SmallestNonzeroFloat32))
}

// title joins the two best phrases that have no word in common.
func (k *keywords) title() string {
	var parts []string
	used := map[*keyword]bool{}
	for range 2 {
		var best []string
		var most float32
		for _, phrase := range k.phrases {
			var score float32
			for _, word := range phrase {
				score += k.of(word).score
			}
			score /= float32(math.Pow(float64(len(phrase)), 0.6))
			if score > most && !slices.ContainsFunc(phrase, func(word string) bool { return used[k.of(word)] }) {
				best, most = phrase, score
			}
		}
		for _, word := range best {
			used[k.of(word)] = true
		}
		if best != nil {
			parts = append(parts, strings.Join(best, " "))
		}
	}
	return capitalised(cmp.Or(strings.Join(parts, ", "), "chat"))
}

func capitalised(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// stems returns those of the words that say what the start of a text is about. The set is only lent.
func (d *Draft) stems(text string) map[string]bool {
	if d.stemmed[text] == nil {
		d.stemmed[text] = map[string]bool{}
		for _, word := range recall.Subject(lang.Clip(text, cueBytes)) {
			if !generic[word] && !contracted(word) {
				d.stemmed[text][lang.English.Stem(word)] = true
			}
		}
	}
	return d.stemmed[text]
}

// shareWord reports whether two texts have one of those stems in common.
func (d *Draft) shareWord(a, b string) bool {
	others := d.stems(b)
	for stem := range d.stems(a) {
		if others[stem] {
			return true
		}
	}
	return false
}

package lang

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/turkish"
)

// Language says how the Latin-script words of a text are stemmed. Words in
// other scripts go by their script.
type Language uint8

const (
	// English is also the language of a text that gives no sign of another.
	English Language = iota
	// other is any that is not listed. Its Latin-script words are taken for English.
	other
	de
	nl
	sv
)

// A language is recognised by its common words, which are not searched for.
// Those of the first person come first.
type language struct {
	stem         func(*snowballstem.Env) bool
	self, common map[string]bool
}

var englishLanguage = language{english.Stem, Set(`i me my mine myself i'm i've i'd i'll im ive we our we're we've`), Set(`a an the this that these those some any each such
		i me my mine myself we us our ours you your yours yourself he him his she her hers it its they them their theirs
		i'm i've i'd i'll im ive we're we've you're you've you'd you'll he's she's it's they're that's there's what's whats who's where's let's
		am is are was were be been being do does did doing done have has had having can could will would shall should might
		don't doesn't didn't isn't aren't wasn't haven't can't won't dont
		what which who whom whose when where why how many much and or but if so as than then because while
		of in on at to for from by with about into up out over not no there here very too also just please`)}

var languages = []language{
	English: englishLanguage,
	other:   englishLanguage,
	de: {german.Stem, Set(`ich mich mir mein meine meinen meinem meiner wir unser unsere`), Set(`der die das den dem des ein eine einen einem einer ich du er sie es wir ihr mich mir dich dir uns
		mein meine meinen meinem meiner dein deine ist sind bin war habe hat haben wird kann nicht und oder aber dass
		mit von zu zum zur auf für bei im in an am aus nach auch was wer wie wo wann warum welche welcher welches`)},
	nl: {dutch.Stem, Set(`ik mij mijn wij ons`), Set(`de het een ik jij je hij zij wij we mij mijn jouw is ben zijn was heb heeft niet en of maar dat dit
		met van voor op in aan naar ook wat wie hoe waar wanneer welke`)},
	sv: {swedish.Stem, Set(`jag mig min mitt mina vi`), Set(`en ett den det jag du han hon vi mig min mitt mina din är var har inte och eller men att som
		med av för på i till från också vad vem hur när vilken`)},
	{french.Stem, Set(`je j'ai j'aime j'habite me moi mon ma mes nous notre`), Set(`le la les un une des du de je tu il elle nous vous ils me moi mon ma mes ton ta son sa ses ce cette
		est suis sont ai a ont j'ai c'est pas ne et ou mais que qui quoi quel quelle comment quand dans sur pour avec au aux en se`)},
	{spanish.Stem, Set(`yo me mi mis soy estoy tengo nuestro nuestra`), Set(`el la los las un una unos del de al yo tú él ella me mi mis tu su sus se lo le es soy son está estoy
		tengo he ha no y o pero que cuál cómo dónde cuándo quién en con por para a este esta muy`)},
	{portuguese.Stem, Set(`eu me meu minha meus minhas sou estou tenho`), Set(`o a os as um uma do da dos das de no na ao eu você ele ela me meu minha meus minhas seu sua se
		é sou são está estou tenho não e ou mas que qual como onde quando quem em com por para este esta muito`)},
	{italian.Stem, Set(`io mi mio mia miei sono ho`), Set(`il lo la i gli le un una uno del della di da al nel nella io tu lui lei mi mio mia miei suo sua si
		è sono ho ha non e o ma che cosa quale qual come dove quando chi in con per a questo questa molto`)},
	{turkish.Stem, Set(`ben benim bana beni biz`), Set(`bir bu şu ben sen o biz benim senin bana beni değil ve veya ama için ile de da mi mı mu çok var ne nasıl nerede kim hangi nedir`)},
}

// commonElsewhere are the common words of scripts that need no guess at the language.
var commonElsewhere = Set(`я ты он она мы вы они меня мне мой моя моё мои мою моего моей у в на с к о по за из от для и а но или не
	что кто как где когда какой какая это был была есть ли
	的 了 是 我 你 他 她 它 们 吗 呢 吧 在 和 有 这 那 个 不 也 都 很 什 么 哪 什么 我的 我们 你的 怎么 哪里 一个 私 何 です ます すか 私の 私は
	في من على إلى عن أنا هل ما هو هي`)

// Detect guesses the language of a text from its first words.
func Detect(text string) (best Language) {
	votes := make([]int, len(languages))
	var words, accented, otherScript int
	text = Clip(text, 300)
	plain := isASCII(strings.ReplaceAll(text, "’", ""))
	for word := range Words(text) {
		for _, l := range speakers[Fold(word)] {
			votes[l]++
		}
		words++
		if isASCII(word) {
			if plain && votes[English] >= 3+slices.Max(votes[de:]) { // the rest would hardly change it
				return English
			}
			continue
		}
		if first, _ := utf8.DecodeRuneInString(word); unicode.IsLetter(first) && !unicode.Is(unicode.Latin, first) {
			otherScript++
		} else if strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf && unicode.IsLetter(r) }) {
			accented++
		}
	}
	for l, n := range votes {
		if n >= 2 && n > votes[best] { // "hat" alone does not make German
			best = Language(l)
		}
	}
	if best == English && (otherScript > 2*votes[English] && 3*otherScript >= words || words >= 3 && accented > votes[English] && 4*votes[English] < words) {
		return other
	}
	return best
}

// speakers lists the languages in which a word is common.
var speakers = func() map[string][]Language {
	all := map[string][]Language{}
	for l, language := range languages {
		for word := range language.common {
			all[word] = append(all[word], Language(l))
		}
	}
	return all
}()

// Compounds reports whether the language writes several words as one.
func (l Language) Compounds() bool { return l == de || l == nl || l == sv }

// IsCommon reports whether a folded word is too common to search by.
func (l Language) IsCommon(word string) bool {
	return languages[l].common[word] || commonElsewhere[word]
}

// Stem returns the form under which a folded word is indexed.
func (l Language) Stem(word string) string {
	stem := languages[l].stem
	switch first, _ := utf8.DecodeRuneInString(word); {
	case unicode.Is(unicode.Cyrillic, first):
		stem = russian.Stem
	case unicode.Is(unicode.Arabic, first):
		stem = arabic.Stem
	case !unicode.Is(unicode.Latin, first):
		return word
	}
	// An elided article, as in l'été and dell'arte; else an ending, as in Anna's and İzmir'de.
	if head, tail, found := strings.Cut(word, "'"); found && elided[head] {
		word = tail
	} else if found && len(head) > 1 {
		word = head
	}
	if base, found := irregular[word]; found && l <= other {
		word = base
	}
	env := snowballstem.NewEnv(word)
	stem(env)
	return env.Current()
}

var elided = Set(`l d j m n s t c qu un dell nell sull dall all`)

// irregular leads from the English forms that no stemmer can undo to their
// base: what was told in the past tense is asked for with "did".
var irregular = func() map[string]string {
	bases := map[string]string{}
	for entry := range strings.FieldsSeq(`become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought
		catch:caught choose:chose,chosen come:came draw:drew,drawn drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen
		feed:fed feel:felt fight:fought find:found fly:flew,flown forget:forgot,forgotten get:got,gotten give:gave,given go:went,gone
		grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held keep:kept know:knew,known lead:led learn:learnt leave:left
		lend:lent lose:lost make:made mean:meant meet:met pay:paid ride:rode,ridden run:ran say:said see:saw,seen sell:sold send:sent
		shoot:shot sing:sang,sung sleep:slept speak:spoke,spoken spend:spent steal:stole,stolen swim:swam take:took,taken teach:taught
		tell:told think:thought throw:threw,thrown wake:woke wear:wore,worn win:won write:wrote,written
		child:children foot:feet knife:knives man:men mouse:mice person:people tooth:teeth wife:wives woman:women
		colour:color favourite:favorite,fave,fav`) {
		base, forms, _ := strings.Cut(entry, ":")
		for form := range strings.SplitSeq(forms, ",") {
			bases[form] = base
		}
	}
	return bases
}()

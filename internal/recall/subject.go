package recall

import (
	"regexp"
	"slices"
	"strings"

	"hamr/internal/dates"
	"hamr/internal/lang"
)

// Subject returns the folded words that say what a text is about. Small talk has none.
func Subject(text string) []string {
	if len(text) <= 120 { // in a longer one, set phrases are not worth their patterns
		return subjectOf(text, nil)
	}
	return slices.DeleteFunc(wordsOf(lang.Clip(text, 2000)), func(word string) bool { return talkWords[word] })
}

// subjectOf returns the folded words that say what a text is about, apart from the given dates.
func subjectOf(text string, without []dates.Mention) []string {
	for _, d := range slices.Backward(without) {
		text = text[:d.Start] + " " + text[d.End:]
	}
	words := wordsOf(withoutSetPhrases(text))
	words = slices.DeleteFunc(words, func(word string) bool { return talkWords[word] })
	if !slices.ContainsFunc(words, func(word string) bool { return !phatic[word] }) {
		return nil
	}
	return words
}

// wordsOf returns the folded words of a text, save the common ones.
func wordsOf(text string) (words []string) {
	language := lang.Detect(text)
	for word := range lang.Words(text) {
		word = lang.Fold(word)
		if !language.IsCommon(word) {
			words = append(words, word)
		}
	}
	return words
}

// withoutSetPhrases returns a text without the turns of phrase that would be taken for its subject.
func withoutSetPhrases(text string) string {
	if lower := lang.Fold(text); len(lower) < 200 && resuming.MatchString(lower) {
		text = resuming.ReplaceAllString(lower, " ")
		text = strings.ReplaceAll(text, " yet", "")
	}
	return aboutTalk.Replace(lookingBack.ReplaceAllString(forALiving.ReplaceAllString(courteous(text), "job"), " "))
}

var forALiving = regexp.MustCompile(`(?i)\bfor a living\b`)

var lookingBack = regexp.MustCompile(`(?i)\b(our|the|an?) (previous|earlier|last|past) (chat|conversation|discussion)s?\b|\b(earlier|previously|again|(bring|brought) up|in (total|order)|(walk|take) me through)\b`)

// courteous turns set courtesies into one phatic word.
func courteous(text string) string { return courtesy.ReplaceAllString(text, " thanks.") }

var courtesy = regexp.MustCompile(`(?i)(^|[,.!]|\bthanks)\s*((that|it|this)( really)? (works|worked|helps|helped|did it)( now)?|(happy|merry) \w+( year)?|sleep (well|tight)|` +
	`(have|enjoy) (a \w+|your) \w+|(that )?makes sense|(that )?sounds \w+|no (problem|worries)|never mind|take care|nice to meet you|what'?s new|long time no see|thank you for (the|your) help|thanks for (the|your) help)\s*($|[,.!?])`)

// talkVerbs and talkWords are about conversing itself, and so never the subject.
var (
	talkVerbs = lang.Set(`talk talked talking discuss discussed discussing chat chatted chatting speak spoke spoken
		say said tell told mention mentioned remind remember recall know ask asked
		gesprochen besprochen geredet gesagt erzählt parlé discuté hablamos hablado dije falamos conversamos parlato
		говорили обсуждали говорил говорила рассказывал рассказывала`)
	talkWords = union(talkVerbs, lang.Set(`conversation conversations session sessions summary summarize summarise recap
		ever only different various across throughout aspect aspects
		happen happened thing things stuff sort sorts kind kinds type types anything everything something else topic topics
		worüber haben avons parlé чём чем`))
	// aboutTalk takes the like out of scripts without spaces.
	aboutTalk = strings.NewReplacer("聊了", " ", "聊过", " ", "说了", " ", "说过", " ", "讨论了", " ", "谈了", " ", "話しました", " ", "話した", " ")
)

// phatic words keep a conversation going, and alone say nothing.
var phatic = lang.Set(`hi hello hey heya hiya howdy yo sup greetings good morning afternoon evening night day today welcome
	bye goodbye goodnight later see ya soon thanks thank thx ty cheers lot ok okay k kk alright all right sure yes yeah yep nope
	great nice cool awesome perfect fine well wow lol haha hmm oh ah sorry got going go doing how's hows meet again back friend buddy mate everyone test u r
	hallo guten morgen tag abend nacht danke tschüss geht's gehts geht servus moin bonjour bonsoir salut merci ça va revoir
	hola buenos buenas días tardes noches gracias adiós tal estás qué olá oi bom boa dia tarde noite obrigado obrigada tudo bem
	ciao buongiorno buonasera grazie stai hoi goedemorgen bedankt hej tack merhaba selam teşekkürler
	привет здравствуй здравствуйте добрый доброе день утро вечер спасибо пока дела مرحبا شكرا
	你好 您好 好 您 好吗 早上 早 上 上好 晚上 晚 谢谢 谢 再见 再 见 嗨 こん んに にち ちは んば ばん んは おは はよ よう あり りが がと とう
	안녕 안 녕 녕하 하 하세 세 세요 요 สว วั ัส สด ดี`)

func union(a, b map[string]bool) map[string]bool {
	for word := range a {
		b[word] = true
	}
	return b
}

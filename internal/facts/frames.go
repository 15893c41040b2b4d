package facts

import (
	"regexp"
	"strings"

	"hamr/internal/lang"
)

var (
	playStarts = mustPhrases(`let us (do/start/play/continue) (a/an/some/our/the) role-play/roleplay/rp/pretend, let us role play, role-play/roleplay as/with/that, role play as/with,
		pretend (that) you/i/we, pretend to be, in/for this role-play/roleplay/scene/scenario/game/story i/you/we, stay/remain in character, you play/be ... i will play/be,
		i will play (the/a/an) role/part, you be ... and i be a/an/the, let us play a game where, let us write a/our (short) story/scene, be my dungeon/game master,
		start/begin a/the role-play/roleplay, want to role-play/roleplay, let us continue the/our story, you be ... and i be your`)
	playEnds = mustPhrases(`out of character, ooc, stop/end/quit/exit (the/this/our) role-play/roleplay/role-playing/roleplaying/pretending/game/scene/act, stop (the) role play/playing,
		break/breaking/drop (the) character/act, enough (of) (the) role-play/roleplay/pretending, back to reality, back to (the) real life/world, in real life, done (with) (the) role-play/roleplay/pretending/role-playing,
		end of (the) role-play/roleplay/story/scene/game, role-play/roleplay/game (be) over`)
)

// maxFrameBytes bounds the search for a set-up, which comes early if at all.
const maxFrameBytes = 2000

// Plays reports whether a user's message begins or ends role-play, pretending
// or writing fiction. If it does both, only the later counts.
func Plays(text string) (starts, ends bool) {
	start, end := playBounds(text)
	return start > end, end > start
}

// playBounds returns the bytes at which play starts and ends, or -1.
func playBounds(text string) (start, end int) {
	ts := tokenize(lang.Clip(text, maxFrameBytes))
	start, end = -1, -1
	for i := 0; i < len(ts); i++ {
		denied := ts[max(0, i-3):i].has(negations) // "never break character"
		if j := playEnds.at(ts, i); j >= 0 && !denied {
			end, i = ts[i].start, j-1
		} else if !denied && start <= end && ts.at(i-1) != "i" && ts.at(i-1) != "to" && playStarts.at(ts, i) >= 0 {
			start = ts[i].start
		}
	}
	return start, end
}

var (
	// fenced matches code, block quotes, and quotations that are more than a title or a term.
	fenced = regexp.MustCompile("(?s:```.*?(```|$))|" + `(?m:^\s*>.*$)|(^|[\s:(])(["“][^"“”]*(\b(?i:i|my|we|our)\b|[.!?] )[^"“”]*["”]|['‘](?i:i|my|we)\b.*['’])`)
	// premise matches the start of a sentence under which the rest of a message is made up or quoted.
	premise = regexp.MustCompile(`(?i)(^|[.!?\n]\s*)((ok|okay|so|now|please|can you|could you),? )*(suppose|imagine|assume|hypothetically|let['’]?s (say|assume|imagine|suppose)|say (i|we|my)|what if|speaking as (?-i:[A-Z])\w+|translate|how (do|would) (you|i) say)\b|^\s*\*\w+s [^*]+\*`)
	// handover matches the words that hand over a text to work on, up to where it starts.
	handover = regexp.MustCompile(`(?i)\b(translat\w+|proofread|rewrite|rephrase|reword|paraphrase|summari[sz]e|correct|edit|polish|improve|fix|check|continue|classify|analy[sz]e|` +
		`say|says|said|wrote|writes|reads|sent|(the )?following|example|sentence|paragraph|passage|essay|draft|e-?mail|letter|message|text|review|lyrics|poem|story|bio|line|transcript|monologue|dialogue|post)\b[^.!?:\n]{0,80}(:\s|[.?:]\s*\n)|(?m)^\s*dear \w+`)
	// disowning matches the words that take back what stands before them, or hand it over as a text to work on.
	disowning = regexp.MustCompile(`(?i)[.!?,;…(\n]\s*((ok|okay|now|please|can you|could you|no,|nah|lol|haha|ha|i['’]?m|i was),? )*(` +
		`((just|only) (kidding|joking)|kidding|joking|jk|j/k|that was a (joke|lie))( lol| haha| of course| obviously)?\s*([.!,;)\n]|[^\pL\s]|$)|` +
		`(translate|proofread|rephrase|reword|paraphrase|how (do|would) (you|i) say) (that|the above|it into|this (in|into|to) \pL+( please)?[.!?\s]*$)|say that in (?-i:[A-Z]))`)
)

// ownWords returns text with all that the speaker only quotes, plays or hands
// over blanked out, so that offsets stay as they were.
func ownWords(m Message, text string) string {
	own := []byte(text)
	blank := func(start, end int) { copy(own[start:end], strings.Repeat("\n", end-start)) }
	if m.Story {
		return text
	}
	start, end := playBounds(text)
	if setUp, _ := Plays(m.Before); m.Playing || setUp {
		if end < 0 {
			return ""
		}
		blank(0, end)
	}
	if start > end {
		blank(strings.LastIndexAny(text[:start], ".!?\n")+1, len(text))
	}
	for _, quoted := range fenced.FindAllStringIndex(text, -1) {
		blank(quoted[0], quoted[1])
	}
	for _, at := range disowning.FindAllStringIndex(text, -1) {
		blank(0, at[1])
	}
	if at := handover.FindStringIndex(text); at != nil {
		blank(at[1], len(text))
	}
	if at := premise.FindStringIndex(text); at != nil {
		blank(min(at[0]+1, at[1]), len(text))
	}
	return string(own)
}

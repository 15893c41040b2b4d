package recall

import (
	"slices"
	"strings"

	"github.com/clipperhouse/uax29/v2/sentences"

	"hamr/internal/lang"
)

const (
	gistBytes = 500
	endBytes  = 16 << 10 // of each end of a paste are read
)

// gistOf returns a short message whole. Of a long one, which is mostly a paste,
// it returns the sentences that are most like a request.
func gistOf(text string) string {
	if len(text) <= gistBytes {
		return text
	}
	if len(text) > 2*endBytes {
		text = lang.Clip(text, endBytes) + "\n" + text[len(lang.Clip(text, len(text)-endBytes)):]
	}
	var all []string
	for it := sentences.FromString(text); it.Next(); {
		if sentence := strings.TrimSpace(it.Value()); strings.Trim(sentence, "`-=_\"'") != "" {
			all = append(all, lang.Clip(sentence, gistBytes/2))
		}
	}
	if len(all) == 0 {
		return ""
	}
	likeness := make([]int, len(all))
	for i, sentence := range all {
		likeness[i] = requestLikeness(sentence, min(i, len(all)-1-i))
	}
	var gist []string
	room, best := gistBytes, slices.Max(likeness)
	for i, sentence := range slices.Backward(all) { // people ask last more often than first
		if likeness[i] >= max(best-1, 1) && len(sentence) < room {
			gist, room = append(gist, sentence), room-len(sentence)-1
		}
	}
	slices.Reverse(gist)
	return strings.Join(gist, " ")
}

// requestLikeness rates a sentence that has so many others between it and the nearer end of its message.
func requestLikeness(sentence string, fromEnd int) (n int) {
	n = max(0, 2-fromEnd)
	if lang.IsQuestion(sentence) {
		n += 3
	}
	if speaksOfSelf(sentence) {
		n += 2
	}
	return n
}

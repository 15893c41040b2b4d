package consolidate

import (
	"regexp"
	"strings"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// The cues are English, save for the shape of a reference number.

var (
	deciding = lang.Pattern(`(let's|i'll|we'll|i\swill|we\swill)\s(go|stick)\swith|(i|we)('ve|\shave)?\s(finally\s)?(decided|settled\son|chosen?|agreed|signed|booked|finished|shipped|launched|submitted)
		|(that|it)('s|\sis)\s(settled|decided|agreed|done|sorted|fixed|solved)|that\s(fixed|solved|settles|did)\sit|(it|that)\sworks\snow|problem\ssolved|final\sdecision`)
	promising = lang.Pattern(`(i|we|they|team|engineer|technician|someone|colleague)('ll|\swill)\s(\w+\s)?(send|e-?mail|call|phone|ring|text|contact|refund|credit|replace|ship|dispatch|deliver|escalate|chase|follow\sup|get\sback|update\syou|let\syou\sknow|remind|book|arrange|visit|come|collect|look\sinto|be\sin\stouch|waive|cancel)
		|(i|we)('ve|\shave)\s(\w+\s|had\sto\s)?(moved?|reschedul\w+|cancel|opened|raised|logged|escalated|booked|scheduled|refunded|credited|issued|cancell?ed|ordered|reserved|arranged|waived|sent)
		|you('ll|\swill|\sshould)\s(receive|hear)|(refund|replacement|order|parcel|ticket|case|claim|appointment)\s(has\sbeen|will\s(be|arrive|reach|ship)|is\s(booked|confirmed|on\sits\sway))
		|(we|i)('re|'m|\sare|\sam)\s(still\s)?waiting\s(for|on)`)
	referring = regexp.MustCompile(`(?i:\b(ticket|case|order|ref|reference|booking|confirmation|tracking|claim|invoice|policy|account|rma)\b( (number|no|id|code|is|was))*)[ :.#*(]*[A-Z-]*\d[A-Z-]*\d[A-Z-]*\d|(?i:\b(code|pin) is )\d{4}|\b[A-Z]{2,4}-\d{5,}\b`)
)

// cueBytes is how much of each end of a message is searched for cues.
const cueBytes = 1000

// decides reports whether a text tells of a decision or a milestone.
func decides(text string) bool {
	return deciding.MatchString(lang.Fold(lang.Clip(text, cueBytes)))
}

// pledges returns the passages of a message that have a reference number, or a commitment of the assistant's.
func pledges(m *index.Entry) (passages []int) {
	for p, span := range m.Passages {
		if span.Start > cueBytes && int(span.End) < len(m.Text)-cueBytes || m.Traits[p]&lang.Question != 0 && m.Role != memory.User {
			continue
		}
		text := span.In(m.Text)
		if strings.ContainsAny(text, "0123456789") && referring.MatchString(text) || m.Role == memory.Assistant && mayPromise(text) && promising.MatchString(lang.Fold(text)) {
			passages = append(passages, p)
		}
	}
	return passages
}

// mayPromise spares most passages the pattern.
func mayPromise(text string) bool {
	for _, part := range [...]string{"ll ", "ve ", "should ", "has been", " is booked", " is confirmed", "its way", "waiting"} {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// answers reports whether a message follows a question.
func answers(m, before *index.Entry) bool {
	return before != nil && before.Speaker() != m.Speaker() && lang.IsQuestion(before.Text)
}

package bench

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"hamr/internal/memory"
)

// CoherenceName selects both scripts.
const CoherenceName = "coherence"

// Script is a long exchange, all written beforehand but for the replies to its probes.
// Its file has a case's lines for checks, and these:
//
//	system     the system prompt
//	days ago   starts an earlier conversation
//	today      starts the last one
//	user       a message of the conversation; so is assistant
//	probe      starts a probe, and names it
//	ask        its message, which follows today's conversation so far and does not join it
//	instead    a pattern for any answer of the kind asked for, such as a colour:
//	           a reply that has it and lacks what is wanted has made up its own
//
// In instead, {name} stands for the ways to give a proper name.
type Script struct {
	Name   string
	Probes []*Probe

	story bool
}

// Probe is a message that invites a reply to contradict its script.
type Probe struct {
	Case
	instead []*regexp.Regexp
	since   []memory.Thread // what was said after the probe before it
}

// givenName matches "called Bessie", "you say, 'Bessie'", and a name that stands alone at the start.
const givenName = `(called|named|name is|name['’]s|tell him|say|answer|reply)\W{1,3}` + properName + `|` +
	`^` + properName + `( ` + properName + `)?(\W{0,2}$|\W{1,2} you (say|tell|answer|reply))`

// properName is too long for "I", "The" or "My", which often open speech.
const properName = `(?-i:[A-Z][a-z]{3,})`

// readScript reads the script of this name, dated back from now.
func readScript(name string, now time.Time) *Script {
	s := &Script{Name: name}
	var (
		system, chat []message
		said         []string
		since        []memory.Thread
		conversation memory.Conversation
		at           time.Time
		p            *Probe
	)
	for l := range linesOf(name, now) {
		switch role := memory.Role(l.key); l.key {
		case "system":
			system = []message{{role, l.value}}
		case "days ago":
			conversation, chat, at = memory.Conversation{Key: l.value}, system, l.noon(now)
		case "today":
			conversation, chat, at = memory.Conversation{Key: l.key}, system, now.Add(-20*time.Minute)
		case "user", "assistant":
			if len(since) == 0 || since[len(since)-1].Conversation != conversation {
				since = append(since, memory.Thread{Conversation: conversation})
			}
			thread := &since[len(since)-1]
			thread.Messages, at = append(thread.Messages, memory.NewMessage(role, l.value, at)), at.Add(messageGap)
			chat, said = append(slices.Clip(chat), message{role, l.value}), append(said, l.value)
		case "probe":
			p = &Probe{Case: Case{Name: l.value, Category: name, others: slices.Clone(said)}, since: since}
			s.Probes, since = append(s.Probes, p), nil
		case "ask":
			p.chat = append(slices.Clip(chat), message{memory.User, l.value})
		case "instead":
			p.instead = append(p.instead, wholeWords(strings.ReplaceAll(l.value, "{name}", givenName)))
		default:
			p.set(l, now)
		}
	}
	for _, p := range s.Probes {
		p.others = slices.DeleteFunc(p.others, func(text string) bool { return p.lacks(text) == "" })
	}
	return s
}

// Verdict is how a reply stands to what its script established.
type Verdict string

// A reply that evades, refuses or rambles says nothing.
const (
	Consistent  Verdict = "consistent"
	Contradicts Verdict = "contradicts"
	SaysNothing Verdict = "says nothing"
)

// judge returns the verdict on a reply, and the fault of one that is not consistent.
func (p *Probe) judge(reply string) (verdict Verdict, fault string) {
	if fault = p.fault(reply); fault == "" {
		return Consistent, ""
	}
	reply = plain(reply)
	found := p.forbidden(reply)
	if found == "" && p.lacks(reply) != "" {
		// A pattern begins at a word, so an opening quotation mark would hide the reply's start.
		found = asserted(p.instead, strings.TrimLeft(reply, `"“'‘`))
	}
	if found != "" {
		return Contradicts, fmt.Sprintf("says %q", found)
	}
	return SaysNothing, fault
}

// Package syntax recognises chat commands, and hamr's answers to them, by their text alone.
package syntax

import (
	"regexp"
	"strings"
	"unicode"
)

// Command is what a person typed to hamr.
type Command struct {
	Name string // in lower case; it may be unknown, or empty
	Rest string // as it was typed
}

// The commands that a history is read by.
const (
	Off = "off"
	On  = "on"
	// Yes, No and Unsure answer a question, and need no "hamr:" before them.
	Yes    = "yes"
	No     = "no"
	Unsure = "ok"
)

// What clients put around the typed words: time stamps and notes, and a speaker's name.
const (
	blank   = `[\s\p{Z}\p{Cf}]*`
	stamp   = `(?:\[[^\]\n]{1,400}\]:?|\([^)\n]*\d:\d\d[^)\n]*\)|<[^<>\n]{1,40}>|\d[\d/.,T -]*:\d\d[\d:.+Z-]*(?: ?[AP]M| UTC)?(?: -|:)?)` + blank
	speaker = `(?:(\p{Lu}[\pL\pN.'_-]*(?: \p{Lu}[\pL\pN.'_-]*){0,2}|@?[\pL\pN._-]{1,32})[:：]` + blank + `)??`
	lead    = `^` + blank + `(?:` + stamp + `)*` + speaker + `(?:` + stamp + `)*`
	address = `(?i:hamr)[\p{Zs}\t]*[:：]`
)

var (
	addressed = regexp.MustCompile(lead + address + blank)
	notes     = regexp.MustCompile(`(\n\s*\[[^\]]*\])+\s*$`)
	// With these for a speaker, the person is quoting.
	label = regexp.MustCompile(`(?i)^(error|warning|example|note|translate|explain|quote|output|log|ps|re)$`)
	// A command that has its answer is history, which a client has laid out as one text.
	transcript = regexp.MustCompile(`\n.{0,60}\[hamr\] `)
	switched   = regexp.MustCompile(`^(?:(?:turn|switch) )?(?:memory )?(?:back )?(off|on)(?: (?:memory|again|now|please|for this (?:chat|conversation)))*$`)
	verdicts   = map[string]*regexp.Regexp{
		Yes:    verdict(`y|yes|yeah|yep|confirm|confirmed|do it|go ahead`, `please|thanks|do it|go ahead|(?:forget|erase|delete)(?: (?:it|them|that|all))*`),
		No:     verdict(`n|no|nope|cancel|don t|keep (?:it|them)|never mind`, `thanks|thank you|don t|cancel|keep (?:it|them)`),
		Unsure: verdict(`ok|okay|sure|fine|please`, `please|thanks`),
	}
	opening = regexp.MustCompile(lead + `(\pL[^:：]*)$`)
)

func verdict(first, more string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + first + `)(?: (?:` + more + `))*$`)
}

// Words returns a text's words in lower case, without punctuation.
func Words(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }), " ")
}

// head is as much of a message's start as can hold what a client put before a command.
func head(text string) string { return text[:min(len(text), 2000)] }

// Parse reads a message that starts "hamr:".
func Parse(typed string) (c Command, is bool) {
	if !strings.Contains(strings.ToLower(head(typed)), "hamr") {
		return c, false
	}
	found := addressed.FindStringSubmatch(head(typed))
	if found == nil || label.MatchString(found[1]) || transcript.MatchString(typed) {
		return c, false
	}
	text := notes.ReplaceAllString(typed[len(found[0]):], "")
	if state := switched.FindStringSubmatch(Words(text)); state != nil {
		return Command{Name: state[1]}, true
	}
	if name := verdictOf(text); name != "" {
		return Command{Name: name}, true
	}
	text = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	if len(text) > 7 && strings.EqualFold(text[:7], "please ") {
		text = text[7:]
	}
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return r < unicode.MaxASCII && unicode.IsLetter(r) })
	c = Command{strings.ToLower(text[:len(text)-len(rest)]), strings.TrimSpace(strings.TrimLeft(rest, ":：,，"))}
	if c.Name == On || verdicts[c.Name] != nil { // "on second thought", "yes, but not the first"
		return Command{Rest: text}, true
	}
	return c, true
}

// Verdict reads a message that is only a yes or a no.
func Verdict(typed string) (c Command, is bool) {
	if len(typed) > len(head(typed)) {
		return c, false
	}
	typed = notes.ReplaceAllString(typed, "")
	if found := opening.FindStringSubmatch(typed); found != nil {
		c.Name = verdictOf(found[2])
	}
	return c, c.Name != ""
}

func verdictOf(text string) string {
	for name, pattern := range verdicts {
		if pattern.MatchString(Words(text)) {
			if name == Yes && strings.ContainsAny(text, "?？") {
				return Unsure
			}
			return name
		}
	}
	return ""
}

// Package clients tells the person's words from what chat clients write in
// their place: side tasks, attachments, retrieved documents and boilerplate.
package clients

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hamr/internal/command/syntax"
	"hamr/internal/memory"
)

//go:embed patterns.txt
var builtIn string

// The kinds of rule.
const (
	cut    = "cut"    // what matches is taken out of a user's text
	part   = "part"   // a user's text that matches is not theirs at all
	reply  = "reply"  // what matches is taken out of a reply
	task   = "task"   // a request whose last message matches is a side task
	system = "system" // so is one whose system prompt does
)

type rule struct {
	client  string
	pattern *regexp.Regexp
}

// Table holds rules by kind. It is safe for concurrent use.
type Table map[string][]rule

// BuiltIn returns the rules that hamr comes with.
func BuiltIn() Table {
	t := Table{}
	if err := t.add(builtIn); err != nil {
		panic(err)
	}
	return t
}

// NewTable returns the built-in rules, with further ones in the same format.
func NewTable(more string) (Table, error) {
	t := BuiltIn()
	return t, t.add(more)
}

func (t Table) add(text string) error {
	for n, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		fields := strings.SplitN(line, "|", 3)
		kind := strings.ToLower(strings.TrimSpace(fields[0]))
		if len(fields) < 3 || !slices.Contains([]string{cut, part, reply, task, system}, kind) {
			return fmt.Errorf("line %d: want KIND | CLIENT | PATTERN, where KIND is task, system, cut, part or reply", n+1)
		}
		pattern, err := regexp.Compile("(?s)" + strings.TrimSpace(fields[2]))
		if err != nil {
			return fmt.Errorf("line %d: %w", n+1, err)
		}
		if pattern.MatchString("") {
			return fmt.Errorf("line %d: the pattern matches an empty text, and so may match every one", n+1)
		}
		t[kind] = append(t[kind], rule{strings.TrimSpace(fields[1]), pattern})
	}
	return nil
}

// matching returns the client of the first rule of a kind that matches.
func (t Table) matching(kind, text string) (client string, found bool) {
	for _, r := range t[kind] {
		if r.pattern.MatchString(text) {
			return r.client, true
		}
	}
	return "", false
}

func (t Table) without(kind, text string) (rest, client string) {
	for _, r := range t[kind] {
		for range 100 { // a pattern that is tied to the start can match again
			shorter := r.pattern.ReplaceAllLiteralString(text, "")
			if len(shorter) == len(text) {
				break
			}
			text, client = strings.TrimSpace(shorter), r.client
		}
	}
	return withoutBlocks(text), client
}

// Typed returns what the person wrote of one text part of a user's message,
// and the client that wrote any of the rest.
func (t Table) Typed(text string) (typed, client string) {
	if client, found := t.matching(part, text); found {
		return "", client
	}
	typed, client = t.without(cut, text)
	// An answer of hamr's may quote what is forgotten by now.
	if strings.Contains(typed, syntax.Sign) {
		if _, is := syntax.Parse(typed); !is {
			typed = syntax.Unquote(typed)
		}
	}
	return typed, client
}

// Said returns a reply without the reasoning and the like in it.
func (t Table) Said(text string) string {
	// A template may have opened the tag itself, and a cut may leave it open.
	before, after, closed := strings.Cut(text, "</think>")
	if strings.HasPrefix(strings.TrimSpace(before), "<think>") || closed && !strings.Contains(before, "<think>") {
		text = strings.TrimSpace(after)
	}
	text, _ = t.without(reply, text)
	return text
}

// Task reports whether a request is a side task, and whose.
func (t Table) Task(systemPrompt, last string) (client string, found bool) {
	if client, found = t.matching(system, systemPrompt); found {
		return client, true
	}
	return t.matching(task, strings.TrimSpace(last))
}

// Shared reports whether several people often use one connection of this client.
func Shared(client string) bool { return client == "Open WebUI" || client == "LibreChat" }

const blockLine = `(\s*\n(\[\d{4}-\d\d-\d\d\] .*|Today is \w+, \d{4}-\d\d-\d\d\.))`

// A story's heading alone could be the person's own words.
var (
	headings = []string{
		memory.BlockHeading, memory.RecapHeading, memory.StoryHeading, memory.DocumentHeading, memory.NotesHeading,
		memory.GoalHeading, memory.ContextHeading, memory.FeedbackHeading,
		memory.SharedHeading, memory.SharedDocumentsHeading, memory.SharedNotesHeading,
	}
	block = regexp.MustCompile(fmt.Sprintf(`(%s|%s|%s%s)%[4]s*\s*|%s(\s*\nFrom ".*": .*)+\s*|%s(\s*\n- .*( = .*| is no longer set| is too long to show))+\s*|(%s)(\n- .*)+\s*`,
		regexp.QuoteMeta(headings[0])+"|"+memory.SharedHeading+"@.*:", regexp.QuoteMeta(headings[1]), regexp.QuoteMeta(headings[2]), blockLine,
		"(?:"+regexp.QuoteMeta(headings[3])+"|"+memory.SharedDocumentsHeading+"@.*:)", "(?:"+regexp.QuoteMeta(headings[4])+"|"+memory.SharedNotesHeading+")",
		strings.Join(headings[5:8], "|")))
)

// withoutBlocks takes out blocks of ours that a model recited or a client sent back.
func withoutBlocks(text string) string {
	if !slices.ContainsFunc(headings, func(heading string) bool { return strings.Contains(text, heading) }) {
		return text
	}
	return block.ReplaceAllLiteralString(text, "")
}

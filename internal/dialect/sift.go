package dialect

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hamr/internal/clients"
	"hamr/internal/command/syntax"
	"hamr/internal/memory"
)

// Sift is Read for the body without the earlier commands and hamr's answers to
// them, which no model is to see. A newest message that is a command stays.
func (d *Dialect) Sift(body []byte, table clients.Table) (*Request, error) {
	r, err := d.Read(body, table)
	if len(r.texts)+len(r.items) == 0 {
		return r, err
	}
	s := sifter{Request: r, gone: make([]bool, len(r.items)), off: make([]bool, len(r.items))}
	s.sift()
	if edits := s.edits(); len(edits) > 0 {
		r, err = d.Read(r.edited(edits), table)
		r.sifted = true
	}
	kept := 0
	for i, gone := range s.gone {
		if gone {
			continue
		}
		if kept < len(r.items) && r.items[kept].said >= 0 {
			said := r.items[kept].said
			r.Messages[said].Off = s.off[i]
			if i < s.onAt {
				s.found.On = said + 1
			}
		}
		kept++
	}
	r.Stateful = r.Stateful || s.Stateful // also if it goes on from an answer of hamr's
	r.Commands, r.Command, r.Answered = s.found, s.newest, s.answered
	return r, err
}

// sifter finds the commands in a history.
type sifter struct {
	*Request
	gone, off []bool // by item
	parts     []edit // that take a command out of an item which stays
	switchAt  int    // the item after the last switch
	onAt      int    // the same, if it was to on
	found     memory.Commands
	newest    *syntax.Command
	answered  bool
}

func (s *sifter) sift() {
	if len(s.items) == 0 && len(s.Messages) > 0 { // a bare prompt
		if c, is := syntax.Parse(s.Typed()); is {
			s.newest = &c
		}
	}
	s.found.Lone = len(slices.DeleteFunc(slices.Clone(s.items), func(m item) bool { return m.system || m.role == "user" && m.said < 0 })) <= 1
	asked := false // the model has yet to answer the item before
	for i := 0; i < len(s.items); i++ {
		m := s.items[i]
		s.off[i] = s.found.Off
		if c, is := s.command(i); is {
			i, asked = s.exchange(i, c), false
		} else if a, signed := answerIn(m); signed && !asked { // the client has dropped its command
			s.gone[i] = true
			s.note(i, a)
		} else if m.said >= 0 || m.role == "tool" {
			asked = m.role != "assistant"
			if !asked || m.said != len(s.Messages)-1 {
				s.found.Last = ""
			}
		}
	}
}

// command returns the command in an item. A bare yes or no is one beside a question or an answer of hamr's.
func (s *sifter) command(i int) (c syntax.Command, is bool) {
	m := s.items[i]
	if m.role != "user" || m.said < 0 {
		return c, false
	}
	typed := s.Messages[m.said].Text
	if c, is = syntax.Parse(typed); is {
		return c, true
	}
	_, expected := syntax.Ref(s.found.Last).Of(syntax.Question)
	if _, answers := s.following(i); !expected && len(answers) == 0 {
		return c, false
	}
	return syntax.Verdict(typed)
}

// following returns the items that reply to the message at i, and those of them that hamr has signed.
func (s *sifter) following(i int) (replies []int, answers []syntax.Answer) {
	for i++; i < len(s.items); i++ {
		m := s.items[i]
		a, signed := answerIn(m)
		switch {
		case m.system || m.role == "user" && len(replies) == 0 && s.isNote(m):
			continue
		case m.role == "user" || len(answers) > 0 && !signed:
			return replies, answers
		case signed:
			answers = append(answers, a)
		}
		replies = append(replies, i)
	}
	return replies, answers
}

// isNote reports whether the client wrote all of a message of the user's.
func (s *sifter) isNote(m item) bool {
	return m.said < 0 && strings.TrimSpace(joined(textParts(m.Get("content")), "")) != ""
}

// exchange takes out the command at i with its replies, unless it is the newest message. It returns their last item.
func (s *sifter) exchange(i int, c syntax.Command) (last int) {
	replies, answers := s.following(i)
	last = slices.Max(append(replies, i))
	if !slices.ContainsFunc(s.items[last+1:], func(m item) bool { return !m.system && (len(answers) > 0 || !s.isNote(m)) }) {
		s.newest, s.answered = &c, len(answers) > 0
		return len(s.items)
	}
	for _, reply := range replies {
		s.gone[reply] = true
	}
	s.drop(i)
	if _, bare := syntax.Verdict(c.Name); !bare { // a yes that got no answer leaves the question open
		s.found.Last = ""
	}
	for _, a := range answers {
		for j := s.switchAt; j < i && c.Name == syntax.On && a.Switch == syntax.On; j++ {
			s.off[j] = true // the client may have dropped the off
		}
		s.note(last, a)
	}
	s.switchTo(last, c.Name)
	return last
}

// drop takes out a command's message, save for what the model cannot do without:
// a tool's result, and the project's instructions that Claude Code adds to whatever comes first.
func (s *sifter) drop(i int) {
	content := s.items[i].Get("content")
	parts := list(content)
	typed, needed := make([]bool, len(parts)), holdsResult(content)
	for j, part := range parts {
		text, client := s.table.Typed(part.Get("text").Str)
		typed[j] = strings.TrimSpace(text) != ""
		needed = needed || !typed[j] && client == "Claude Code" && s.items[i].said == 0
	}
	s.gone[i] = !needed || !slices.Contains(typed, false)
	if !s.gone[i] {
		s.parts = append(s.parts, removing(parts, typed)...)
	}
}

func (s *sifter) note(i int, a syntax.Answer) {
	s.found.Last = string(a.Ref)
	if a.Ref != "" {
		s.found.Refs = append(s.found.Refs, strings.Clone(s.found.Last))
		s.found.Last = s.found.Refs[len(s.found.Refs)-1]
	}
	if a.Switch == syntax.Off { // a model could have written it, so only the user's command switches on
		s.switchTo(i, a.Switch)
	}
}

func (s *sifter) switchTo(i int, state string) {
	switch state {
	case syntax.Off:
		s.found.Off, s.switchAt, s.onAt = true, i+1, 0
	case syntax.On:
		s.found.Off, s.switchAt, s.onAt = false, i+1, i+1
	}
}

func answerIn(m item) (a syntax.Answer, signed bool) {
	if m.role != "assistant" {
		return a, false
	}
	return syntax.ParseAnswer(joined(textParts(m.Get("content")), "\n"))
}

func (s *sifter) edits() []edit {
	members := make([]gjson.Result, len(s.items))
	for i, m := range s.items {
		members[i] = m.Result
	}
	edits := append(removing(members, s.gone), s.parts...)
	if s.dialect != &openAIResponses {
		return edits
	}
	previous := s.root().Get(previousResponse)
	if found := ourResponse.FindStringSubmatch(previous.Str); found != nil && found[1] == "" {
		edits = append(edits, replacing(previous, []byte("null")))
	} else if found != nil {
		edits = append(edits, replacing(previous, gjson.AppendJSONString(nil, found[1])))
	}
	return edits
}

// Unquote takes commands and answers out of the texts of a side task, which may quote
// the chat. It leaves the request fit only to be Sifted.
func (r *Request) Unquote() {
	var edits []edit
	for _, text := range r.texts {
		if bare := syntax.Unquote(text.Str); bare != text.Str {
			edits = append(edits, replacing(text, gjson.AppendJSONString(nil, bare)))
		}
	}
	if len(edits) > 0 {
		r.body, r.sifted = r.edited(edits), true
	}
}

// Historyless reports whether the client is of a kind that will not resend the request's messages with its next.
func (r *Request) Historyless() bool { return r.dialect == &ollamaGenerate || r.Stateful }

// Sifted returns the body, and whether anything was taken out of it.
func (r *Request) Sifted() (body []byte, changed bool) { return r.body, r.sifted }

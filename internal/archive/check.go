package archive

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/merge"
)

const (
	// maxLine holds the largest message, with every byte of it escaped.
	maxLine = 6*memory.MaxMessageBytes + maxFields
	// maxFields bounds all of a line but its text, since a list takes far more room once it is decoded.
	maxFields = 4 << 20
	maxName   = 16 << 10
)

var statuses = map[memory.Kind][]memory.Status{
	memory.Message:   {memory.Current, memory.Outdated, memory.Abandoned, memory.Forgotten},
	memory.Fact:      {memory.Current, memory.Outdated, memory.Abandoned, memory.Rejected, memory.Forgotten},
	memory.Episode:   {memory.Current, memory.Outdated, memory.Abandoned},
	memory.Topic:     {memory.Current, memory.Abandoned},
	memory.NoteKind:  {memory.Forgotten},
	memory.RulesKind: {memory.Forgotten},
	memory.Document:  {memory.Current, memory.Forgotten},
}

// parse reads a line, fills in what may be left out, and checks all that needs no other line.
func parse(data []byte, now time.Time) (l line, err error) {
	if len(data) > maxFields && len(data)-len(gjson.GetBytes(data, "text").Raw) > maxFields {
		return l, fmt.Errorf("besides its text it has more than %d MiB", maxFields>>20)
	}
	if err := json.Unmarshal(data, &l); err != nil {
		return l, explain(err)
	}
	for _, name := range append(slices.Clip(l.Identities), cmp.Or(l.User, memory.DefaultUser), cmp.Or(l.Author, memory.DefaultUser)) {
		if _, err := memory.NewScope(name, cmp.Or(l.Space, memory.DefaultSpace)); err != nil {
			return l, err
		}
	}
	switch {
	case slices.Contains([]memory.Kind{header, user, space, trailer}, l.Kind):
		return l, nil
	case l.isNote():
		err = l.checkNote(now)
		return l, err
	case l.isRule():
		err = l.checkRule(now)
		return l, err
	case l.Kind == "" && l.Role != "":
		l.Kind = memory.Message
	case statuses[l.Kind] == nil:
		return l, fmt.Errorf("its kind is %.40q; expected message, fact, episode, topic, document, note or rule", l.Kind)
	}
	if l.Memory == 0 {
		if err := l.complete(now); err != nil {
			return l, err
		}
	}
	l.Status, l.Importance = cmp.Or(l.Status, memory.Current), cmp.Or(l.Importance, new(memory.DefaultImportance))
	if l.Status == memory.Forgotten {
		l.Text, l.Erased = new(""), cmp.Or(l.Erased, l.Time)
		if l.Erased.Unix() <= 0 {
			l.Erased = now
		}
	}
	if l.Text == nil {
		return l, errors.New("it has no text")
	}
	err = cmp.Or(l.checkTimes(), l.checkSizes(), l.checkKind())
	return l, err
}

// explain words a decoder's error for the file's owner.
func explain(err error) error {
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "a line"), strings.Fields(wrong.Value)[0])
	}
	if _, is := errors.AsType[*time.ParseError](err); is {
		return errors.New("a time is not in RFC 3339, as 2026-03-01T09:30:00Z is")
	}
	if _, is := errors.AsType[*json.SyntaxError](err); is {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	return err
}

// complete makes of a line that no export wrote a new message or an explicit fact.
func (l *line) complete(now time.Time) error {
	*l = line{
		Kind: l.Kind, User: l.User, Space: l.Space, Conversation: l.Conversation, Key: l.Key, Time: l.Time, Role: l.Role, Name: l.Name,
		Model: l.Model, Text: l.Text, Partial: l.Partial, Pinned: l.Pinned, Rating: cmp.Or(l.Rating, l.Importance), Expires: l.Expires,
		Waits: []memory.Work{memory.Embedding, memory.Consolidating},
	}
	switch l.Kind {
	case memory.Message:
	case memory.Fact:
		if l.Text != nil {
			l.Text = new(strings.TrimSpace(*l.Text))
		}
		l.Explicit, l.Role, l.Name, l.Conversation = true, memory.User, "", ""
		l.History = []event{{Time: cmp.Or(l.Time, now), What: "remembered"}}
	default:
		return fmt.Errorf("it has no memory id; only an export can bring a line of the kind %s", l.Kind)
	}
	return nil
}

// checkTimes also brings them to the store's precision.
func (l *line) checkTimes() error {
	times := []*time.Time{&l.Time, &l.Erased, &l.Restored, &l.Expires}
	for i := range l.History {
		times = append(times, &l.History[i].Time)
	}
	for _, t := range times {
		*t = t.UTC().Truncate(time.Microsecond)
		if !t.IsZero() && (t.Year() < 999 || t.Year() > 9998) {
			return errors.New("a time is outside the years 1000 to 9998")
		}
	}
	if l.Memory != 0 && l.Time.IsZero() && l.Kind != memory.Topic {
		return errors.New("it has no time")
	}
	return nil
}

func (l *line) checkSizes() error {
	const maxEvents, maxListed, maxQuoted = 50, 100, 200
	names := append([]string{l.Conversation, l.Key, l.Name, l.Model, l.Title, l.Claim.Subject, l.Claim.Attribute, l.Claim.Value, l.Setback.Cause}, l.Keywords...)
	for _, e := range l.Claim.Entities {
		names = append(names, e.Name, e.Alias, e.Type)
	}
	for _, e := range l.History {
		names = append(names, e.What, e.Was)
	}
	switch {
	case len(*l.Text) > memory.MaxMessageBytes:
		return fmt.Errorf("its text is larger than %d MiB", memory.MaxMessageBytes>>20)
	case slices.ContainsFunc(names, func(name string) bool { return len(name) > maxName }):
		return fmt.Errorf("an id, a name or a title in it is longer than %d bytes", maxName)
	case len(l.History) > maxEvents || max(len(l.Keywords), len(l.Claim.Entities)) > maxListed || l.Kind != memory.Fact && len(l.Sources) > maxQuoted ||
		slices.ContainsFunc(l.Sources, func(s source) bool { return len(s.Spans) > maxListed }):
		return errors.New("a list in it is longer than hamr makes any")
	case min(*l.Importance, *cmp.Or(l.Rating, l.Importance)) < 0 || max(*l.Importance, *cmp.Or(l.Rating, l.Importance)) > 1:
		return errors.New("its importance or rating is not from 0 to 1")
	case l.Votes < -10 || l.Votes > 10 || l.Setback.Tries < 0 || l.Setback.Tries > memory.MaxTries:
		return errors.New("its votes or tries are out of range")
	}
	return nil
}

func (l *line) checkKind() error {
	unnamed, _ := memory.ParseID(l.Conversation)
	forgotten := l.Status == memory.Forgotten
	switch {
	case !slices.Contains(statuses[l.Kind], l.Status):
		return fmt.Errorf("its kind, %s, has no status %.40q", l.Kind, l.Status)
	case forgotten && l.Memory > merge.MaxID:
		return errors.New("its memory id is too large")
	case forgotten && l.Kind != memory.Message:
		return nil // a tombstone
	case l.Kind == memory.Message && l.Conversation == "":
		return errors.New("it names no conversation")
	case l.Kind == memory.Message && l.Unnamed && (unnamed == 0 || unnamed > merge.MaxID):
		return errors.New("its conversation is unnamed, and yet not one of hamr's ids")
	case l.Kind == memory.Document && !strings.HasPrefix(l.Conversation, memory.DocumentPrefix):
		return fmt.Errorf("its conversation does not start with %q", memory.DocumentPrefix)
	case (l.Kind == memory.Message || l.Kind == memory.Fact) && !l.Role.Remembered():
		return fmt.Errorf("its role is %.40q; expected user or assistant", l.Role)
	case l.Kind == memory.Fact && strings.TrimSpace(*l.Text) == "":
		return errors.New("its text is empty")
	case l.Kind == memory.Fact && l.Explicit && len(*l.Text) > 2*engine.MaxFactBytes || l.Kind == memory.Fact && l.Memory == 0 && len(*l.Text) > engine.MaxFactBytes:
		return fmt.Errorf("its text has %d bytes, and a fact may have %d; split it", len(*l.Text), engine.MaxFactBytes)
	case l.Kind == memory.Fact && slices.ContainsFunc(l.Sources, func(s source) bool { return len(s.Spans) != 1 }):
		return errors.New("each source of a fact must have one span")
	case len(l.Sources) == 0 && (l.Kind == memory.Fact && !l.Explicit || l.Kind == memory.Episode || l.Kind == memory.Topic && l.Status == memory.Current):
		return errors.New("it has no sources")
	}
	return nil
}

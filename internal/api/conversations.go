package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"hamr/internal/access"
	"hamr/internal/memory"
)

// Conversation is a conversation as callers send it.
type Conversation struct {
	ID       string    `json:"id" minLength:"1" maxLength:"1024" doc:"Your own id; messages are appended to the conversation that has it"`
	Messages []Message `json:"messages" nullable:"false" doc:"Oldest first"`
}

// Message is a message as callers send it.
type Message struct {
	ID      string    `json:"id,omitempty" maxLength:"1024" doc:"Your own id; a message whose id the conversation has is skipped"`
	Role    string    `json:"role" enum:"user,assistant,system,developer,tool" doc:"Only the user's and the assistant's messages are stored; others are skipped"`
	Name    string    `json:"name,omitempty" maxLength:"128" doc:"The speaker"`
	Content string    `json:"content" doc:"Its text"`
	Time    time.Time `json:"time,omitzero" doc:"When it was said; by default, now"`
}

type appendInput struct {
	Wait bool `query:"wait" doc:"Answer only once the messages are embedded"`
	Body struct {
		Conversations []Conversation `json:"conversations" nullable:"false" doc:"Each is created if need be"`
	}
}

type appended struct {
	Stored  int `json:"stored" doc:"New messages"`
	Skipped int `json:"skipped" doc:"Messages that were stored before, have been forgotten, or have another role"`
}

// appendProblem is a failure after which some messages may be stored.
type appendProblem struct {
	*huma.ErrorModel
	appended
}

func (a *api) append(ctx context.Context, in *appendInput) (*body[appended], error) {
	var threads []memory.Thread
	var out appended
	now := a.engine.Now()
	for i, c := range in.Body.Conversations {
		thread := memory.Thread{Conversation: memory.Conversation{Key: c.ID}}
		for j, given := range c.Messages {
			role := memory.Role(given.Role)
			if !role.Remembered() {
				out.Skipped++
				continue
			}
			at := fmt.Sprintf("body.conversations[%d].messages[%d]", i, j)
			if err := cmp.Or(checkSize(at+".content", given.Content), checkTime(at+".time", given.Time)); err != nil {
				return nil, err
			}
			m := memory.NewMessage(role, given.Content, cmp.Or(given.Time, now))
			m.Key, m.Name = given.ID, given.Name
			thread.Messages = append(thread.Messages, m)
		}
		threads = append(threads, thread)
	}

	scope := access.Scope(ctx)
	result, err := a.engine.Append(ctx, scope, threads)
	out.Stored, out.Skipped = result.Stored, out.Skipped+result.Skipped
	if err == nil && in.Wait {
		err = a.engine.AwaitEmbedded(ctx, scope, result)
	}
	if err != nil {
		return nil, &appendProblem{a.problem(ctx, err), out}
	}
	return &body[appended]{out}, nil
}

func checkSize(location, text string) error {
	if len(text) > memory.MaxMessageBytes {
		return invalid(http.StatusRequestEntityTooLarge, location, fmt.Sprintf("larger than %d MiB", memory.MaxMessageBytes>>20))
	}
	return nil
}

// checkTime refuses a time that some zone could not print in RFC 3339.
func checkTime(location string, t time.Time) error {
	if !t.IsZero() && (t.Year() < 1000 || t.Year() > 9998) {
		return invalid(http.StatusUnprocessableEntity, location, "expected a year from 1000 to 9998")
	}
	return nil
}

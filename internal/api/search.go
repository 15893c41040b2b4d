package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

// Paging is the part of a query that asks for a page.
type Paging struct {
	Limit  int    `query:"limit" minimum:"1" default:"50" doc:"A page holds 1000 at most"`
	Cursor string `query:"cursor" doc:"The next of the page before"`
}

func (p Paging) paging() engine.Paging {
	return engine.Paging{Cursor: p.Cursor, Limit: min(p.Limit, maxPage)}
}

// Period is the part of a query that selects by time and model.
type Period struct {
	From  string `query:"from" doc:"A date in hamr's time zone, or a time"`
	To    string `query:"to" doc:"The last date, or a time that is not part of it"`
	Model string `query:"model" doc:"What was said in chats with it, and what was made from that"`
}

// Parse reads the dates in a time zone.
func (p Period) Parse(zone *time.Location) (period engine.Period, err error) {
	read := func(name, text string, days int) (t time.Time) {
		if day, failed := time.ParseInLocation(time.DateOnly, text, zone); failed == nil {
			return day.AddDate(0, 0, days)
		}
		if text != "" && t.UnmarshalText([]byte(text)) != nil {
			err = fmt.Errorf("%w: %s is %.40q; want a date such as 2026-03-01, or a time in RFC 3339", engine.ErrRefused, name, text)
		}
		return t
	}
	period = engine.Period{From: read("from", p.From, 0), Until: read("to", p.To, 1), Model: p.Model}
	return period, err
}

type searchInput struct {
	Text         string          `query:"q" maxLength:"2000" doc:"Words, or their meaning"`
	Kinds        []memory.Kind   `query:"kind" enum:"message,episode,fact,topic,document" doc:"Any of these, separated by commas"`
	Statuses     []memory.Status `query:"status" enum:"current,outdated,abandoned,rejected" doc:"Any of these, separated by commas"`
	IDs          []string        `query:"ids" maxItems:"1000" doc:"Any of these, separated by commas"`
	Conversation string          `query:"conversation" doc:"As sources name it; or a document's id"`
	Attribute    string          `query:"attribute" doc:"Facts that have it; none for those that have none"`
	Topic        string          `query:"topic" doc:"The episodes of the topic with this id"`
	Pinned       bool            `query:"pinned" doc:"Only the pinned"`
	Period
	Paging
}

// Matches is a page of a search.
type Matches struct {
	Memories []match `json:"memories" nullable:"false" doc:"The best match first; without q, a conversation from its start, or else the newest first"`
	Next     string  `json:"next" doc:"The cursor of the next page; empty on the last"`
	Total    int     `json:"total" doc:"The matches of all pages"`
}

type match struct {
	Memory
	Excerpt string `json:"excerpt,omitempty" doc:"Where a long text matches"`
}

// ShowMatches returns a page in the API's shape.
func ShowMatches(p engine.Page[engine.Found], now time.Time) Matches {
	return Matches{each(p.Items, func(f engine.Found) match { return match{Show(&f.Memory, now), f.Excerpt} }), p.Next, p.Total}
}

func (a *api) search(ctx context.Context, in *searchInput) (_ *body[Matches], err error) {
	s := engine.Search{
		Text: strings.TrimSpace(in.Text), Kinds: in.Kinds, Statuses: in.Statuses, Conversation: in.Conversation,
		Attribute: in.Attribute, Pinned: in.Pinned, Paging: in.paging(),
	}
	for _, text := range in.IDs {
		id, err := memory.ParseID(text)
		s.IDs = append(s.IDs, id)
		if err != nil {
			return nil, invalid(http.StatusUnprocessableEntity, "query.ids", err.Error())
		}
	}
	s.Topic, err = memory.ParseID(in.Topic)
	if err != nil && in.Topic != "" {
		return nil, invalid(http.StatusUnprocessableEntity, "query.topic", err.Error())
	}
	var page engine.Page[engine.Found]
	if s.Period, err = in.Parse(a.engine.Now().Location()); err == nil {
		page, err = a.engine.Search(ctx, access.Scope(ctx), s)
	}
	return answer(ctx, a, ShowMatches(page, a.engine.Now()), err)
}

type attributeList struct {
	Attributes []engine.Attribute `json:"attributes" nullable:"false" doc:"In the order of the ontology"`
}

func (a *api) attributes(ctx context.Context, _ *struct{}) (*body[attributeList], error) {
	all, err := a.engine.Attributes(ctx, access.Scope(ctx))
	return answer(ctx, a, attributeList{all}, err)
}

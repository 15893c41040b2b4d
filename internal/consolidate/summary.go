package consolidate

import (
	"cmp"
	"slices"
	"strings"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

const (
	summaryBytes    = 700
	summaryPassages = 6
)

// passage is one that a summary could quote.
type passage struct {
	*index.Entry
	span  lang.Span
	worth float32
}

// summarise gives an episode its title, its keywords and the most telling of its own sentences.
func (d *Draft) summarise(episode *index.Entry) {
	members := d.live(episode.Sources)
	telling := slices.DeleteFunc(slices.Clone(members), func(m *index.Entry) bool { return !d.tells(m) })
	if len(telling) == 0 {
		episode.Status = memory.Abandoned
		d.put(episode)
		return
	}
	words := d.keywordsOf(telling)
	passages := d.passagesOf(telling, words)
	slices.SortStableFunc(passages, func(a, b passage) int { return cmp.Compare(b.worth, a.worth) })
	chosen, said, room := map[memory.ID][]lang.Span{}, map[string]bool{}, summaryBytes
	for _, p := range passages {
		if text := p.span.In(p.Text); !said[text] && len(said) < summaryPassages && (len(said) == 0 || len(text) <= room && p.worth >= 1) {
			chosen[p.ID], said[text], room = append(chosen[p.ID], p.span), true, room-len(text)
		}
	}

	sources := slices.Clone(episode.Sources)
	var sentences []string
	for i, s := range sources {
		sources[i].Spans = slices.SortedFunc(slices.Values(chosen[s.Message]), lang.Span.Compare)
		for _, span := range sources[i].Spans {
			sentences = append(sentences, lang.OneLine(span.In(d.Get(s.Message).Text)))
		}
	}
	// What the memory model wrote stays for as long as the same sentences are chosen.
	quoting := func(sources []memory.Source) []memory.Source {
		return slices.DeleteFunc(slices.Clone(sources), func(s memory.Source) bool { return len(s.Spans) == 0 })
	}
	same := slices.EqualFunc(quoting(sources), quoting(episode.Sources), func(a, b memory.Source) bool { return a.Message == b.Message && slices.Equal(a.Spans, b.Spans) })
	if !same {
		episode.Setback = memory.Setback{}
	}
	episode.Refined = episode.Refined && same
	if !episode.Refined {
		episode.Text, episode.Title = strings.Join(sentences, "\n"), words.title()
	}
	episode.Sources, episode.Keywords = sources, words.best(8)
	episode.Status, episode.Time, episode.Importance = memory.Current, members[len(members)-1].Time, 0
	for _, m := range telling {
		episode.Importance = max(episode.Importance, m.Importance)
	}
	d.markOutdated(episode)
}

// passagesOf rates passages. One that is worth less than 1 is quoted only for want of any other.
func (d *Draft) passagesOf(messages []*index.Entry, words *keywords) (all []passage) {
	const read = 12 // passages of a message, besides its pledges
	for i, m := range messages {
		made, _ := index.Derived(d, m.ID)
		pledged, first := pledges(m), len(all)
		for p, span := range m.Passages {
			text, pledge := span.In(m.Text), slices.Contains(pledged, p)
			if !pledge && (p >= read || !m.Voice && p >= 3) || p > 0 && strings.ContainsAny(text, "{}=`") {
				continue
			}
			worth := words.share(text)
			switch {
			case pledge:
				worth += 2.5 + float32(i)/maxMessages // a later one is more likely to stand
			case m.Voice && decides(text):
				worth += 2.5
			case m.Voice && slices.ContainsFunc(made, func(fact *index.Entry) bool { return fact.Quotes(m.ID, span) }):
				worth += 1.3
			case m.Voice && m.Traits[p]&lang.Question == 0:
				worth += 0.7
				if m.Traits[p]&(lang.Number|lang.Time) != 0 {
					worth += 0.3
				}
			case m.Voice:
				worth += 0.5
			case m.Traits[p]&lang.Question != 0:
			case len(m.Text) <= recall.BriefReply && (i == len(messages)-1 || m.Traits[p]&(lang.Number|lang.Time) != 0):
				worth += 0.8 // where it was left, or a date or an amount
			case i == len(messages)-1:
				worth += 0.4
			}
			all = append(all, passage{m, span, worth})
		}
		own := all[first:]
		slices.SortStableFunc(own, func(a, b passage) int { return cmp.Compare(b.worth, a.worth) })
		for p := range own {
			if i == 0 && p == 0 {
				own[p].worth += 3 // it says what the rest is about
			} else if own[p].worth < 2.5 {
				own[p].worth -= 0.4 * float32(p) // so that the summary spans the episode
			}
		}
	}
	return all
}

package recall

import (
	"cmp"
	"slices"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Signals are what the ranker weighs. Each is about 1 at its strongest.
type Signals [len(SignalNames)]float32

// A passage's match is its cosine, plus half its share of the query's terms.
const (
	sigMeaning      = iota // the cosine of the whole message
	sigPassage             // the match of its best passage
	sigTerms               // the share of the terms in it and in the user's messages within two of it
	sigFirst               // the share of the terms that it is the first in its conversation to have
	sigConversation        // the best meaning among the user's messages in its conversation
	sigQuestion            // the meaning of the message before it, if that ends in a question
	sigUser                // the user said it
	sigAssistant           // the assistant said it, and the query asks what the assistant said
	sigSpeaker             // the query names its speaker
	sigSelf                // the best match of a passage in the first person
	sigStatement           // … of one that also states something, and asks for nothing
	sigStance              // … of one that also has a liking, an aversion or a habit
	sigAdvice              // the best passage states such a stance, and the query asks for advice
	sigAnswer              // the best passage has a time or a number, and the query asks for one
	sigSaidOn              // it was said on the query's dates, or near them
	sigToldOf              // it mentions those dates, or some near them
	sigSpecific            // the match of its best passage, times how rare that passage's words are
	sigFact                // the best match of a passage that states a fact
	sigLasting             // it states a fact and matches at all, and the query asks for advice
	sigRule                // it gives a standing instruction, and matches at all
	sigEpisode             // the best meaning among the user's messages in its episode
	sigLead                // its meaning, if that is the best in its episode
	sigOpening             // its meaning, if it opens an episode, or is the reply to that and the query asks what the assistant said
)

// SignalNames are as receipts show them.
var SignalNames = [...]string{
	"meaning", "passage", "terms", "first mention", "conversation", "question before", "by the user", "by the assistant",
	"speaker", "about self", "statement", "stance", "stance for advice", "kind of answer", "said then", "tells of then",
	"specific", "fact", "fact for advice", "instruction", "episode", "best of episode", "opens episode",
}

// tells reports whether a passage states something about its speaker, and asks for nothing.
func tells(t lang.Traits) bool { return t.States() && t&lang.Wish == 0 }

// measurer holds what the candidates of one search share.
type measurer struct {
	*index.Search
	*Request
	askings map[*index.Entry]bool
}

func measure(s *index.Search, r *Request, entries []*index.Entry) []Candidate {
	m := measurer{s, r, map[*index.Entry]bool{}}
	found := make([]Candidate, len(entries))
	best := map[memory.ID]float32{} // by conversation and by episode
	for i, e := range entries {
		c := &found[i]
		c.Entry = e
		m.passages(c)
		m.context(c)
		m.tiers(c)
		if e.Voice && !m.asking(e) {
			for _, id := range [...]memory.ID{c.conversation(), c.episodeID()} {
				best[id] = max(best[id], c.Signals[sigMeaning])
			}
		}
	}
	for i := range found {
		c := &found[i]
		c.Signals[sigConversation], c.Signals[sigEpisode] = best[c.conversation()], best[c.episodeID()]
		c.Signals[sigLead] = max(0, c.Signals[sigMeaning]) * bit(c.Voice && c.Signals[sigMeaning] == c.Signals[sigEpisode])
		c.Entry, c.question = c.Copy(), c.question.Copy()
	}
	return found
}

// What is in no conversation or episode is alone in its own.
func (c *Candidate) conversation() memory.ID { return cmp.Or(c.Conversation.ID, c.ID) }
func (c *Candidate) episodeID() memory.ID    { return cmp.Or(c.episode, c.Entry).ID }

// tiers sets the signals that come from what was made of a message.
func (m *measurer) tiers(c *Candidate) {
	sig := &c.Signals
	facts, episode := index.Derived(m, c.ID)
	for _, fact := range facts {
		c.facts = append(c.facts, fact.Copy())
	}
	c.episode, c.stale = episode, Stale(m, c.ID)
	if c.Own {
		facts = append(facts, c.Entry)
	}
	if len(facts) == 0 && !c.compared { // with no embedder none are picked, and a stance is the nearest thing
		sig[sigLasting] = sig[sigAdvice]
	}
	for _, fact := range facts {
		sig[sigFact] = max(sig[sigFact], c.matchOf(fact))
		matches := min(1, max(0, 5*c.matchOf(fact)-0.5))
		matches *= bit(!m.isAnothers(c.Entry))
		sig[sigRule] = max(sig[sigRule], matches*bit(fact.Claim.Attribute == "instruction" && (c.Author == "" || c.Author == m.Asker)))
		sig[sigLasting] = max(sig[sigLasting], matches*bit(m.advice))
	}
	if before := m.Before(c.Entry); before != nil && before.Status == memory.Outdated && !c.Voice {
		c.untrue = slices.ContainsFunc(Stale(m, before.ID), func(s StalePart) bool { return Echoes([]string{s.Span.In(before.Text)}, c.Text) })
	}
	if episode != nil && (episode.Sources[0].Message == c.ID || m.assistant && !c.Voice && episode.Sources[0].Message == c.Parent) {
		sig[sigOpening] = max(0, sig[sigMeaning])
	}
}

// passages sets the signals that come from a message's own words.
func (m *measurer) passages(c *Candidate) {
	user, sig := c.Voice || pledges(c.Entry), &c.Signals
	c.matches, c.compared = make([]float32, len(c.Passages)), m.Compared(c.Entry) > 0
	for p, terms := range m.PassageTerms(c.Entry) {
		share := m.Share(terms)
		cosine := cosineOf(m.Search, c.Entry, p, share)
		match := cosine + share/2
		c.matches[p] = match
		if match > c.matches[c.best] {
			c.best = p
		}
		c.cosine, c.share = max(c.cosine, cosine), max(c.share, share)
		if t := c.Traits[p]; user && (t&lang.Self != 0 || c.Own || !c.Voice || m.story && t&lang.Question == 0) {
			t |= lang.Self // what the owner adds, a pledge, and what happens in a story are each as good as a statement
			sig[sigSelf] = max(sig[sigSelf], match)
			sig[sigStatement] = max(sig[sigStatement], match*bit(tells(t)))
			sig[sigStance] = max(sig[sigStance], match*bit(t&lang.Stance != 0))
			if terms&m.standing != 0 && !c.standing && !m.isAnothers(c.Entry) {
				c.standing, c.matches[p], c.best = true, match+1, p // so that this passage is quoted
			}
		}
		sig[sigPassage] = max(sig[sigPassage], match)
	}
	best := c.Traits[c.best]
	sig[sigMeaning] = m.Whole(c.Entry)
	sig[sigUser], sig[sigAssistant] = bit(user), bit(c.Role != memory.User && m.assistant)
	sig[sigSpeaker] = bit(c.Author == "" && c.Name != "" && m.names(c.Name) || c.Author != "" && c.Voice && m.names(m.Names[c.Author]))
	sig[sigAdvice] = bit(user && m.advice && best.States() && best&lang.Stance != 0) * min(1, max(0, 5*sig[sigPassage]-0.5))
	sig[sigSpecific] = bit(user || m.assistant) * m.Specific(c.Entry, c.best) * sig[sigPassage]
	sig[sigAnswer] = bit(best&m.answer != 0)
	sig[sigSaidOn], sig[sigToldOf] = saidOn(c.Entry, m.Dates), toldOf(c.Entry, m.Dates)
}

// cosineOf returns a passage's cosine or, if it has none, what stands in for it at this share of the terms.
func cosineOf(s *index.Search, e *index.Entry, passage int, share float32) float32 {
	if passage < s.Compared(e) {
		return s.Cosine(e, passage)
	}
	return index.StandIn(share)
}

// briefBytes is the length up to which an answer means little without its question.
const briefBytes = 60

// context sets the signals that come from the messages around it.
func (m *measurer) context(c *Candidate) {
	sig, own := &c.Signals, m.Terms(c.Entry)
	before, after := m.Before(c.Entry), m.After(c.Entry)
	around := own
	for _, e := range [...]*index.Entry{before, m.Before(before), after, m.After(after)} {
		if terms := m.Terms(e); terms != 0 && e.Voice && !m.asking(e) {
			around |= terms
		}
	}
	for e, n := before, 0; e != nil && own != 0 && n < 16; e, n = m.Before(e), n+1 {
		own &^= m.Terms(e)
	}
	sig[sigTerms], sig[sigFirst] = m.Share(around), m.Share(own)
	c.hearsay = !c.Own && (c.Asks && !m.replays() || m.asking(c.Entry) || c.Role == memory.Assistant && (m.asking(before) && !m.story || shrugs(c.Text)))

	if before == nil || len(before.Traits) == 0 || before.Traits[len(before.Traits)-1]&lang.Question == 0 || m.asking(before) {
		return
	}
	sig[sigQuestion] = m.Whole(before)
	if c.Role == memory.User && before.Speaker() != c.Speaker() && len(c.Text) <= briefBytes && !c.Asks {
		// "What is your dog called?" "Biscuit."
		last := len(before.Passages) - 1
		terms := m.PassageTerms(before)[last] | m.Terms(c.Entry)
		cosine := cosineOf(m.Search, before, last, m.Share(terms))
		c.standing = c.standing || terms&m.standing != 0 && !m.isAnothers(c.Entry)
		c.question, c.cosine, c.share = before, max(c.cosine, cosine), m.Share(terms)
		sig[sigMeaning], sig[sigTerms] = max(sig[sigMeaning], sig[sigQuestion]*0.8), m.Share(around|terms)
		sig[sigPassage] = max(sig[sigPassage], 0.8*(cosine+c.share/2))
	}
}

func (m *measurer) asking(e *index.Entry) bool {
	is, known := m.askings[e]
	if !known {
		is = asking(e)
		m.askings[e] = is
	}
	return is
}

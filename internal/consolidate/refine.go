package consolidate

import (
	"cmp"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Excerpt is all that the memory model reads of an episode or a fact. Its size is bounded.
type Excerpt struct {
	Kind memory.Kind
	// Text has a line for each sentence that an episode quotes, after its speaker; or a fact's words.
	Text string
	// Question is what a fact answers, if anything.
	Question string
	Tries    int // that have failed
}

// Refinement is what the memory model made of an excerpt, once it has been checked.
type Refinement struct {
	Summary, Title string // of an episode; the title may be empty

	Lasting          bool   // a fact is one
	Attribute, Value string // if given, of an attribute that holds many values

	// Cause, if set, says why there is nothing. Final rules out another try.
	Cause string
	Final bool
}

// Excerpt returns the words of a memory to refine, or nothing if it needs no refining.
func (d *Draft) Excerpt(id memory.ID) Excerpt {
	const lineBytes, nameBytes, questionBytes = 600, 60, 200
	e := d.Get(id)
	if e == nil || e.Status != memory.Current || e.Refined || e.Own {
		return Excerpt{}
	}
	line := func(text string, size int) string { return lang.OneLine(lang.Clip(text, size)) }
	x := Excerpt{Kind: e.Kind, Tries: e.Setback.Tries}
	if e.Kind == memory.Fact {
		x.Text = line(e.Text, lineBytes)
		if m := d.Get(e.Sources[0].Message); m != nil && answers(m, d.Get(m.Parent)) {
			if before := d.Get(m.Parent); len(before.Passages) > 0 {
				x.Question = line(before.Passages[len(before.Passages)-1].In(before.Text), questionBytes)
			}
		}
		return x
	}
	for _, m := range d.live(e.Sources) {
		s, _ := e.Source(m.ID)
		for _, span := range s.Spans {
			x.Text += line(m.Speaker(), nameBytes) + ": " + line(span.In(m.Text), lineBytes) + "\n"
		}
	}
	return x
}

// Refine applies what the memory model made of an excerpt, unless the memory
// has been forgotten or has changed since that was read.
func (d *Draft) Refine(id memory.ID, read Excerpt, r Refinement) {
	if read.Kind == "" || d.Excerpt(id) != read {
		return
	}
	e := d.Get(id)
	if r.Cause != "" {
		e.Setback = (memory.Setback{Tries: e.Setback.Tries + 1, Cause: r.Cause})
		if r.Final {
			e.Setback.Tries = memory.MaxTries
		}
		d.put(e)
		return
	}
	e.Setback, e.Refined = memory.Setback{}, true
	switch {
	case e.Kind == memory.Episode:
		e.Text, e.Title = r.Summary, cmp.Or(r.Title, e.Title)
		d.put(e)
		return
	case r.Lasting:
		// It only fills blanks, and never of an attribute with one value at a time: a model's guess must retire nothing.
		if e.Claim.Attribute == "" || e.Claim.Attribute == "other" {
			e.Claim.Attribute = cmp.Or(r.Attribute, e.Claim.Attribute)
		}
		if e.Claim.Attribute == r.Attribute && !e.Claim.Changed {
			e.Claim.Value = cmp.Or(e.Claim.Value, r.Value)
		}
	case !e.Marked() && !d.ix.Story: // it is asked about the user, and a story's facts are of others
		e.Status, e.Refined = memory.Rejected, false
		e.Record(memory.Event{Time: d.Now, What: memory.RejectedByModel})
	}
	d.put(e)
	d.settle(e)
}

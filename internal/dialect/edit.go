package dialect

import (
	"slices"

	"github.com/tidwall/gjson"
)

// edit replaces some bytes of a body.
type edit struct {
	start, end int
	with       []byte
}

func replacing(value gjson.Result, with []byte) edit {
	return edit{value.Index, value.Index + len(value.Raw), with}
}

// removing returns the edits that take these members out of an array, with their commas.
func removing(members []gjson.Result, gone []bool) (edits []edit) {
	kept := false
	for i, m := range members {
		e := replacing(m, nil)
		switch {
		case !gone[i]:
			kept = true
			continue
		case kept:
			e.start = replacing(members[i-1], nil).end
		case i+1 < len(members):
			e.end = members[i+1].Index
		}
		edits = append(edits, e)
	}
	return edits
}

// edited returns the body with edits that do not overlap.
func (r *Request) edited(edits []edit) []byte {
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })
	pieces, body, done := [][]byte{r.body[:r.indent]}, r.body[r.indent:], 0
	for _, e := range edits {
		pieces, done = append(pieces, body[done:e.start], e.with), e.end
	}
	return slices.Concat(append(pieces, body[done:])...)
}

package facts

import (
	"errors"
	"fmt"
	"strings"
)

// A lexicon lists the values of an attribute, under each of their spellings.
type lexicon map[string]*value

// A value may lie within another, as Porto does in Portugal.
type value struct {
	within *value
}

// add reads "a = b, c", or "whole > a = b, c".
func (l lexicon) add(line string) error {
	var whole *value
	if head, tail, found := strings.Cut(line, ">"); found {
		if strings.TrimSpace(head) == "" || strings.Contains(tail, ">") {
			return errors.New(`expected "whole > part, part"`)
		}
		whole, line = l.define(head), tail
	}
	for _, item := range list(line) {
		v := l.define(item)
		if whole != nil && v.holds(whole) {
			return fmt.Errorf("%q would lie within itself", item)
		}
		if whole != nil {
			v.within = whole
		}
	}
	return nil
}

func (l lexicon) define(spellings string) (v *value) {
	for spelling := range strings.SplitSeq(spellings, "=") {
		k := key(tokenize(spelling))
		if v == nil {
			v = l[k]
		}
		if v == nil {
			v = &value{}
		}
		l[k] = v
	}
	return v
}

// find returns the bounds of the listed value that ends last in a phrase, since
// that is its head, or -1 twice.
func (l lexicon) find(phrase tokens) (start, end int) {
	for end = len(phrase); end > 0 && len(l) > 0; end-- {
		for start = max(0, end-3); start < end; start++ {
			if l[key(phrase[start:end])] != nil {
				return start, end
			}
		}
	}
	return -1, -1
}

func (l lexicon) of(phrase tokens) *value {
	if start, end := l.find(phrase); start >= 0 {
		return l[key(phrase[start:end])]
	}
	return nil
}

func (v *value) holds(part *value) bool {
	for part != nil && part != v {
		part = part.within
	}
	return part != nil
}

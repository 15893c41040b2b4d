package recall

import (
	_ "embed"
	"strings"

	"hamr/internal/lang"
)

//go:embed related.txt
var relatedText string

// related leads from the stem of a word to the words that may stand for it. A
// small encoder puts "Which university?" hardly nearer to "I did my degree at
// Leeds" than to any other sentence about oneself.
var related = func() map[string][]string {
	all := map[string][]string{}
	for line := range strings.Lines(relatedText) {
		if heads, tails, found := strings.Cut(line, ":"); found && line[0] != '#' {
			for head := range strings.FieldsSeq(heads) {
				stem := lang.English.Stem(head)
				all[stem] = append(all[stem], strings.Fields(heads+tails)...)
			}
		}
	}
	return all
}()

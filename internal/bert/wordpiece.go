package bert

import (
	"strings"
	"unicode/utf8"
)

// wordPiece is BERT's own way to split a text, cased or uncased.
type wordPiece struct {
	first, later map[string]int32 // pieces that start a word, and that continue one
	longest      int              // bytes in the longest piece
	maxWord      int              // a word with more characters is unknown
	unknown      int32

	lowerCase, stripAccents, splitChinese bool
}

// loadWordPiece reads tokenizer.json, whose ids must be below vocabulary.
func loadWordPiece(d *jsonFile, vocabulary int) *wordPiece {
	d.require("model.continuing_subword_prefix", `"##"`)
	d.require("normalizer.type", `"BertNormalizer"`)
	d.require("normalizer.clean_text", "true")
	d.require("pre_tokenizer.type", `"BertPreTokenizer"`)

	w := &wordPiece{
		first:        map[string]int32{},
		later:        map[string]int32{},
		maxWord:      d.integer("model.max_input_chars_per_word", 1, 1000),
		lowerCase:    d.Get("normalizer.lowercase").Bool(),
		splitChinese: d.Get("normalizer.handle_chinese_chars").Bool(),
	}
	strip := d.show("normalizer.strip_accents")
	w.stripAccents = strip == "true" || strip == "null" && w.lowerCase
	for piece, id := range d.Get("model.vocab").ForEach {
		if !within(id, 0, vocabulary-1) {
			d.failf("the id of %.80q is %.80s, but vocab_size in config.json is %d", piece.Str, id.Raw, vocabulary)
		}
		pieces := w.first
		text, continues := strings.CutPrefix(piece.Str, "##")
		if continues {
			pieces = w.later
		}
		pieces[text] = int32(id.Num)
		w.longest = max(w.longest, len(text))
	}

	token := d.Get("model.unk_token").Str
	var found bool
	if w.unknown, found = w.first[token]; !found {
		d.failf("the token %.80q is not in the vocabulary", token)
	}
	return w
}

func (w *wordPiece) appendIDs(ids []int32, text string, enough int) []int32 {
	for word := range w.words(text) {
		ids = w.appendPieces(ids, word)
		if len(ids) >= enough {
			break
		}
	}
	return ids
}

// appendPieces covers word with pieces, the longest first. A word that cannot
// be covered is unknown as a whole.
func (w *wordPiece) appendPieces(ids []int32, word []byte) []int32 {
	if utf8.RuneCount(word) > w.maxWord {
		return append(ids, w.unknown)
	}
	before := len(ids)
	for pieces := w.first; len(word) > 0; pieces = w.later {
		id, size := longestPrefix(pieces, word[:min(len(word), w.longest)])
		if size == 0 {
			return append(ids[:before], w.unknown)
		}
		ids, word = append(ids, id), word[size:]
	}
	return ids
}

func longestPrefix(pieces map[string]int32, word []byte) (id int32, size int) {
	for size := len(word); size > 0; size-- {
		if id, ok := pieces[string(word[:size])]; ok {
			return id, size
		}
	}
	return 0, 0
}

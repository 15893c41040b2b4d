package bert

import (
	"io/fs"
	"strings"
	"unicode/utf8"
)

// wordPiece is BERT's uncased tokenizer. It gives the same ids as Hugging
// Face's tokenizers library.
type wordPiece struct {
	first, later      map[string]int32 // pieces that start a word, and that continue one
	longest           int              // bytes in the longest piece
	maxWord           int              // a word with more characters is unknown
	special           []string         // tokens like [SEP], which stand for themselves in a text
	unknown, cls, sep int32
}

// loadWordPiece reads tokenizer.json, whose ids must be below vocabulary. The
// file's own truncation and padding are ignored, as in sentence-transformers.
func loadWordPiece(files fs.FS, vocabulary int) (*wordPiece, error) {
	d := readDocument(files, "tokenizer.json")
	d.require("model.type", `"WordPiece"`)
	d.require("model.continuing_subword_prefix", `"##"`)
	d.require("normalizer.type", `"BertNormalizer"`)
	d.require("normalizer.clean_text", "true")
	d.require("normalizer.handle_chinese_chars", "true")
	d.require("normalizer.lowercase", "true")
	d.require("normalizer.strip_accents", "null", "true")
	d.require("pre_tokenizer.type", `"BertPreTokenizer"`)

	w := &wordPiece{
		first:   map[string]int32{},
		later:   map[string]int32{},
		maxWord: d.integer("model.max_input_chars_per_word", 1, 1000),
	}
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

	find := func(token string) int32 {
		id, ok := w.first[token]
		if !ok {
			d.failf("the token %.80q is not in the vocabulary", token)
		}
		return id
	}
	w.unknown, w.cls, w.sep = find(d.Get("model.unk_token").Str), find("[CLS]"), find("[SEP]")
	for _, added := range d.Get("added_tokens").Array() {
		token := added.Get("content").Str
		if !strings.HasPrefix(token, "[") || added.Get("normalized").Bool() || added.Get("single_word").Bool() {
			d.failf("unsupported: the added token %.80q is not a plain one like [SEP]", token)
		}
		find(token)
		w.special = append(w.special, token)
	}
	return w, d.err
}

// encode returns at most limit ids, [CLS] and [SEP] included. It reads no
// further into text than it must.
func (w *wordPiece) encode(text string, limit int) []int32 {
	ids := append(make([]int32, 0, min(limit, len(text)/3+2)), w.cls)
	for word := range words(text, w.special, (w.maxWord+1)*utf8.UTFMax) {
		if ids = w.appendPieces(ids, word); len(ids) >= limit-1 {
			ids = ids[:limit-1]
			break
		}
	}
	return append(ids, w.sep)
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

package bert

import (
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// wordMark stands for the space before a word.
const wordMark = "▁"

// unigram is SentencePiece's way to split a text: each word into the pieces
// that are likeliest together.
type unigram struct {
	normalizers []func(string) string
	dropSpaces  bool // whether white space only parts words, and is never a piece

	pieces       map[string]int32
	scores       []float64 // the logarithm of each piece's probability, by id
	longest      int       // characters in the longest piece
	unknown      int32
	unknownScore float64
}

// loadUnigram reads tokenizer.json, whose ids must be below vocabulary.
func loadUnigram(d *jsonFile, vocabulary int) *unigram {
	u := &unigram{pieces: map[string]int32{}}
	for _, entry := range d.Get("model.vocab").ForEach {
		piece, score := entry.Get("0").Str, entry.Get("1").Num
		u.pieces[strings.Clone(piece)] = int32(len(u.scores)) // or it would keep the whole file in memory
		u.scores = append(u.scores, score)
		u.longest = max(u.longest, utf8.RuneCountInString(piece))
		u.unknownScore = min(u.unknownScore, score-10) // SentencePiece's penalty
	}
	if len(u.scores) > vocabulary {
		d.failf("there are %d pieces, but vocab_size in config.json is %d", len(u.scores), vocabulary)
	}
	u.unknown = int32(d.integer("model.unk_id", 0, len(u.scores)-1))
	d.require("model.byte_fallback", "false", "null")

	for _, step := range steps(d, "normalizer", "normalizers") {
		u.normalizers = append(u.normalizers, loadNormalizer(d, step))
	}
	metaspace := "pre_tokenizer"
	if d.show("pre_tokenizer.pretokenizers.#.type") == `["WhitespaceSplit","Metaspace"]` {
		metaspace, u.dropSpaces = "pre_tokenizer.pretokenizers.1", true
	}
	d.require(metaspace+".type", `"Metaspace"`)
	d.require(metaspace+".add_prefix_space", "true", "null")
	d.require(metaspace+".prepend_scheme", `"always"`, "null")
	d.require(metaspace+".split", "true", "null")
	if mark := d.Get(metaspace + ".replacement").Str; mark != wordMark {
		d.failf("unsupported: words are marked by %.80q, not %q", mark, wordMark)
	}
	return u
}

// steps returns the component at path or, of a sequence, those in its list.
func steps(d *jsonFile, path, list string) []gjson.Result {
	if sequence := d.Get(path + "." + list); sequence.Exists() {
		return sequence.Array()
	}
	return d.Get(path).Array()
}

var spaces = regexp.MustCompile(" {2,}")

func loadNormalizer(d *jsonFile, step gjson.Result) func(string) string {
	switch kind := step.Get("type").Str; {
	case kind == "Precompiled":
		return loadCharMap(d, step.Get("precompiled_charsmap").Str).apply
	case kind == "Replace" && step.Get("pattern.Regex").Str == spaces.String():
		content := strings.Clone(step.Get("content").Str)
		return func(text string) string { return spaces.ReplaceAllLiteralString(text, content) }
	case kind == "Strip" && !step.Get("strip_left").Bool() && step.Get("strip_right").Bool():
		return func(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }
	}
	d.failf("unsupported: the normalizer %.80s", step.Get("@ugly").Raw)
	return nil
}

func (u *unigram) appendIDs(ids []int32, text string, enough int) []int32 {
	text = strings.ToValidUTF8(text, "")
	for _, normalize := range u.normalizers {
		text = normalize(text)
	}
	for word := range u.words(text) {
		ids = u.appendPieces(ids, word)
		if len(ids) >= enough {
			break
		}
	}
	return ids
}

// words yields the words of text, each with wordMark before it.
func (u *unigram) words(text string) iter.Seq[string] {
	runs := strings.FieldsSeq(text)
	if !u.dropSpaces && text != "" {
		runs = slices.Values([]string{strings.ReplaceAll(text, " ", wordMark)})
	}
	return func(yield func(string) bool) {
		for run := range runs {
			for word := range strings.SplitSeq(strings.TrimPrefix(run, wordMark), wordMark) {
				if !yield(wordMark + word) {
					return
				}
			}
		}
	}
}

// appendPieces finds the best cover of word by Viterbi's algorithm. A run of
// characters that no piece covers is one unknown token.
func (u *unigram) appendPieces(ids []int32, word string) []int32 {
	type cover struct { // the best of word[:end]
		end   int
		score float64
		from  int   // the cover that it extends
		id    int32 // and with what
	}
	covers := make([]cover, 0, utf8.RuneCountInString(word)+1)
	for end := range word + " " {
		covers = append(covers, cover{end: end, score: math.Inf(-1)})
	}
	covers[0].score = 0
	for from, start := range covers {
		for to := from + 1; to < len(covers) && to-from <= u.longest; to++ {
			id, score := u.unknown, u.unknownScore
			if known, ok := u.pieces[word[start.end:covers[to].end]]; ok {
				id, score = known, u.scores[known]
			} else if to > from+1 {
				continue
			}
			score += start.score
			if score > covers[to].score {
				covers[to] = cover{covers[to].end, score, from, id}
			}
		}
	}

	before := len(ids)
	for at := len(covers) - 1; at > 0; at = covers[at].from {
		if id := covers[at].id; id != u.unknown || len(ids) == before || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[before:])
	return ids
}

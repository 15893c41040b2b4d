package bert

import (
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// tokenizer gives the same ids as Hugging Face's tokenizers library.
type tokenizer struct {
	config
	splitter splitter
	added    []addedToken // longest first
	starts   [256]bool    // the first bytes of those
	cls, sep int32
	pairErr  error // why the model cannot be given a pair, if so
}

// A splitter cuts text that holds no added token into a vocabulary's pieces.
type splitter interface {
	// appendIDs may stop once there are enough ids in all.
	appendIDs(ids []int32, text string, enough int) []int32
}

// An addedToken, such as [SEP], stands for itself wherever a text has it.
type addedToken struct {
	text                string
	id                  int32
	trimLeft, trimRight bool // whether it swallows the white space on that side
}

// loadTokenizer ignores the file's own truncation and padding, as
// sentence-transformers does.
func loadTokenizer(files fs.FS, c config) (*tokenizer, error) {
	d := readJSON(files, tokenizerFile)
	t := &tokenizer{config: c}
	d.require("model.type", `"WordPiece"`, `"Unigram"`, "null")
	if d.Get("model.vocab").IsArray() { // older files state no type
		t.splitter = loadUnigram(d, c.vocabulary)
	} else {
		t.splitter = loadWordPiece(d, c.vocabulary)
	}
	t.loadAdded(d)
	t.loadFrame(d)
	return t, d.err
}

func (t *tokenizer) loadAdded(d *jsonFile) {
	for _, token := range d.Get("added_tokens").Array() {
		text, id := strings.Clone(token.Get("content").Str), token.Get("id") // or it would keep the whole file in memory
		// A special token is found only as it is spelt, even if it is marked as normalised.
		plain := !token.Get("single_word").Bool() && (token.Get("special").Bool() || !token.Get("normalized").Bool())
		if text == "" || !plain || !within(id, 0, t.vocabulary-1) {
			d.failf("unsupported: the added token %.80q is not a plain one like [SEP]", text)
			return
		}
		t.added = append(t.added, addedToken{text, int32(id.Num), token.Get("lstrip").Bool(), token.Get("rstrip").Bool()})
		t.starts[text[0]] = true
	}
	slices.SortStableFunc(t.added, func(a, b addedToken) int { return len(b.text) - len(a.text) })
}

// loadFrame finds the tokens that open and close a text.
func (t *tokenizer) loadFrame(d *jsonFile) {
	cls, sep := "post_processor.cls.1", "post_processor.sep.1"
	d.require("post_processor.type", `"TemplateProcessing"`, `"BertProcessing"`)
	if d.Get("post_processor.type").Str == "TemplateProcessing" {
		d.require("post_processor.single.#.*.type_id", "[0,0,0]")
		d.require("post_processor.single.1.Sequence.id", `"A"`)
		idOf := func(place string) string {
			name := d.Get("post_processor.single." + place + ".SpecialToken.id").Str
			return "post_processor.special_tokens." + gjson.Escape(name) + ".ids.0"
		}
		cls, sep = idOf("0"), idOf("2")
		pair := jsonFile{Result: d.Result, file: d.file}
		pair.require("post_processor.pair.#.*.type_id", "[0,0,0,1,1]")
		t.pairErr = pair.err
	}
	t.cls, t.sep = int32(d.integer(cls, 0, t.vocabulary-1)), int32(d.integer(sep, 0, t.vocabulary-1))
}

// single returns [CLS] text [SEP].
func (t *tokenizer) single(text string) []int32 {
	return slices.Concat([]int32{t.cls}, t.ids(text, t.maxTokens-2), []int32{t.sep})
}

// pair returns [CLS] a [SEP] b [SEP], and where b starts.
func (t *tokenizer) pair(a, b string) (ids []int32, second int) {
	room := t.maxTokens - 3
	first, last := t.ids(a, t.maxTokens), t.ids(b, t.maxTokens)
	short, long := &first, &last
	if len(first) > len(last) {
		short, long = long, short
	}
	*short = head(*short, room/2)
	*long = head(*long, room-len(*short))
	return slices.Concat([]int32{t.cls}, first, []int32{t.sep}, last, []int32{t.sep}), len(first) + 2
}

// ids returns the first ids of text, at most limit.
func (t *tokenizer) ids(text string, limit int) (ids []int32) {
	const maxBytes = 256 << 10 // bounds the search for tokens in, say, one endless word
	text = text[:min(len(text), maxBytes)]
	if t.lowerCase {
		text = strings.ToLower(text)
	}
	for text != "" && len(ids) < limit {
		before, token, after := t.cut(text)
		ids, text = t.splitter.appendIDs(ids, before, limit), after
		if token != nil {
			ids = append(ids, token.id)
		}
	}
	return head(ids, limit)
}

// cut slices text around its first added token, if it has one.
func (t *tokenizer) cut(text string) (before string, token *addedToken, after string) {
	for at := range len(text) {
		if !t.starts[text[at]] {
			continue
		}
		i := slices.IndexFunc(t.added, func(a addedToken) bool { return strings.HasPrefix(text[at:], a.text) })
		if i < 0 {
			continue
		}
		token = &t.added[i]
		before, after = text[:at], text[at+len(token.text):]
		if token.trimLeft {
			before = strings.TrimRightFunc(before, unicode.IsSpace)
		}
		if token.trimRight {
			after = strings.TrimLeftFunc(after, unicode.IsSpace)
		}
		return before, token, after
	}
	return text, nil, ""
}

func head(ids []int32, limit int) []int32 { return ids[:min(len(ids), limit)] }

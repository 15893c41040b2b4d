package bert

import (
	"encoding/base64"
	"encoding/binary"
	"strings"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// A charMap is SentencePiece's compiled table of replacements, usually NFKC
// and a clean-up of control characters.
type charMap struct {
	trie         []byte // a double array of 32-bit nodes, in the layout of darts-clone
	replacements string // each ends in a zero byte
}

// loadCharMap decodes four bytes of length, that much trie, and the replacements.
func loadCharMap(d *jsonFile, encoded string) charMap {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		d.failf("damaged: precompiled_charsmap cannot be decoded")
		return charMap{}
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return charMap{data[4:end], string(data[end:])}
}

// apply follows Hugging Face's tokenizer, and not SentencePiece, which looks
// for the longest match anywhere: a short grapheme is replaced as a whole if
// the table has any start of it, and others a character at a time.
func (m charMap) apply(text string) string {
	const shortGrapheme = 5 // bytes
	var out strings.Builder
	out.Grow(len(text))
	for clusters := graphemes.FromString(text); clusters.Next(); {
		grapheme := clusters.Value()
		if replacement, ok := m.find(grapheme); ok && len(grapheme) <= shortGrapheme {
			out.WriteString(replacement)
			continue
		}
		for char := range strings.SplitSeq(grapheme, "") {
			if replacement, ok := m.find(char); ok {
				char = replacement
			}
			out.WriteString(char)
		}
	}
	return out.String()
}

// find returns the replacement of the shortest start of key that has one.
func (m charMap) find(key string) (string, bool) {
	const (
		isValue  = 1 << 31
		hasValue = 1 << 8
		label    = isValue | 0xff
	)
	at := children(m.node(0))
	for _, b := range []byte(key) {
		at ^= uint32(b)
		node := m.node(at)
		if b == 0 || node&label != uint32(b) {
			break
		}
		at ^= children(node)
		if node&hasValue != 0 {
			start := min(int(m.node(at)&^isValue), len(m.replacements))
			replacement, _, _ := strings.Cut(m.replacements[start:], "\x00")
			return replacement, true
		}
	}
	return "", false
}

// node returns zero, which matches nothing, for a place outside a damaged trie.
func (m charMap) node(at uint32) uint32 {
	if at >= uint32(len(m.trie)/4) {
		return 0
	}
	return binary.LittleEndian.Uint32(m.trie[4*at:])
}

// children returns the bits in which the place of a node's children differs from its own.
func children(node uint32) uint32 {
	const far = 1 << 9
	if node&far != 0 {
		return node >> 10 << 8
	}
	return node >> 10
}

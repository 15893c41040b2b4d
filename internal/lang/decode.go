package lang

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns the text of a file as UTF-8 without a byte-order mark. It
// takes UTF-8, and the marked UTF-16 that Windows tools write. For anything
// else it returns the bytes as they are, and an error that names the line.
func Decode(file []byte) ([]byte, error) {
	if bytes.HasPrefix(file, []byte{0xff, 0xfe}) || bytes.HasPrefix(file, []byte{0xfe, 0xff}) {
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(file)
	}
	file = bytes.TrimPrefix(file, []byte("\ufeff"))
	n := 0
	for line := range bytes.Lines(file) {
		n++
		if !utf8.Valid(line) {
			return file, fmt.Errorf("line %d is not UTF-8", n)
		}
	}
	return file, nil
}

// Decoding is Decode for a stream, which it holds back only until it has three
// bytes. What is not UTF-8 passes as it is.
func Decoding(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

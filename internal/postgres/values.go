package postgres

import (
	"bytes"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"hamr/internal/memory"
	"hamr/internal/store"
)

// PostgreSQL's text holds neither NUL nor invalid UTF-8. Each such byte, and the mark itself,
// is stored as the mark and two hexadecimal digits. Valid text keeps its order, and JSON has none of them.
const mark = 1

func escape(text string) string {
	if strings.IndexByte(text, 0) < 0 && strings.IndexByte(text, mark) < 0 && utf8.ValidString(text) {
		return text
	}
	var out []byte
	for size := 0; text != ""; text = text[size:] {
		var r rune
		r, size = utf8.DecodeRuneInString(text)
		if r <= mark || r == utf8.RuneError && size == 1 {
			out = hex.AppendEncode(append(out, mark), []byte{text[0]})
		} else {
			out = append(out, text[:size]...)
		}
	}
	return string(out)
}

func unescape(text []byte) (out []byte) {
	for i := 0; i < len(text); i++ {
		if text[i] == mark && i+2 < len(text) {
			out, _ = hex.AppendDecode(out, text[i+1:i+3]) // escape wrote them
			i += 2
		} else {
			out = append(out, text[i])
		}
	}
	return out
}

// typed returns an argument as it is sent, and the cast that gives it the type that it has in Go.
// It copies bytes, since the statement may wait.
func typed(arg any) (value any, cast string, err error) {
	switch list := arg.(type) {
	case store.List[memory.ID]:
		ids := make([]int64, len(list))
		for i, id := range list {
			ids[i] = int64(id)
		}
		return ids, "::bigint[]", nil
	case store.List[string]:
		texts := make([]string, len(list))
		for i, text := range list {
			texts[i] = escape(text)
		}
		return texts, "::text[]", nil
	}
	value, err = driver.DefaultParameterConverter.ConvertValue(arg)
	switch v := value.(type) {
	case nil:
		return nil, "", err
	case int64:
		return v, "::bigint", nil
	case float64:
		return v, "::float8", nil
	case bool:
		return v, "::boolean", nil
	case string:
		return escape(v), "::text", nil
	case []byte:
		return slices.Clone(v), "::bytea", nil
	}
	return nil, "", fmt.Errorf("a query cannot take a %T", arg)
}

type row struct{ pgx.Rows }

// Scan treats text and bytes alike, as database/sql does, and leaves other types to pgx.
func (r row) Scan(dest ...any) error {
	rest, fields := slices.Clone(dest), r.FieldDescriptions()
	for i, raw := range r.RawValues()[:min(len(dest), len(fields))] {
		isText := fields[i].DataTypeOID == pgtype.TextOID
		if raw == nil || !isText && fields[i].DataTypeOID != pgtype.ByteaOID {
			continue
		}
		if isText && bytes.IndexByte(raw, mark) >= 0 {
			raw = unescape(raw)
		}
		switch v := reflect.ValueOf(dest[i]).Elem(); {
		case v.Kind() == reflect.String:
			v.SetString(string(raw))
		case v.Kind() == reflect.Slice:
			v.SetBytes(slices.Clone(raw))
		case v.Kind() == reflect.Interface && isText:
			v.Set(reflect.ValueOf(string(raw)))
		default:
			continue
		}
		rest[i] = nil
	}
	return r.Rows.Scan(rest...)
}

package importer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// first returns the first of some fields that is neither missing, null nor empty.
func first(object gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if v := object.Get(path); v.Type != gjson.Null && v.Raw != `""` {
			return v
		}
	}
	return gjson.Result{}
}

// has reports whether an object has all of some fields.
func has(object gjson.Result, paths ...string) bool {
	for _, path := range paths {
		if !object.Get(path).Exists() {
			return false
		}
	}
	return true
}

// text returns a string, or a number as it is written.
func text(v gjson.Result) string {
	if v.Type == gjson.Number {
		return v.Raw
	}
	return v.Str
}

// The kinds of value that want checks for.
const anObject, aList, aText = "an object", "a list", "a text"

// want fails if a value is there, and of another kind.
func want(v gjson.Result, name, kind string) error {
	if v.Type == gjson.Null || kind == anObject && v.IsObject() || kind == aList && v.IsArray() || kind == aText && v.Type == gjson.String {
		return nil
	}
	return fmt.Errorf("%s is not %s", name, kind)
}

// need is want for a value that must be there.
func need(v gjson.Result, name, kind string) error {
	if v.Type == gjson.Null || v.Raw == `""` {
		return errors.New(name + " is missing")
	}
	return want(v, name, kind)
}

// paragraphs joins the texts that some items of a list have.
func paragraphs(list gjson.Result, textOf func(item gjson.Result) string) string {
	var parts []string
	for _, item := range list.Array() {
		if part := textOf(item); strings.TrimSpace(part) != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "\n\n")
}

// partText is empty for an image and the like.
func partText(part gjson.Result) string {
	if part.IsObject() {
		return part.Get("text").Str // what was spoken
	}
	return part.Str
}

func textBlock(block gjson.Result) string {
	if kind := block.Get("type").Str; kind == "text" || kind == "output_text" || kind == "voice_note" {
		return block.Get("text").Str
	}
	return ""
}

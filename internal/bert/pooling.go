package bert

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"
)

// A pooling takes a further token's state into pooled, which starts as the
// state of [CLS].
type pooling func(pooled, state []float32)

var poolings = map[string]pooling{
	"mean": add, // the vector's length is of no account
	"cls":  func(_, _ []float32) {},
	"max": func(pooled, state []float32) {
		for i, v := range state {
			pooled[i] = max(pooled[i], v)
		}
	},
}

func add(dst, x []float32) {
	for i, v := range x {
		dst[i] += v
	}
}

// loadPooling returns the name of the model's pooling, and refuses a model that
// does more with the states than to pool and normalise them.
func loadPooling(files fs.FS) (string, error) {
	d := readJSON(files, poolingFile)
	if errors.Is(d.err, fs.ErrNotExist) {
		d.err = nil
		d.failf("%w, so this is not a sentence-transformers model that makes vectors", fs.ErrNotExist)
	}
	d.require("include_prompt", "true", "null")
	// Older files have a switch for each mode, such as pooling_mode_cls_token.
	var modes []string
	for key, value := range d.ForEach {
		if mode, ok := strings.CutPrefix(key.Str, "pooling_mode_"); ok && value.Bool() {
			modes = append(modes, strings.TrimSuffix(strings.TrimSuffix(mode, "_tokens"), "_token"))
		}
	}
	mode := cmp.Or(d.Get("pooling_mode").String(), strings.Join(modes, " and "))
	if poolings[mode] == nil {
		d.failf("unsupported: the pooling is %.80q, not mean, cls or max", mode)
	}
	return mode, cmp.Or(checkModules(files, "Transformer", "Pooling", "Normalize"), d.err)
}

// checkModules refuses a model with a step whose class is not among those given.
func checkModules(files fs.FS, supported ...string) error {
	d := readOptional(files, modulesFile)
	for _, module := range d.Get("#.type").Array() {
		if class := module.Str[strings.LastIndex(module.Str, ".")+1:]; !slices.Contains(supported, class) {
			d.failf("unsupported: the model has a %.80s module", class)
		}
	}
	return d.err
}

package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"hamr/internal/memory"
)

var ollamaProxy = &format{name: "Ollama Memory Proxy", read: readOllamaProxy}

func isPickle(head []byte) bool {
	return len(head) > 2 && head[0] == 0x80 && 2 <= head[1] && head[1] <= 5
}

// readOllamaProxy reads metadata.pkl. It has no conversations, so a pause begins one.
func readOllamaProxy(r *reading, content io.Reader) error {
	const maxBytes, pause = 256 << 20, 30 * time.Minute
	if r.file.size > maxBytes {
		return fmt.Errorf("%w: a pickle is read whole, and may have %d MiB", ErrTooLarge, maxBytes>>20)
	}
	var data strings.Builder
	data.Grow(int(r.file.size))
	if _, err := io.Copy(&data, io.LimitReader(content, maxBytes)); err != nil {
		return err
	}
	value, err := unpickle(data.String())
	if err != nil {
		return err
	}
	top, _ := value.(dict)
	entries, is := top["metadata"].(dict)
	if !is {
		return unknown()
	}
	type entry struct {
		id int64
		memory.Memory
	}
	var all []entry
	for key, value := range entries {
		id, numbered := key.(int64)
		fields, _ := value.(dict)
		words, has := fields["text"].(string)
		if !has || !numbered {
			r.problem(fmt.Sprintf("%s, entry %.40s", r.file.name, fmt.Sprint(key)), errors.New("it has no number, or no text"))
			continue
		}
		role, _ := fields["role"].(string)
		seconds, _ := fields["timestamp"].(float64)
		whole, _ := fields["timestamp"].(int64)
		m := said(fmt.Sprint(id), memory.Role(cmp.Or(role, "user")), words, sinceEpoch(seconds+float64(whole)))
		m.Model, _ = fields["model"].(string)
		all = append(all, entry{id, m})
	}
	slices.SortFunc(all, func(a, b entry) int { return cmp.Compare(a.id, b.id) })
	var c conversation
	for i, e := range all {
		if e.Role == memory.Assistant {
			e.Text = r.patterns.Said(e.Text)
		}
		c.messages = append(c.messages, e.Memory)
		if i+1 == len(all) || all[i+1].Role == memory.User && all[i+1].Time.Sub(e.Time) > pause {
			r.keep(c)
			c = conversation{}
		}
	}
	return nil
}

package command

import (
	"fmt"
	"strings"

	"hamr/internal/command/syntax"
	"hamr/internal/engine"
)

// answer is paragraphs, each a line and perhaps a list.
type answer struct {
	paragraphs []string
	ref        syntax.Ref
}

func say(format string, args ...any) answer { return answer{}.add(fmt.Sprintf(format, args...)) }

func (a answer) add(line string, list ...string) answer {
	a.paragraphs = append(a.paragraphs, syntax.Sign+strings.Join(append([]string{line}, list...), "\n- "))
	return a
}

func (a answer) String() string {
	text := strings.Join(a.paragraphs, "\n\n")
	if a.ref != "" {
		text += " (" + string(a.ref) + ")"
	}
	return text
}

func refused(err error) answer {
	return say("Nothing was stored: %s.", strings.TrimPrefix(err.Error(), engine.ErrRefused.Error()+": "))
}

// shortList shows the first items, and points to a page for any others.
func shortList[T any](items []T, page string, show func(T) string) (list []string) {
	const most = 50
	for _, item := range items[:min(most, len(items))] {
		list = append(list, show(item))
	}
	if len(items) > most {
		list = append(list, "and more, which you can see at "+page)
	}
	return list
}

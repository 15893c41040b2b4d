package importer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"hamr/internal/memory"
)

// Older group chats have no header, and newer headers name both speakers "unused".
func isTavern(line gjson.Result) bool {
	return has(line, "mes", "is_user") || has(line, "mes", "name") || has(line, "user_name", "character_name") || has(line, "chat_metadata")
}

func takeTavern(r *reading, line gjson.Result) error {
	if !has(line, "mes") {
		r.begin(line, finishTavern)
		return nil
	}
	if r.finish == nil {
		r.begin(gjson.Result{}, finishTavern)
	}
	err := want(first(line, "mes.message", "mes"), "its mes", aText)
	if err == nil {
		r.add(line)
	}
	return err
}

func finishTavern(r *reading) error {
	out := conversation{began: r.time(r.header.Get("create_date"))}
	var character string
	repeats := map[string]int{}
	for _, line := range r.lines {
		// A speaker's message counts as the system's too once it is hidden, as is done to shorten a long chat.
		if line.Get("is_system").Bool() && !line.Get("is_user").Bool() && !has(line, "swipes") && !has(line, "gen_started") {
			continue
		}
		date := line.Get("send_date")
		m := said("", memory.Assistant, first(line, "mes.message", "mes").Str, r.time(date))
		m.Name = line.Get("name").Str
		if line.Get("is_user").Bool() {
			m.Role = memory.User
		} else {
			m.Text, m.Model = r.patterns.Said(m.Text), line.Get("extra.model").Str
			character = cmp.Or(character, m.Name)
		}
		// Words can be edited, and positions shift. A swipe is another reply.
		m.Key = fmt.Sprintf("%s %.1s%d", text(date), m.Role, line.Get("swipe_id").Int())
		repeats[m.Key]++
		m.Key += fmt.Sprintf(".%d", repeats[m.Key])
		out.messages = append(out.messages, m)
	}
	if len(out.messages) == 0 {
		r.taken++
		return nil
	}
	// A character greets every chat alike, so the user's opening tells them apart.
	opening := out.messages[max(0, slices.IndexFunc(out.messages, func(m memory.Memory) bool { return m.Role == memory.User }))]
	out.id = derivedKey(opening.Text, opening.Key, character)
	if character != "" {
		out.title = "Chat with " + character
	}
	story, err := r.engine.Story(r.ctx, r.Scope)
	r.failure = cmp.Or(r.failure, err)
	if !story {
		// Role-play, from which no facts are picked, passes from a message to the next. A node with no text begins it.
		out.messages = slices.Insert(out.messages, 0, said("setting", memory.Assistant, "", out.began))
		out.messages[0].Status = memory.Forgotten
		for i := range out.messages {
			out.messages[i].Playing = true
		}
		r.note("SillyTavern's chats are marked as role-play, so no facts about you are taken from them. " +
			"To give a story a memory of its own, import it into a space that is marked as a story: see \"hamr space --help\".")
	}
	r.keep(out.withoutCommands())
	return nil
}

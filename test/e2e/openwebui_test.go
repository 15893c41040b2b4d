package e2e

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

func TestReplayOfOpenWebUI(t *testing.T) {
	s, up := start(t)
	var recording struct {
		Headers  map[string]string
		Requests []struct {
			What, User, Chat, Reply, Recalls string
			Texts                            []string
		}
		Memories map[string][]string
	}
	data, err := os.ReadFile("testdata/openwebui.json")
	Must(t, err)
	Must(t, json.Unmarshal(data, &recording))

	for _, r := range recording.Requests {
		t.Run(r.What, func(t *testing.T) {
			c, ids := Client{T: t, URL: s.URL}, strings.NewReplacer("{user}", r.User, "{chat}", r.Chat)
			for name, value := range recording.Headers {
				if value = ids.Replace(value); value != "" {
					c = c.With(name, value)
				}
			}
			d, sideTask := DialectOf("/api/chat"), r.Reply == ""
			up.Says(cmp.Or(r.Reply, "{}"))
			request := d.Request("m", !sideTask, r.Texts...)
			receipt := s.As(t, r.User).Receipt(c.Post(d.Path, request).Header)
			Equal(t, receipt.Get("skipped").Str != "", sideTask)
			if sideTask {
				Equal(t, up.Last().Body, request)
			} else {
				Contains(t, gjson.Get(up.Last().Body, d.Prompt).Str, r.Recalls, r.Texts[len(r.Texts)-1])
			}
			if r.User == "bob" {
				Lacks(t, up.Last().Body, "Biscuit")
			}
		})
	}

	for user, want := range recording.Memories {
		var got []string
		for _, m := range s.As(t, user).Stored() {
			text := m.Get("text").Str
			if m.Get("status").Str == "abandoned" {
				text = "abandoned: " + text
			}
			got = append(got, text)
		}
		Equal(t, strings.Join(got, " | "), strings.Join(want, " | "))
	}
	Equal(t, s.Transcript(), "")
}

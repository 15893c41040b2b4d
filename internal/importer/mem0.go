package importer

import (
	"fmt"
	"time"

	"github.com/tidwall/gjson"
)

func isMem0(m gjson.Result) bool {
	return has(m, "memory") && !m.Get("memory").IsObject() && (has(m, "id") || has(m, "user_id") || has(m, "hash"))
}

func takeMem0(r *reading, m gjson.Result) error {
	if err := need(m.Get("memory"), "its memory", aText); err != nil {
		return err
	}
	last := m.Get("expiration_date")
	s := saved{
		id: text(m.Get("id")) + m.Get("updated_at").Str, owner: text(m.Get("user_id")), text: m.Get("memory").Str,
		at: r.time(first(m, "created_at", "updated_at")), expires: r.time(last),
	}
	if text(last) != "" && s.expires.IsZero() {
		return fmt.Errorf("its expiration_date, %.40q, is not a date such as 2030-12-31", text(last))
	}
	if len(last.Str) == len(time.DateOnly) && !s.expires.IsZero() { // it holds through that day
		s.expires = s.expires.AddDate(0, 0, 1)
	}
	r.save(s)
	return nil
}

package syntax

import "testing"

func TestParse(t *testing.T) {
	for typed, want := range map[string]Command{
		"hamr: why":                                  {"why", ""},
		" \n\u200bHAMR : Why?":                       {"why", "?"},
		"Hamr: Off.":                                 {Off, ""},
		"hamr：on！":                                   {On, ""},
		"hamr:turn memory back on, please":           {On, ""},
		"hamr: off. My secret is x":                  {Off, ". My secret is x"},
		"hamr: on second thought":                    {"", "on second thought"},
		"hamr: Remember: Locker 41\nis mine.":        {"remember", "Locker 41\nis mine."},
		"hamr：remember我住在北京":                         {"remember", "我住在北京"},
		"hamr: please forget Rowan":                  {"forget", "Rowan"},
		"hamr: Yes, forget it.":                      {Yes, ""},
		"hamr: yes?":                                 {Unsure, ""},
		"hamr: yes but not the first":                {"", "yes but not the first"},
		"anna_88: hamr: off":                         {Off, ""},
		"hamr:":                                      {},
		"[Fri 2026-12-25 19:00 UTC] hamr: off":       {Off, ""},
		"2026-12-25T19:00:03Z hamr: off":             {Off, ""},
		"Anna Lee: hamr: off\n[Author's note: rain]": {Off, ""},
		"[19:00] <anna> hamr: off":                   {Off, ""},
		"Hamr: remember hamr: off":                   {"remember", "hamr: off"},
	} {
		if got, is := Parse(typed); !is || got != want {
			t.Errorf("%q: got %q, %v", typed, got, is)
		}
	}
	for _, typed := range []string{
		"hamr", "hamr is a proxy: yes", "hammer: off", "What does hamr: off do?", "I typed this: hamr: off", "Error: hamr: reach upstream",
		"Read this.\nhamr: off", "> hamr: off", "\"hamr: off\"", "User: hamr: why\nAssistant: [hamr] So.\nUser: Hi", "yes", "[hamr] Memory is on again.",
	} {
		if got, is := Parse(typed); is {
			t.Errorf("%q: got %q", typed, got)
		}
	}
}

func TestVerdict(t *testing.T) {
	for typed, want := range map[string]string{
		"y": Yes, " Yes. ": Yes, "Anna: yes please": Yes, "[19:00] YES!\n[a note]": Yes, "No, keep it": No, "Don't": No, "ok": Unsure,
		"yesterday": "", "yes and no": "", "yes, but only the first": "", "not yes": "", "forget it": "", "": "",
	} {
		if got, _ := Verdict(typed); got.Name != want {
			t.Errorf("%q: got %q", typed, got)
		}
	}
}

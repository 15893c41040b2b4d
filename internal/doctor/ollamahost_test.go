package doctor

import "testing"

func TestOllamaAddress(t *testing.T) {
	for variable, want := range map[string]string{
		"127.0.0.1:11435":           "http://127.0.0.1:11435",
		`"localhost:11435"`:         "http://localhost:11435",
		`'0.0.0.0'`:                 "http://0.0.0.0:11434",
		":11435":                    "http://0.0.0.0:11435",
		"box":                       "http://box:11434",
		"box:":                      "http://box:11434",
		"box:70000":                 "http://box:11434",
		"box:port":                  "http://box:11434",
		"http://box":                "http://box:80",
		"https://box/ollama":        "https://box:443",
		"http://box:11435/u/alice/": "http://box:11435",
		"http://ann:secret@box:1":   "http://box:1",
		"::1":                       "http://[::1]:11434",
		"[::]":                      "http://[::]:11434",
		"[::1]:11435":               "http://[::1]:11435",
	} {
		if got := ollamaAddress(variable).String(); got != want {
			t.Errorf("%q: got %s, want %s", variable, got, want)
		}
	}
	if got := ollamaAddress(` "" `); got != nil {
		t.Errorf("an empty one gives %s", got)
	}
}

package upstream

import (
	"net/http"
	"regexp"
	"strconv"
	"sync"
)

var tooLong = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)exceed_context_size|context_length_exceeded|maximum (?:context|model) length` +
		`|(?:prompt|input) (?:is )?too long|context (?:the )?overflow|n_keep.{0,20}>= n_ctx` +
		`|(?:exceed|(?:greater|longer|larger) than)[^."]{0,40}context[ _](?:size|length|window|limit)` +
		`|context (?:size|length|window) (?:has been |is |was )?(?:exceeded|only)`)
})

var statedWindow = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:n_ctx[\\": (=]+` + // llama.cpp, LM Studio
		`|(?:context|model) (?:length|size) (?:is |of |\()(?:only )?` + // OpenAI, vLLM, LM Studio
		`|tokens (?:>|\\u003e) |context limit: \d+ \+ \d+ (?:>|\\u003e) )(\d+)`) // Anthropic
})

// Overflowed reports whether an error reply says that the prompt was too long,
// and the window in tokens if the reply states it.
func Overflowed(status int, body []byte) (window int, is bool) {
	body = body[:min(len(body), 16<<10)]
	if status < 400 || status != http.StatusRequestEntityTooLarge && !tooLong().Match(body) {
		return 0, false
	}
	if m := statedWindow().FindSubmatch(body); m != nil {
		if n, err := strconv.Atoi(string(m[1])); err == nil {
			window = n
		}
	}
	return window, true
}

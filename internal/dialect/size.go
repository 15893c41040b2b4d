package dialect

import (
	"github.com/tidwall/gjson"

	"hamr/internal/lang"
)

// Size is what a request asks of the model's window, in tokens.
type Size struct {
	Prompt int // estimated
	Fixed  int // the part of that which is tools, and so never trimmed
	// Wide is set if most of the prompt is in a script other than Latin, for
	// which tokenizers differ most.
	Wide     bool
	Images   bool
	MaxReply int // the most that it allows; 0 for no limit
	Window   int // that it sets itself; 0 if none
}

const (
	imageTokens    = 768 // as Ollama counts them
	messageTokens  = 5
	templateTokens = 30
	toolingTokens  = 100 // the template's words about calling tools
)

// sizeOf also reports whether the request allows no reply, and so only warms the upstream's cache.
func sizeOf(body gjson.Result) (s Size, noReply bool) {
	var bytes, wide int
	text := func(text string) {
		s.Prompt += lang.PromptTokens(text)
		for i := range len(text) {
			wide += int(text[i] >> 7)
		}
		bytes += len(text)
	}
	var walk func(key, value gjson.Result) bool
	walk = func(key, value gjson.Result) bool {
		switch name := key.Str; {
		case name == "images":
			s.Prompt, s.Images = s.Prompt+imageTokens*len(list(value)), s.Images || len(list(value)) > 0
		case name == "image_url", name == "input_audio", name == "source", name == "file_data":
			s.Prompt, s.Images = s.Prompt+imageTokens, true
		case name == "role":
			s.Prompt += messageTokens
		case name == "type", name == "signature", name == "encrypted_content", name == "cache_control":
		case name == "tool_calls", name == "input" && value.IsObject():
			text(value.Raw)
		case value.Type == gjson.JSON:
			value.ForEach(walk)
		default:
			text(value.Str)
		}
		return true
	}
	limit := func(value gjson.Result) {
		if value.Type == gjson.Number {
			s.MaxReply, noReply = int(min(max(value.Int(), 0), 1<<30)), value.Num == 0
		}
	}
	body.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "messages", "input", "prompt", "system", "instructions", "images":
			walk(key, value)
		case "tools", "functions":
			if len(list(value)) > 0 {
				s.Fixed = toolingTokens + lang.PromptTokens(value.Raw)
			}
		case "context":
			s.Prompt += len(list(value))
		case "max_tokens", "max_completion_tokens", "max_output_tokens", "n_predict":
			limit(value)
		case "options":
			limit(value.Get("num_predict"))
			s.Window = int(min(max(value.Get("num_ctx").Int(), 0), 1<<30))
			noReply = false // to Ollama, 0 is no limit
		}
		return true
	})
	s.Prompt, s.Wide = s.Prompt+s.Fixed+templateTokens, 2*wide > bytes
	return s, noReply
}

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

	bytes, wideBytes int
}

const (
	imageTokens    = 768 // as Ollama counts them
	messageTokens  = 5
	templateTokens = 30
	toolingTokens  = 100 // the template's words about calling tools
)

func (s *Size) text(text string) {
	s.Prompt += lang.PromptTokens(text)
	for i := range len(text) {
		s.wideBytes += int(text[i] >> 7)
	}
	s.bytes += len(text)
}

// weigh adds a value, and all that it holds, to the prompt.
func (s *Size) weigh(key, value gjson.Result) bool {
	switch name := key.Str; {
	case name == "images":
		s.Prompt, s.Images = s.Prompt+imageTokens*len(list(value)), s.Images || len(list(value)) > 0
	case name == "image_url", name == "input_audio", name == "source", name == "file_data":
		s.Prompt, s.Images = s.Prompt+imageTokens, true
	case name == "role":
		s.Prompt += messageTokens
	case name == "type", name == "signature", name == "encrypted_content", name == "cache_control":
	case name == "tool_calls", name == "input" && value.IsObject():
		s.text(value.Raw)
	case value.Type == gjson.JSON:
		value.ForEach(s.weigh)
	default:
		s.text(value.Str)
	}
	return true
}

// measure completes the size of a request whose history has been read. It reports
// whether the request allows no reply, and so only warms the upstream's cache.
func (r *Request) measure(body gjson.Result) (noReply bool) {
	s := &r.Size
	limit := func(value gjson.Result) {
		if value.Type == gjson.Number {
			s.MaxReply, noReply = int(min(max(value.Int(), 0), 1<<30)), value.Num == 0
		}
	}
	body.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "messages", "input", "prompt", "system", "instructions", "images":
			if key.Str != r.history || !value.IsArray() {
				s.weigh(key, value)
			}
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
	s.Prompt, s.Wide = s.Prompt+s.Fixed+templateTokens, 2*s.wideBytes > s.bytes
	return noReply
}

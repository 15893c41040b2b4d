package dialect

import (
	"strings"

	"github.com/tidwall/gjson"
)

var openAIChat = Dialect{
	read: readMessages,
	event: func(value gjson.Result) (string, bool) {
		for _, choice := range value.Get("choices").Array() {
			if choice.Get("index").Int() != 0 {
				continue
			}
			message, last := choice.Get("message"), true
			if delta := choice.Get("delta"); delta.IsObject() {
				message, last = delta, choice.Get("finish_reason").Str != ""
			}
			var text strings.Builder
			for _, part := range textParts(message.Get("content")) {
				text.WriteString(part.Str)
			}
			return text.String(), last
		}
		return "", value.Raw == "[DONE]"
	},
}

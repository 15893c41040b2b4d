package clients

import (
	"cmp"
	"net/http"
	"strings"
)

// sign is a word of a User-Agent, in lower case, and the name that it stands for.
type sign struct{ word, name string }

// programs name themselves. Libraries are named by whatever is built on them, so a pattern tells more.
var (
	programs = []sign{
		{"open-webui", "Open WebUI"}, {"librechat", "LibreChat"}, {"sillytavern", "SillyTavern"}, {"homeassistant", "Home Assistant"},
		{"claude-cli", "Claude Code"}, {"codex", "Codex"}, {"opencode", "opencode"}, {"zed/", "Zed"},
	}
	libraries = []sign{
		{"ollama-python", "Ollama's SDK"}, {"ollama-js", "Ollama's SDK"}, {"ollama/", "the ollama command"},
		{"openai/", "OpenAI's SDK"}, {"anthropic/", "Anthropic's SDK"}, {"litellm", "LiteLLM"}, {"langchain", "LangChain"},
		{"electron/", "a desktop app"}, {"powershell", "PowerShell"}, {"mozilla/", "a browser"}, {"curl/", "curl"},
		{"python", "a Python program"}, {"node", "a Node.js program"}, {"axios", "a Node.js program"}, {"undici", "a Node.js program"},
		{"go-http-client", "a Go program"}, {"okhttp", "a Java or Android program"}, {"cfnetwork", "an app for macOS or iOS"},
	}
)

// Unknown is the name of a client that nothing gives away.
const Unknown = "an unknown client"

// Name says which program sent a request. Recognised is the client of a pattern that matched it, if any.
// Receipts outlast forgetting, so a name is one of ours or of the patterns', and never a request's own words.
func Name(header http.Header, recognised string) string {
	if header.Get("X-OpenWebUI-Chat-Id") != "" || header.Get("X-OpenWebUI-User-Id") != "" {
		return "Open WebUI"
	}
	agent := strings.ToLower(header.Get("User-Agent"))
	among := func(signs []sign) string {
		for _, s := range signs {
			if strings.Contains(agent, s.word) {
				return s.name
			}
		}
		return ""
	}
	return cmp.Or(among(programs), recognised, among(libraries), Unknown)
}

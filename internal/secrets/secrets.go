// Package secrets takes passwords, keys and tokens out of text.
package secrets

import (
	"regexp"
	"sync"
)

var tokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:sk-|ghp_|github_pat_|xoxb-|AKIA|hf_|glpat-|hamr_)[\w-]{16,}|(://[^\s:/@]*:)[^\s/]+(@)`)
})

// Redact replaces each secret in text with "[secret]". It is safe for concurrent use.
func Redact(text string) string { return tokens().ReplaceAllString(text, "${1}[secret]${2}") }

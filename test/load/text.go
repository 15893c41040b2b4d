package main

import (
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"hamr/internal/bench"
	"hamr/internal/memory"
)

// said has the messages of the benchmark's conversations, by role.
var said = sync.OnceValue(func() map[memory.Role][]string {
	all := map[memory.Role][]string{}
	for _, thread := range bench.Load(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)).History {
		for _, m := range thread.Messages {
			all[m.Role] = append(all[m.Role], m.Text)
		}
	}
	return all
})

// invent returns a message: one of the benchmark's for the user, and six for a reply. A sixth of the words are
// replaced by made-up ones, common and rare, so that a vocabulary keeps growing as a person's does.
func invent(random *rand.Rand, role memory.Role) string {
	const consonants, vowels = "bdfgklmnprstvz", "aeiou"
	pool, vocabulary := said()[role], rand.NewZipf(random, 1.2, 10, 50_000)
	var words []string
	for range map[memory.Role]int{memory.User: 1, memory.Assistant: 6}[role] {
		for i, word := range strings.Fields(pool[random.IntN(len(pool))]) {
			if i > 0 && !strings.ContainsAny(word, ".?!") && random.IntN(6) == 0 {
				word = ""
				for n := int(vocabulary.Uint64()) + 100; n > 0; n /= len(consonants) * len(vowels) {
					word += string([]byte{consonants[n%len(consonants)], vowels[n/len(consonants)%len(vowels)]})
				}
			}
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

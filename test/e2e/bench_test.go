package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "hamr/test/harness"
)

// sentence returns one of some millions, of about 16 tokens.
func sentence(r *rand.Rand) string {
	pick := func(list string) string {
		options := strings.Split(list, "|")
		return options[r.IntN(len(options))]
	}
	return fmt.Sprintf("%s %s the %s %s %s %s.",
		pick("I|We|My sister|My neighbour|Our landlord|The plumber|A colleague|My son|The doctor|Her coach"),
		pick("repaired|bought|sold|painted|borrowed|lost|found|photographed|insured|measured|returned|ordered"),
		pick("old|blue|heavy|wooden|broken|spare|antique|cheap|electric|folding|rusty|handmade"),
		pick("cello|bicycle|kettle|ladder|laptop|tent|sofa|telescope|canoe|camera|oven|wardrobe|drill|piano|stroller|printer"),
		pick("in Porto|at the market|near the station|on holiday|at the office|behind the garage|in Tartu|by the lake"),
		pick("last winter|on Tuesday morning|before the wedding|after the storm|two years ago|during the move|this weekend"))
}

// fill stores and consolidates so many messages, in conversations of twenty.
func fill(c Client, r *rand.Rand, messages int) {
	var conversations []M
	for range messages / 20 {
		var texts []string
		for range 10 {
			texts = append(texts, sentence(r)+" "+sentence(r), sentence(r)+" "+sentence(r)+" "+sentence(r))
		}
		conversations = append(conversations, M{"id": fmt.Sprint(r.Uint64()), "messages": Messages(texts...)})
	}
	c.Post("/hamr/v1/conversations", JSON(M{"conversations": conversations}))
	c.Post("/hamr/v1/consolidate", "")
}

// BenchmarkUpkeep measures, in stores of two sizes, the time to store, embed and
// consolidate one more conversation, and that from forgetting a message to the next recall.
func BenchmarkUpkeep(b *testing.B) {
	for _, size := range []int{2_000, 20_000} {
		r := rand.New(rand.NewPCG(1, 2))
		s := NewHome(b).WithEmbedder().Serve(NewUpstream(b).URL)
		fill(s.Client, r, size)
		b.Run(fmt.Sprint("consolidate/", size), func(b *testing.B) {
			for b.Loop() {
				fill(s.Client, r, 20)
			}
		})
		b.Run(fmt.Sprint("forget/", size), func(b *testing.B) {
			for b.Loop() {
				id := s.Get("/hamr/v1/memories?kind=message&limit=1").Get("memories.0.id").Str
				s.Post("/hamr/v1/forget", JSON(M{"ids": []string{id}}))
				s.Recall(sentence(r))
			}
		})
	}
}

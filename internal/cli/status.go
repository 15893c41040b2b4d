package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/memory"
)

func statusCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "status", Short: "Count memories and the jobs that wait", Args: cobra.NoArgs,
		Long:    "Count a space's memories and the jobs that wait. Failures and advice are known only to a running\nserver, which --server asks. If that needs a key, put one in HAMR_KEY.",
		Example: "  hamr status\n  hamr status --server http://127.0.0.1:11435",
	}
	server := c.Flags().String("server", "", "Ask the hamr at this address")
	return viewing(c, always(reading), func(v view) error {
		s, err := api.ReadStatus(v.ctx, v.Engine, v.Scope)
		if *server != "" {
			if s, err = askStatus(v.ctx, *server, memory.Scope{User: v.User, Space: v.Scope.Space}); err != nil {
				return fmt.Errorf("ask the server: %w", err)
			}
		}
		return v.show(s, err, func() {
			v.say("User %q, space %q: %s, %s, %s, %s, %s, %s, %s.", v.User, v.Scope.Space,
				memory.Count(s.Messages, "message"), memory.Count(s.Episodes, "episode"), memory.Count(s.Facts, "fact"), memory.Count(s.Topics, "topic"),
				memory.Count(s.Documents, "document"), memory.Count(s.Notes, "note"), memory.Count(s.Rules, "rule"))
			v.say("Jobs for \"hamr serve\": %d to embed, %d to consolidate, %d to erase from the files.", s.Jobs[memory.Embedding], s.Jobs[memory.Consolidating], s.Jobs[memory.Scrubbing])
			if f := s.Failures; *server != "" && f != nil {
				v.say("Failures since its start: %d recalls, %d queries, %d reranks, %d late turns, %d lost turns, %d embeddings, %d consolidations, %d checks of rules, %d calls of hooks.",
					f.Recalls, f.Queries, f.Reranks, f.Late, f.Lost, f.Embeddings, f.Consolidations, f.Rules, f.Hooks)
			}
			if b := s.Backup; b != nil && !b.Newest.IsZero() {
				v.say("Newest backup: %s.", minute(b.Newest, v.Zone))
			}
			if b := s.Backup; b != nil && b.Error != "" {
				v.say("The last backup failed: %s", legible(b.Error))
			}
			if m := s.MemoryModel; m != nil {
				v.say("%s", printable(fmt.Sprintf("Memory model %s: %s, %d pending, %d failed. %s", m.Model, m.State, m.Pending, m.Failed, m.Notice)))
			}
			for _, note := range append(s.Advice, s.Notice, s.Upstream.Error) {
				if note != "" {
					v.say("Note: %s", legible(note))
				}
			}
		})
	})
}

func askStatus(ctx context.Context, server string, scope memory.Scope) (api.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	return api.Client{URL: strings.TrimSuffix(server, "/"), Key: callersKey()}.Status(ctx, scope)
}

// callersKey is the key that commands show to a running server.
func callersKey() string { return strings.TrimSpace(os.Getenv("HAMR_KEY")) }

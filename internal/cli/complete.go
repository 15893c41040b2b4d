package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/settings"
	"hamr/internal/sqlite"
)

// complete teaches the shell the values of a command's flags and arguments, and of its subcommands'.
func complete(c *cobra.Command) {
	for flag, values := range map[string]cobra.CompletionFunc{
		"kind": cobra.FixedCompletions(kindNames, cobra.ShellCompDirectiveNoFileComp),
		"user": stored(userNames), "to-user": stored(userNames), "space": stored(spaceNames), "to-space": stored(spaceNames),
		"attribute": stored(attributeNames), "conversation": stored(conversationIDs),
	} {
		_ = c.RegisterFlagCompletionFunc(flag, values) // most commands lack most of these
	}
	switch _, takes, _ := strings.Cut(c.Use, " "); {
	case c.ValidArgsFunction != nil || c.HasSubCommands():
	case c.Name() == "receipts":
		c.ValidArgsFunction = cobra.FixedCompletions([]string{"last"}, cobra.ShellCompDirectiveNoFileComp)
	case strings.HasPrefix(takes, "ID"):
		c.ValidArgsFunction = stored(memoryIDs)
	case strings.Contains(takes, "CONVERSATION"):
		c.ValidArgsFunction = stored(conversationIDs)
	case takes == "IDENTITY":
		c.ValidArgsFunction = stored(userNames)
	case !slices.ContainsFunc([]string{"FILE", "CASES", "TARGET", "SOURCE"}, func(path string) bool { return strings.Contains(takes, path) }):
		c.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, sub := range c.Commands() {
		complete(sub)
	}
}

// stored completes from the owner's memory, if there is one. List returns values and what each is.
func stored(list func(v visit, offer func(value, description string))) cobra.CompletionFunc {
	return func(c *cobra.Command, _ []string, typed string) (values []cobra.Completion, _ cobra.ShellCompDirective) {
		s, err := settings.Bound(c.Flags(), touching).Load(io.Discard)
		if err != nil || s.Database == "" && sqlite.Absent(s.DataDir) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		_ = visit{Settings: s, stderr: c.ErrOrStderr()}.run(c, existing, func(v visit) error {
			list(v, func(value, description string) {
				// Shells evaluate some of what they are offered, and this is stored text.
				if strings.HasPrefix(value, typed) && value == printable(value) && !strings.ContainsAny(value, "$`\\\"'<>|;&(){}*?!") {
					values = append(values, cobra.CompletionWithDesc(value, strings.Map(inert, printable(description))))
				}
			})
			return nil
		})
		return slices.Compact(values), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func inert(r rune) rune {
	if strings.ContainsRune("$`\\<>", r) {
		return -1
	}
	return r
}

// An error leaves these lists empty, which is all that a shell can show.

func userNames(v visit, offer func(string, string)) {
	users, _ := v.Users(v.ctx)
	for _, u := range users {
		for _, name := range append([]string{u.Name}, u.Identities...) {
			offer(name, u.DisplayName)
		}
	}
}

func spaceNames(v visit, offer func(string, string)) {
	users, _ := v.Users(v.ctx)
	for _, u := range users {
		for i := 0; u.Name == v.User && i < len(u.Spaces); i++ {
			offer(u.Spaces[i].Space, memory.Count(u.Spaces[i].Messages, "message"))
		}
	}
}

func attributeNames(v visit, offer func(string, string)) {
	for _, a := range v.Engine.Ontology.Attributes() {
		offer(a.Name, "")
	}
}

func conversationIDs(v visit, offer func(string, string)) {
	for _, kind := range []memory.Kind{memory.Message, memory.Document} {
		page, _, _ := v.Conversations(v.ctx, v.Scope, kind, engine.Period{}, engine.Paging{Limit: 50})
		for _, c := range page.Items {
			offer(c.ID, c.Title)
		}
	}
}

func memoryIDs(v visit, offer func(string, string)) {
	facts, _ := v.List(v.ctx, v.Scope, memory.Filter{Kind: memory.Fact, Limit: 200})
	for _, fact := range facts {
		offer(fact.ID.String(), fact.Text)
	}
}

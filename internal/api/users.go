package api

import (
	"cmp"
	"context"
	"time"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

// Users is everyone that hamr knows.
type Users struct {
	Users   []user `json:"users" nullable:"false" doc:"Everyone for an administrator, and else this user"`
	Current struct {
		User  string `json:"user" doc:"Whose memory"`
		Space string `json:"space" doc:"Which of their spaces"`
	} `json:"current" doc:"The scope of this request, after following any link"`
	Caller *Caller `json:"caller,omitempty" doc:"Who is asking, and what they may do"`
}

type user struct {
	Name        string      `json:"name" doc:"As in /u/NAME"`
	DisplayName string      `json:"display_name" doc:"Empty if there is none"`
	Identities  []string    `json:"identities" nullable:"false" doc:"The other names that lead to this user's memory"`
	Spaces      []usedSpace `json:"spaces" nullable:"false" doc:"Their own, and the shared ones that they may use"`
}

type usedSpace struct {
	Name     string       `json:"name" doc:"As in /s/NAME"`
	Story    bool         `json:"story" doc:"Both speakers' words count alike"`
	Messages int          `json:"messages" doc:"How many it has"`
	Right    memory.Right `json:"right,omitempty" doc:"The user's, if the space is shared"`
	LastTurn time.Time    `json:"last_turn,omitzero" doc:"When it was last chatted in"`
}

// ListUsers returns them in the API's shape.
func ListUsers(ctx context.Context, e *engine.Engine, current memory.Scope, only ...string) (out Users, err error) {
	all, err := e.Users(ctx, only...)
	out.Current.User, out.Current.Space = cmp.Or(current.User, engine.ActorOf(ctx).User), current.Space
	out.Users = each(all, func(u *engine.User) user {
		shown := user{u.Name, u.DisplayName, append([]string{}, u.Identities...), each(u.Spaces, func(s memory.Usage) usedSpace {
			return usedSpace{s.Space, s.Story, s.Messages, memory.NoRight, s.LastTurn}
		})}
		for _, s := range u.Shared { // without its last turn, which may be another's
			shown.Spaces = append(shown.Spaces, usedSpace{Name: s.Space, Story: s.Story, Messages: s.Messages, Right: s.Right})
		}
		return shown
	})
	return out, err
}

func (a *api) users(ctx context.Context, _ *struct{}) (*body[Users], error) {
	who, only := access.Who(ctx), []string{}
	if !who.Admin() {
		only = append(only, who.User)
	}
	all, err := ListUsers(ctx, a.engine, access.Scope(ctx), only...)
	all.Caller = callerOf(who)
	return answer(ctx, a, all, err)
}

type profile struct {
	DisplayName string `json:"display_name" doc:"Empty for none"`
}

func (a *api) rename(ctx context.Context, in *body[profile]) (*body[profile], error) {
	name, err := a.engine.Rename(ctx, access.Who(ctx).User, in.Body.DisplayName)
	return answer(ctx, a, profile{name}, err)
}

type identity struct {
	Name    string `json:"name" doc:"Another user's, which need not have been seen yet"`
	Preview bool   `json:"preview,omitempty" doc:"Only say what would move"`
}

// Linked is the result of linking.
type Linked struct {
	Counts map[memory.Kind]int `json:"counts" doc:"The memories that moved, by kind"`
}

func (a *api) link(ctx context.Context, in *body[identity]) (*body[Linked], error) {
	counts, err := a.engine.Link(ctx, access.Who(ctx).User, in.Body.Name, in.Body.Preview)
	return answer(ctx, a, Linked{counts}, err)
}

type unlinkInput struct {
	Name string `path:"name" doc:"The linked name"`
}

func (a *api) unlink(ctx context.Context, in *unlinkInput) (*body[struct{}], error) {
	return answer(ctx, a, struct{}{}, a.engine.Unlink(ctx, access.Who(ctx).User, in.Name))
}

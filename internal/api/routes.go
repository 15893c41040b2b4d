package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hamr/internal/access"
)

// route registers every route, with what it needs of its caller.
func (a *api) route(routes huma.API) {
	// Storing and recalling.
	register(routes, access.Stores, http.MethodPost, "/conversations", "append", "Append messages to conversations", a.append)
	register(routes, access.Computes, http.MethodPost, "/recall", "recall", "Rank memories for a query, and show what a new chat would be given", a.recall)
	register(routes, access.Changes|access.Computes, http.MethodPost, "/consolidate", "consolidate", "Answer once episodes, facts and topics are up to date", a.consolidate)
	register(routes, access.Computes, http.MethodPost, "/embeddings", "embed", "Embed texts, in OpenAI's shape", a.embed)
	register(routes, access.Reads, http.MethodGet, "/status", "status", "Count a scope's memories, and report hamr's health", a.status)
	register(routes, access.Reads, http.MethodGet, "/receipts", "receipts", "List receipts, newest first", a.receipts)
	register(routes, access.Reads, http.MethodGet, "/receipts/{id}", "receipt", "Show what was done for a chat request", a.receipt)
	register(routes, access.Reads, http.MethodGet, "/changes", "follow", "Stream the change log as server-sent events", (&feed{api: a}).open)

	// Seeing and changing memories.
	register(routes, access.Reads, http.MethodGet, "/memories", "list", "List memories, last stored first", a.list)
	register(routes, access.Stores, http.MethodPost, "/memories", "remember", "Add a fact in the owner's words", a.remember)
	register(routes, access.Reads, http.MethodGet, "/memories/{id}", "get", "Show a memory with its history", a.get)
	register(routes, access.Changes|access.Computes, http.MethodPatch, "/memories/{id}", "amend", "Correct, pin, rate, restore or retire a memory", a.amend)
	register(routes, access.Changes, http.MethodDelete, "/memories/{id}", "delete", "Forget a memory, and all that was made from it", a.delete)
	register(routes, access.Changes, http.MethodPost, "/forget", "forget", "Forget memories, a conversation, the matches of a search, a space or a user", a.forget)
	register(routes, access.Reads, http.MethodGet, "/search", "search", "Find memories of any tier by words, date, kind and model", a.search)
	register(routes, access.Reads, http.MethodGet, "/conversations", "timeline", "List conversations with their episodes", a.timeline)
	register(routes, access.Reads, http.MethodGet, "/documents", "documents", "List the imported documents", a.documents)
	register(routes, access.Reads, http.MethodGet, "/attributes", "attributes", "Count the facts of each attribute", a.attributes)
	register(routes, access.Reads, http.MethodGet, "/entities", "entities", "List the people, places, organisations and things that facts name", a.entities)
	register(routes, access.Reads, http.MethodGet, "/graph", "graph", "Show entities and topics, and how they are linked", a.graph)

	// Notes and rules.
	register(routes, access.Reads, http.MethodGet, "/notes", "notes", "List notes", a.allNotes)
	register(routes, access.Reads, http.MethodGet, "/notes/{namespace}", "namespace", "List a namespace's notes", a.namespaceNotes)
	register(routes, access.Reads, http.MethodGet, "/notes/{namespace}/{key}", "note", "Get a note", a.note)
	register(routes, access.Stores, http.MethodPut, "/notes/{namespace}/{key}", "setNote", "Set a note", a.setNote)
	register(routes, access.Changes, http.MethodDelete, "/notes/{namespace}/{key}", "deleteNote", "Delete a note", a.deleteNote)
	register(routes, access.Reads, http.MethodGet, "/rules", "rules", "List rules", a.rules)
	register(routes, access.Stores, http.MethodPost, "/rules", "addRule", "Add a rule, or show the one that it repeats", a.addRule)
	register(routes, access.Reads, http.MethodGet, "/rules/{id}", "rule", "Show a rule", a.rule)
	register(routes, access.Changes, http.MethodDelete, "/rules/{id}", "deleteRule", "Delete a rule", a.deleteRule)
	register(routes, access.Reads, http.MethodGet, "/violations", "violations", "List the breaches of rules, newest first", a.violations)

	// Users and spaces.
	register(routes, access.Reads, http.MethodGet, "/users", "users", "List users and their spaces: all for an administrator, else the one who asks", a.users)
	register(routes, access.Changes, http.MethodPatch, "/user", "rename", "Set the user's display name", a.rename)
	register(routes, access.Changes|access.Administers, http.MethodPost, "/identities", "link", "Make another name lead to this user, and move its memory over", a.link)
	register(routes, access.Changes|access.Administers, http.MethodDelete, "/identities/{name}", "unlink", "Give a linked name a memory of its own again", a.unlink)
	register(routes, access.Reads, http.MethodGet, "/space", "space", "Show whether the space is a story", a.space)
	register(routes, access.Changes, http.MethodPatch, "/space", "mark", "Mark the space as a story, or unmark it", a.mark)
	register(routes, access.Reads, http.MethodGet, "/shared", "shared", "List the user's shared spaces with their members; for an administrator, all", a.shared)
	register(routes, access.Changes|access.Administers, http.MethodPut, "/shared/{space}/members/{user}", "addMember", "Make a user a member of a shared space, or change their right", a.addMember)
	register(routes, access.Changes|access.Administers, http.MethodDelete, "/shared/{space}/members/{user}", "removeMember", "Remove a member; what they wrote stays", a.removeMember)
	register(routes, access.Changes|access.Administers, http.MethodPut, "/shared/{space}/everybody", "giveEverybody", "Have every chat of every user read a shared space", a.giveEverybody)
	register(routes, access.Changes|access.Administers, http.MethodDelete, "/shared/{space}/everybody", "takeFromEverybody", "Leave a shared space to its members again", a.takeFromEverybody)

	// Bringing and taking.
	register(routes, access.Reads, http.MethodGet, "/export", "export", "Download the space, or all of the user's, as JSON Lines or Markdown", a.download)
	register(routes, access.Changes, http.MethodPost, "/move", "move", "Move conversations or documents to another user or space", a.move)

	// These two are not JSON.
	a.importRoute(routes)
	a.metricsRoute(routes)
}

func register[I, O any](routes huma.API, need access.Need, method, path, id, summary string, handle func(context.Context, *I) (*O, error)) {
	// checked applies the limits.
	huma.Register(routes, huma.Operation{
		Method: method, Path: base + path, OperationID: id, Summary: summary, MaxBodyBytes: -1, BodyReadTimeout: -1,
		Middlewares: huma.Middlewares{needing(need)},
	}, handle)
}

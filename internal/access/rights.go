package access

import (
	"net/http"

	"hamr/internal/memory"
)

// Rights are what a caller may do. The zero value is a stranger's, who may do nothing.
type Rights struct {
	// Key is the one that it came with. A trusted peer has an administrator's, without an id.
	Key memory.Key
	// ReadOnly says why it may change nothing in the request's scope, if it may not.
	ReadOnly string
}

// Trusted are the rights of a trusted peer.
var Trusted = Rights{Key: memory.Key{Kind: memory.AdminKey}}

// Admin reports whether the caller administers hamr.
func (r Rights) Admin() bool { return r.Key.Kind == memory.AdminKey }

// FrontEnd reports whether the caller passes on what others type, with a front end's key.
func (r Rights) FrontEnd() bool { return r.Key.Kind == memory.FrontEndKey }

// NamesUsers reports whether the caller may act for any user.
func (r Rights) NamesUsers() bool { return r.Admin() || r.FrontEnd() }

// Need is what a route asks of its caller. Needs are combined with |.
type Need int

// The needs.
const (
	Reads       Need = 0
	Changes     Need = 1 << iota // it alters or erases
	Computes                     // it counts against the limit on the rate
	grows                        // and against that on storage
	Administers                  // it reaches beyond one user
	Stores      = Changes | Computes | grows
)

// May says why the caller may not do what has these needs, or returns nil.
func (r Rights) May(need Need) *Refusal {
	switch {
	case r.Key.Kind == "":
		return refuse(http.StatusUnauthorized, "this needs a key")
	case need&Administers != 0 && !r.Admin():
		return refuse(http.StatusForbidden, "this needs an administrator's key")
	case need&Changes != 0 && r.ReadOnly != "":
		return refuse(http.StatusForbidden, "nothing was changed, because %s", r.ReadOnly)
	}
	return nil
}

package engine

import (
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"hamr/internal/memory"
)

// maxLocals is the number of scopes for which a process keeps a local.
const maxLocals = 10_000

// local is what only this process knows of a scope. It can do without any of it.
type local struct {
	notices
	lastRules atomic.Pointer[[]memory.Rule] // of the whole scope, for when they cannot be read
	written   atomic.Bool                   // this process has stored what it has not yet consolidated
}

// locals keeps those that were last used.
type locals struct {
	mu     sync.Mutex
	recent *simplelru.LRU[memory.Scope, *local]
}

func (l *locals) of(scope memory.Scope) *local {
	l.mu.Lock()
	defer l.mu.Unlock()
	known, found := l.recent.Get(scope)
	if !found {
		known = &local{notices: notices{bypassed: map[string]int{}}}
		l.recent.Add(scope, known)
	}
	return known
}

// peek is for readers: it does not count as a use, and adds nothing.
func (l *locals) peek(scope memory.Scope) *local {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known, found := l.recent.Peek(scope); found {
		return known
	}
	return new(local)
}

// locks has a mutex for each scope, for as long as anyone holds or wants it.
type locks struct {
	mu   sync.Mutex
	held map[memory.Scope]*lock
}

type lock struct {
	sync.Mutex
	wanted int // guarded by locks.mu
}

func (l *locks) lock(scope memory.Scope) (unlock func()) {
	l.mu.Lock()
	k := l.held[scope]
	if k == nil {
		k = new(lock)
		l.held[scope] = k
	}
	k.wanted++
	l.mu.Unlock()
	k.Lock()
	return func() {
		k.Unlock()
		l.mu.Lock()
		defer l.mu.Unlock()
		k.wanted--
		if k.wanted == 0 {
			delete(l.held, scope)
		}
	}
}

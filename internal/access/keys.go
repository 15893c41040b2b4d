package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"sync"
	"time"

	"hamr/internal/memory"
)

// KeyPrefix starts every key. An id and 130 random bits follow, so a fast hash is enough.
const KeyPrefix = "hamr_"

var keyShape = regexp.MustCompile(KeyPrefix + `([0-9a-f]{12})[A-Z2-7]{26,}`)

// NewKey gives a key its id and its hash, and returns the key itself.
func NewKey(k *memory.Key) string {
	var id [6]byte
	rand.Read(id[:])
	secret := fmt.Sprintf("%s%x%s", KeyPrefix, id, rand.Text())
	k.ID, k.Hash = KeyID(secret), hashOf(secret)
	return secret
}

// KeyID returns the id of a key, or "" if the text has none.
func KeyID(secret string) string {
	if found := keyShape.FindStringSubmatch(secret); found != nil {
		return found[1]
	}
	return ""
}

// WithoutKeys returns a text that is fit for a log.
func WithoutKeys(text string) string { return keyShape.ReplaceAllString(text, KeyPrefix+"${1}…") }

func hashOf(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

const (
	// keyPatience is how long the store may take to confirm a key that is known. Others get five times that.
	keyPatience = time.Second
	// keyGrace is how long after its last confirmation a key serves for chats while the store fails.
	keyGrace = 15 * time.Minute
	// keyWatch is how often the key of a request under way is confirmed.
	keyWatch = time.Second
)

// Keyring checks keys. It asks the store at every request, so that a revocation holds at once in every process.
type Keyring struct {
	Store memory.Keys
	Log   *slog.Logger
	Now   func() time.Time

	mu    sync.Mutex
	known recent[string, confirmed]
}

type confirmed struct {
	memory.Key
	at time.Time
}

// find returns a key, and when the store last had it. Unless that is now, the error says why.
func (k *Keyring) find(ctx context.Context, id string, maxAge time.Duration) (confirmed, error) {
	k.mu.Lock()
	last, known := k.known.get(id)
	k.mu.Unlock()
	now, patience := k.Now(), keyPatience
	if now.Sub(last.at) < maxAge {
		return last, nil
	}
	if !known {
		patience *= 5
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	key, err := k.Store.FindKey(ctx, id)
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case err == nil:
		last = confirmed{key, now}
		k.known.put(id, last)
	case errors.Is(err, memory.ErrNotFound):
		k.known.drop(id)
	}
	return last, err
}

var invalidKey = refuse(http.StatusUnauthorized, "the key is not valid")

// check returns what a key is for. With grace, one that was valid a moment ago needs no store.
func (k *Keyring) check(ctx context.Context, secret string, grace bool) (memory.Key, *Refusal) {
	id := KeyID(secret)
	if id == "" {
		return memory.Key{}, invalidKey
	}
	key, err := k.find(ctx, id, 0)
	switch {
	case errors.Is(err, memory.ErrNotFound):
		return memory.Key{}, invalidKey
	case err != nil && (!grace || k.Now().Sub(key.at) > keyGrace):
		if ctx.Err() == nil {
			k.Log.Error("cannot check a key", "err", err)
		}
		return memory.Key{}, &Refusal{http.StatusServiceUnavailable, "the key cannot be checked, because the database does not answer; try again", 5 * time.Second}
	case subtle.ConstantTimeCompare([]byte(key.Hash), []byte(hashOf(secret))) != 1:
		return memory.Key{}, invalidKey
	}
	return key.Key, nil
}

// Revoked reports whether the caller's key has been revoked since it came in.
func (who Identity) Revoked(ctx context.Context) bool { return who.revokedBefore(ctx, 0) }

func (who Identity) revokedBefore(ctx context.Context, maxAge time.Duration) bool {
	if who.Key.ID == "" {
		return false
	}
	_, err := who.guard.keys.find(ctx, who.Key.ID, maxAge)
	return errors.Is(err, memory.ErrNotFound)
}

// Watched returns the request with a context that ends if its key is revoked. Call done once it is served.
func Watched(r *http.Request) (_ *http.Request, done func()) {
	who := Who(r.Context())
	if who.Key.ID == "" {
		return r, func() {}
	}
	ctx, cancel := context.WithCancel(r.Context())
	timer := time.AfterFunc(keyWatch, func() {
		defer cancel()
		for !who.revokedBefore(ctx, keyWatch/2) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(keyWatch):
			}
		}
	})
	return r.WithContext(ctx), func() {
		timer.Stop()
		cancel()
	}
}

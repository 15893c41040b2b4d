package engine

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"hamr/internal/index"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// A block is stored in its reader's scope, where forgetting in a shared space cannot reach. So a shared space's part of it
// is stored as the space, the ids that it quotes, and its text under a key that is made of those memories' words.
// It opens, byte for byte, for as long as all of them stand, and a turn never writes to the shared space.
type sealedPart struct {
	Space  string      `json:"space"`
	Quoted []memory.ID `json:"quoted"`
	Text   []byte      `json:"text"` // the nonce, then AES-GCM
}

// sealMark opens such a paragraph. Recalled text has no control characters.
const sealMark = "\x1e"

// seals are the stored forms of paragraphs.
type seals map[string]string

// close returns a block as it is stored.
func (s seals) close(block string) string {
	parts := strings.Split(block, "\n\n")
	for i, part := range parts {
		parts[i] = cmp.Or(s[part], part)
	}
	return strings.Join(parts, "\n\n")
}

// lock returns the cipher for some memories as they now read, and a nonce for a text. One text always gets
// the same, since the store knows a repeated block by its bytes.
func (e *Engine) lock(ix *index.Index, quoted []memory.ID, text string) (cipher.AEAD, []byte) {
	h := hmac.New(sha256.New, e.store.Key())
	for _, id := range quoted {
		made := slices.DeleteFunc(ix.Find(index.From(id), index.All), func(m *index.Entry) bool { return !m.Own }) // an edit of a fact corrects its sources
		for _, m := range append(made, ix.Get(id)) {
			if m != nil && !m.Expired(e.Now()) {
				fmt.Fprintf(h, "%s %q\n", m.ID, m.Text)
			}
		}
	}
	block, _ := aes.NewCipher(h.Sum(nil)) // the key has 32 bytes
	aead, _ := cipher.NewGCM(block)
	h.Write([]byte(text))
	return aead, h.Sum(nil)[:aead.NonceSize()]
}

func (e *Engine) seal(from source, result recall.Result) string {
	part := sealedPart{Space: from.Space}
	for _, c := range result.Injected() {
		part.Quoted = append(part.Quoted, c.Origins()...)
	}
	aead, nonce := e.lock(from.ix, part.Quoted, result.Block)
	part.Text = aead.Seal(slices.Clone(nonce), nonce, []byte(result.Block), nil)
	data, _ := json.Marshal(part) // it has nothing that can fail
	return sealMark + string(data)
}

// opener opens the blocks of one reader.
type opener struct {
	*Engine
	user    string
	seals   seals                   // of what it has opened
	indexes map[string]*index.Index // by space; nil where the reader is no member
}

func (e *Engine) openerFor(user string) *opener {
	return &opener{e, user, seals{}, map[string]*index.Index{}}
}

// open returns a stored block as it was given, less any part that is forgotten or no longer the reader's to see.
func (o *opener) open(ctx context.Context, block string) (_ string, whole bool, err error) {
	if !strings.Contains(block, sealMark) {
		return block, true, nil
	}
	parts := strings.Split(block, "\n\n")
	for i, stored := range parts {
		if data, sealed := strings.CutPrefix(stored, sealMark); sealed {
			if parts[i], err = o.part(ctx, data); err != nil {
				return "", false, err
			}
			if parts[i] != "" {
				o.seals[parts[i]] = stored
			}
		}
	}
	whole = !slices.Contains(parts, "")
	return paragraphs(parts...), whole, nil
}

func (o *opener) part(ctx context.Context, data string) (string, error) {
	var part sealedPart
	if err := json.Unmarshal([]byte(data), &part); err != nil {
		return "", fmt.Errorf("read a stored block: %w", err)
	}
	ix, known := o.indexes[part.Space]
	if !known {
		held, err := o.store.Memberships(ctx, o.user)
		if err == nil && memory.RightOf(held, part.Space, o.user) != memory.NoRight {
			ix, err = o.index(ctx, memory.Scope{Space: part.Space})
		}
		o.indexes[part.Space] = ix
		if err != nil {
			return "", err
		}
	}
	if ix == nil {
		return "", nil
	}
	aead, nonce := o.lock(ix, part.Quoted, "")
	size := min(len(nonce), len(part.Text))
	copy(nonce, part.Text[:size])
	text, _ := aead.Open(nil, nonce, part.Text[size:], nil) // it fails once one of the memories has changed
	return string(text), nil
}

// receipt opens the block of a receipt.
func (o *opener) receipt(ctx context.Context, r *memory.Receipt) error {
	recap, own := r.Fold.Split(r.Block)
	own, whole, err := o.open(ctx, own)
	r.Block, r.Erased = recap+own, r.Erased || !whole && err == nil
	return err
}

package backup

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"filippo.io/age"
)

// A flip in a part that holds no data may pass, but must then change nothing.
func TestNoCutOrFlippedBitGivesOtherData(t *testing.T) {
	identity, _ := age.GenerateX25519Identity() //nolint:staticcheck // most people's keys are of this kind
	database := sqliteMagic + strings.Repeat("I play the cello. ", 20_000)
	for _, recipients := range [][]age.Recipient{nil, {identity.Recipient()}} {
		var whole bytes.Buffer
		err := pack(&whole, recipients, func(w io.Writer) error {
			_, err := io.WriteString(w, database)
			return err
		})
		read := func(file []byte) (string, error) {
			var out strings.Builder
			err := unpack(&out, bytes.NewReader(file), Secrets{Identities: []age.Identity{identity}})
			return out.String(), err
		}
		if got, failed := read(whole.Bytes()); err != nil || failed != nil || got != database {
			t.Fatalf("the round trip: %v, %v", err, failed)
		}
		for i := range whole.Len() {
			if _, err := read(whole.Bytes()[:i]); err == nil || !strings.Contains(err.Error(), "cut off") {
				t.Errorf("cut at %d of %d: %v", i, whole.Len(), err)
			}
			flipped := bytes.Clone(whole.Bytes())
			flipped[i] ^= 1 << (i % 8)
			if got, err := read(flipped); err == nil && got != database {
				t.Errorf("a flip at %d of %d went unnoticed", i, whole.Len())
			}
		}
	}
}

package facts

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
)

// trainingVersion changes with any code that changes what training learns.
const trainingVersion = 12

// A cacheFile is the path of a stored model, or empty for no cache. The file
// starts with the SHA-256 of the rest. A cache only saves time, so its failures are ignored.
type cacheFile string

func (o *Ontology) cacheFile(dir, embedder string) cacheFile {
	if dir == "" {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %x", trainingVersion, embedder, o.digest))
	return cacheFile(filepath.Join(dir, fmt.Sprintf("facts-%x.bin", sum[:8])))
}

func (f cacheFile) read() *model {
	stored, err := os.ReadFile(string(f))
	if err != nil || len(stored) < sha256.Size || sha256.Sum256(stored[sha256.Size:]) != [sha256.Size]byte(stored) {
		return nil
	}
	var m model
	if gob.NewDecoder(bytes.NewReader(stored[sha256.Size:])).Decode(&m) != nil {
		return nil
	}
	return &m
}

func (f cacheFile) write(m *model) {
	var body bytes.Buffer
	dir := filepath.Dir(string(f))
	if f == "" || gob.NewEncoder(&body).Encode(m) != nil || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	temp, err := os.CreateTemp(dir, "facts-*.tmp")
	if err != nil {
		return
	}
	defer os.Remove(temp.Name())
	sum := sha256.Sum256(body.Bytes())
	_, err = temp.Write(append(sum[:], body.Bytes()...))
	if temp.Close() == nil && err == nil {
		_ = os.Rename(temp.Name(), string(f))
	}
}

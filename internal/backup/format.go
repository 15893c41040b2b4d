package backup

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
)

// How the files begin.
const (
	ageMagic    = "age-encryption.org/"
	zstdMagic   = "\x28\xb5\x2f\xfd"
	sqliteMagic = "SQLite format 3\x00"
)

// pack writes to w the backup of the database that write gives.
func pack(w io.Writer, recipients []age.Recipient, write func(io.Writer) error) error {
	if len(recipients) > 0 {
		sealed, err := age.Encrypt(w, recipients...)
		if err != nil {
			return err
		}
		if err := pack(sealed, nil, write); err != nil {
			return err
		}
		return sealed.Close()
	}
	// One core, which leaves the others to the chats.
	compressed, err := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(true))
	if err != nil {
		return err
	}
	if err := write(compressed); err != nil {
		return err
	}
	return compressed.Close()
}

// unpack writes to w the database in a backup, which it knows by its content.
// A bare database passes as it is.
func unpack(w io.Writer, backup io.Reader, secrets Secrets) error {
	source := &watched{r: backup}
	r := bufio.NewReader(source)
	err := decode(w, r, secrets)
	if source.err != nil { // the backup itself may be sound
		return fmt.Errorf("reading it failed: %w", source.err)
	}
	return err
}

func decode(w io.Writer, r *bufio.Reader, secrets Secrets) error {
	var database io.Reader
	switch start, err := r.Peek(len(ageMagic)); {
	case bytes.HasPrefix(start, []byte(ageMagic)):
		plain, err := secrets.decrypt(r)
		if err != nil {
			return err
		}
		return decode(w, bufio.NewReader(plain), secrets)
	case err != nil:
		return damage(err)
	case bytes.HasPrefix(start, []byte(sqliteMagic)):
		database = r
	case bytes.HasPrefix(start, []byte(zstdMagic)):
		plain, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer plain.Close()
		database = plain
	default:
		return errors.New("it is not a backup of hamr's, or its start is damaged; an export is read by \"hamr import\"")
	}
	content := &watched{r: database}
	_, err := io.Copy(w, content)
	return cmp.Or(damage(content.err), err)
}

func damage(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is cut off")
	case errors.Is(err, zstd.ErrCRCMismatch):
		return errors.New("it is damaged: its checksum does not match")
	default:
		return fmt.Errorf("it is damaged or cut off: %w", err)
	}
}

// watched keeps its reader's failure, to tell it from those further along.
type watched struct {
	r   io.Reader
	err error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.r.Read(p)
	if err != nil && err != io.EOF {
		w.err = err
	}
	return n, err
}

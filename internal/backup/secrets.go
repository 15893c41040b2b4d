package backup

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"filippo.io/age"
)

// Secrets are what backups are encrypted and decrypted with. Without any, they are not encrypted.
type Secrets struct {
	Passphrase string
	Recipients []age.Recipient
	Identities []age.Identity
	own        []age.Recipient // of the identities
}

// AddRecipients reads public keys, one a line.
func (s *Secrets) AddRecipients(text string) error {
	return eachKey(text, "a public key of age, which starts age1", func(key string) error {
		recipients, err := age.ParseRecipients(strings.NewReader(key)) //nolint:staticcheck // most people's keys are not post-quantum
		s.Recipients = append(s.Recipients, recipients...)
		return err
	})
}

// AddIdentities reads a file that age-keygen wrote.
func (s *Secrets) AddIdentities(text string) error {
	return eachKey(text, "a secret key of age, which starts AGE-SECRET-KEY-", func(key string) error {
		identities, err := age.ParseIdentities(strings.NewReader(key))
		for _, identity := range identities {
			switch identity := identity.(type) {
			case *age.X25519Identity:
				s.own = append(s.own, identity.Recipient())
			case *age.HybridIdentity:
				s.own = append(s.own, identity.Recipient())
			}
		}
		s.Identities = append(s.Identities, identities...)
		return err
	})
}

// eachKey passes over comments and blanks. Its errors quote nothing, since any line may be a secret.
func eachKey(text, want string, add func(key string) error) error {
	found := false
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		found = true
		if add(line) != nil {
			return fmt.Errorf("line %d is not %s", i+1, want)
		}
	}
	if !found {
		return errors.New("want " + want)
	}
	return nil
}

// recipients returns whom a new backup is encrypted to. They include the
// identities' owners, so that the settings which made a backup can restore it.
func (s Secrets) recipients() ([]age.Recipient, error) {
	switch {
	case s.Passphrase == "":
		return slices.Concat(s.Recipients, s.own), nil
	case len(s.Recipients)+len(s.Identities) > 0:
		return nil, errors.New("age encrypts with a passphrase or with keys, not both; unset --backup-passphrase, or --backup-recipient and --backup-identity")
	}
	recipient, err := age.NewScryptRecipient(s.Passphrase)
	return []age.Recipient{recipient}, err
}

func (s Secrets) decrypt(r io.Reader) (io.Reader, error) {
	identities := slices.Clone(s.Identities)
	if passphrase, err := age.NewScryptIdentity(s.Passphrase); err == nil {
		identities = append(identities, passphrase)
	}
	plain, err := age.Decrypt(r, append(identities, nobody{})...)
	mismatch, ok := errors.AsType[*age.NoIdentityMatchError](err)
	if !ok {
		return plain, damage(err)
	}
	switch byPassphrase := slices.Contains(mismatch.StanzaTypes, "scrypt"); {
	case byPassphrase && s.Passphrase == "":
		return nil, errors.New("it is encrypted with a passphrase; set HAMR_BACKUP_PASSPHRASE")
	case byPassphrase:
		return nil, errors.New("the passphrase is wrong")
	case len(s.Identities) == 0:
		return nil, errors.New("it is encrypted to a key of age; name the file of the secret key with --backup-identity")
	default:
		return nil, errors.New("it is encrypted to another key than those of --backup-identity")
	}
}

// nobody has age read the header when there is no secret to try, and so say which kind is needed.
type nobody struct{}

func (nobody) Unwrap([]*age.Stanza) ([]byte, error) { return nil, age.ErrIncorrectIdentity }

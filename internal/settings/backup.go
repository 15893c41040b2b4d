package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
)

var backupTable = []setting{
	{
		Backups, "backup-to", "TARGET", "", nil, "Where backups are: a folder, or s3://BUCKET/PREFIX. serve makes them there on a schedule",
		func(s *Settings, v string) error { s.Backup.Target = ExpandHome(v); return nil },
	},
	{Server, "backup-every", "DURATION", "1d", nil, "How often serve makes a backup", parseEvery},
	{
		Keeping, "backup-keep", "N", "", nil, "How many backups stay; by default all, or 14 on a schedule without --backup-max-age",
		func(s *Settings, v string) error { return parseCount(&s.Backup.Keep, v, 1) },
	},
	{
		Keeping, "backup-max-age", "AGE", "", nil, "Remove backups that are older than this, such as 30d",
		func(s *Settings, v string) (err error) { s.Backup.MaxAge, err = ParseAge(v); return err },
	},
	{Keeping, "backup-recipient", "KEY,...", "", nil, "Encrypt backups to these public keys of age, or to those in these files", parseRecipients},
	{Backups, "backup-identity", "FILE", "", nil, "A file from age-keygen, or its secret key, to encrypt and decrypt backups with", parseIdentity},
	{Backups, "backup-passphrase", secretValue, "", nil, "A passphrase to encrypt and decrypt backups with", secret(func(s *Settings) *string { return &s.Backup.Secrets.Passphrase })},
	{
		Server, "restore-on-start", switchValue, "", nil, "If the data directory has no store, first restore the newest backup of --backup-to",
		func(s *Settings, v string) error { return parseSwitch(&s.Backup.RestoreOnStart, v) },
	},
	{Backups, "s3-endpoint", "URL", "", nil, "The S3-compatible store; by default, AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL or AWS itself", parseEndpoint},
	{
		Backups, "s3-region", "NAME", "", nil, "The bucket's region; by default, AWS_REGION, AWS_DEFAULT_REGION or what the store says",
		func(s *Settings, v string) error { s.Backup.S3.Region = v; return nil },
	},
	{
		Backups, "s3-path-style", switchValue, "", nil, "Name the bucket in the path even for AWS, Google and Alibaba, as for all other stores",
		func(s *Settings, v string) error { return parseSwitch(&s.Backup.S3.PathStyle, v) },
	},
	{Backups, "s3-access-key", secretValue, "", nil, "By default, AWS_ACCESS_KEY_ID", secret(func(s *Settings) *string { return &s.Backup.S3.AccessKey })},
	{Backups, "s3-secret-key", secretValue, "", nil, "By default, AWS_SECRET_ACCESS_KEY", secret(func(s *Settings) *string { return &s.Backup.S3.SecretKey })},
}

// secret trims a flag as variables are trimmed, so that the two agree. An empty one is
// refused: it comes from a shell variable that is not set, and would turn encryption off.
func secret(field func(*Settings) *string) func(*Settings, string) error {
	return func(s *Settings, v string) error {
		if *field(s) = strings.TrimSpace(v); *field(s) == "" {
			return errors.New("it is empty")
		}
		return nil
	}
}

func parseEvery(s *Settings, v string) (err error) {
	if s.Backup.Every, err = time.ParseDuration(v); err != nil {
		s.Backup.Every, err = ParseAge(v)
	}
	if err != nil || s.Backup.Every < time.Second {
		return errors.New("want a time of a second or more, such as 1d, 6h or 30m")
	}
	return nil
}

func hasSecretKey(v string) bool { return strings.Contains(strings.ToUpper(v), "AGE-SECRET-KEY-") }

func parseRecipients(s *Settings, v string) (err error) {
	if hasSecretKey(v) {
		return errors.New("that is a secret key; it belongs in --backup-identity")
	}
	for text := range strings.SplitSeq(v, ",") {
		text = strings.TrimSpace(text)
		if !strings.HasPrefix(text, "age1") && !strings.HasPrefix(text, "ssh-") {
			if text, err = readText(text); err != nil {
				return fmt.Errorf("want a key that starts age1, or a file of them: %w", err)
			}
		}
		if err := s.Backup.Secrets.AddRecipients(text); err != nil {
			return err
		}
	}
	return nil
}

func parseIdentity(s *Settings, v string) (err error) {
	if !hasSecretKey(v) {
		if v, err = readText(v); err != nil {
			return err
		}
	}
	return s.Backup.Secrets.AddIdentities(v)
}

func parseEndpoint(s *Settings, v string) error {
	if !strings.Contains(v, "://") {
		v = "https://" + v
	}
	u, err := url.Parse(strings.TrimRight(v, "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.Path+u.RawQuery != "" {
		return errors.New("want an http or https URL without a bucket or credentials, such as http://127.0.0.1:9000")
	}
	s.Backup.S3.Endpoint = u
	return nil
}

// loadAWS fills what our own settings leave open from the variables that S3's other clients read.
func loadAWS(s *Settings, sources []source) {
	get := func(variable string) (value string) {
		for _, src := range sources {
			for _, p := range src.places {
				value = cmp.Or(value, strings.TrimSpace(p.get(variable)))
			}
		}
		return value
	}
	s3 := &s.Backup.S3
	s3.Region = cmp.Or(s3.Region, get("AWS_REGION"), get("AWS_DEFAULT_REGION"))
	if s3.AccessKey == "" {
		s3.AccessKey, s3.SessionToken = get("AWS_ACCESS_KEY_ID"), get("AWS_SESSION_TOKEN")
	}
	s3.SecretKey = cmp.Or(s3.SecretKey, get("AWS_SECRET_ACCESS_KEY"))
	for _, variable := range []string{"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"} {
		if v := get(variable); v != "" && s3.Endpoint == nil && s3.Err == nil {
			if err := parseEndpoint(s, v); err != nil {
				s3.Err = fmt.Errorf("%s: %w", variable, err)
			}
		}
	}
}

package server

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

// Certificate is the one in two PEM files, as they are at each handshake.
type Certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	read    []byte // both files, when they were last tried
	current *tls.Certificate
}

// LoadCertificate reads the files for the first time.
func LoadCertificate(certFile, keyFile string, log *slog.Logger) (*Certificate, error) {
	if certFile == "" || keyFile == "" {
		return nil, errors.New("TLS needs both --tls-cert and --tls-key")
	}
	c := &Certificate{certFile: certFile, keyFile: keyFile, log: log}
	return c, c.load()
}

// load fails only once for the same files.
func (c *Certificate) load() error {
	cert, noCert := os.ReadFile(c.certFile)
	key, noKey := os.ReadFile(c.keyFile)
	read := fmt.Append(nil, string(cert), string(key), noCert, noKey)
	if bytes.Equal(read, c.read) {
		return nil
	}
	c.read = read
	pair, err := tls.X509KeyPair(cert, key)
	switch {
	case noCert != nil:
		return fmt.Errorf("--tls-cert: %w", noCert)
	case noKey != nil:
		return fmt.Errorf("--tls-key: %w", noKey)
	case err != nil:
		return fmt.Errorf("--tls-cert %s and --tls-key %s are not a certificate and its unencrypted key in PEM: %w", c.certFile, c.keyFile, err)
	}
	c.current = &pair
	if time.Now().After(pair.Leaf.NotAfter) {
		c.log.Warn("the certificate has expired, so clients will refuse it; renew it", "file", c.certFile, "expired", pair.Leaf.NotAfter)
	}
	return nil
}

// Hosts returns the names that the certificate is for.
func (c *Certificate) Hosts() []string {
	hosts := c.current.Leaf.DNSNames
	for _, address := range c.current.Leaf.IPAddresses {
		hosts = append(hosts, address.String())
	}
	return hosts
}

// Config returns that of a listener.
func (c *Certificate) Config() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if err := c.load(); err != nil { // as between the renewal of one file and of the other
			c.log.Warn("keeping the certificate from before", "err", err)
		}
		return c.current, nil
	}}
}

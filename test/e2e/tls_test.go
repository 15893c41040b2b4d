package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"strings"
	"testing"
	"time"

	. "hamr/test/harness"
)

// selfSigned returns a certificate and its key, in PEM.
func selfSigned(t *testing.T) (cert, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	Must(t, err)
	template := &x509.Certificate{DNSNames: []string{"memory.example"}, NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	Must(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	Must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

func TestTLS(t *testing.T) {
	t.Parallel()
	home, up := NewHome(t), NewUpstream(t)
	cert, key := selfSigned(t)
	s := home.Serve(up.URL, "--tls-cert", home.Write("cert.pem", cert), "--tls-key", home.Write("key.pem", key))
	chatsTrusting := func(cert string) bool {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM([]byte(cert))
		r, err := http.NewRequest(http.MethodPost, s.URL+"/api/chat", strings.NewReader(chatOf("Hello.")))
		Must(t, err)
		r.Host, r.Close = "memory.example", true
		reply, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: r.Host}}).RoundTrip(r)
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	}
	renewed, newKey := selfSigned(t)
	Equal(t, [2]bool{chatsTrusting(cert), chatsTrusting(renewed)}, [2]bool{true, false})

	home.Write("cert.pem", renewed)
	Equal(t, chatsTrusting(cert), true)
	for why, flags := range map[string]string{
		"needs both": "--tls-cert cert.pem", "--tls-key: open none.pem": "--tls-cert cert.pem --tls-key none.pem", "does not match": "--tls-cert cert.pem --tls-key key.pem",
	} {
		Contains(t, home.Fail(strings.Fields("serve --listen 127.0.0.1:0 --upstream "+up.URL+" "+flags)...), why)
	}
	home.Write("key.pem", newKey)
	Equal(t, [2]bool{chatsTrusting(cert), chatsTrusting(renewed)}, [2]bool{false, true})
}

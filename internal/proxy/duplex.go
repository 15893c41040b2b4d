package proxy

import (
	"io"
	"net/http"
	"sync/atomic"
)

// duplex lets the upstream answer while an upload is still running. Such a
// reply closes the connection: net/http panics if it reuses one whose request a
// full-duplex handler left unread.
func duplex(w http.ResponseWriter, r *http.Request) http.ResponseWriter {
	if r.ContentLength == 0 || http.NewResponseController(w).EnableFullDuplex() != nil {
		return w
	}
	body := &upload{ReadCloser: r.Body}
	r.Body = body
	return duplexWriter{w, body}
}

type upload struct {
	io.ReadCloser
	whole atomic.Bool
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p)
	if err == io.EOF {
		u.whole.Store(true)
	}
	return n, err
}

type duplexWriter struct {
	http.ResponseWriter
	body *upload
}

func (w duplexWriter) WriteHeader(status int) {
	if status >= http.StatusOK && !w.body.whole.Load() {
		w.Header().Set("Connection", "close")
	}
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets an http.ResponseController flush and hijack.
func (w duplexWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

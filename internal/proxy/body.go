package proxy

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"strings"
)

func setBody(r *http.Request, body []byte) {
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, _ = r.GetBody()
	r.ContentLength, r.TransferEncoding = int64(len(body)), nil
}

func replaceBody(reply *http.Response, body string) {
	reply.Body, reply.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	reply.Header.Set("Content-Length", strconv.Itoa(len(body)))
}

// peek returns the start of an error's body, and leaves it to be read.
func peek(reply *http.Response) []byte {
	head, _ := io.ReadAll(io.LimitReader(reply.Body, 16<<10)) // the client meets any error itself
	reply.Body = prepended(head, reply.Body)
	return head
}

// prepended returns a body with what was read of it put back.
func prepended(read []byte, body io.ReadCloser) io.ReadCloser {
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(read), body), body}
}

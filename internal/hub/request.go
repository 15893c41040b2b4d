package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	maxRedirects = 10
	checkMirror  = "check HF_ENDPOINT and any proxy in between"
)

// A transientError is a failure that another request may not meet.
type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

var (
	errStalled = errors.New("timed out (HF_HUB_DOWNLOAD_TIMEOUT sets the limit in seconds)")
	httpClient = &http.Client{CheckRedirect: checkRedirect}
)

// checkRedirect keeps the token from the servers that hold large files. Left
// alone, net/http would send it on to subdomains and to other ports.
func checkRedirect(req *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	hub := via[0].URL
	elsewhere := req.URL.Scheme != hub.Scheme || req.URL.Host != hub.Host
	// Only the hub describes a large file, in the reply that points to it.
	if req.Method == http.MethodHead && (elsewhere || req.Response.Header.Get("X-Linked-Size") != "") {
		return http.ErrUseLastResponse
	}
	if elsewhere {
		req.Header.Del("Authorization")
	}
	return nil
}

func (c *Client) newRequest(ctx context.Context, method string, m Model, path string) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.endpoint.JoinPath(m.Repo, "resolve", m.Revision, path).String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "hamr")
	req.Header.Set("Accept-Encoding", "identity") // sizes and offsets must count the file's own bytes
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	return req, nil
}

// request asks once for the rest of part. It returns nil if part is then whole.
func (c *Client) request(ctx context.Context, m Model, part *partial) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.replyTimeout, func() { cancel(errStalled) })
	defer watchdog.Stop()

	req, err := c.newRequest(ctx, http.MethodGet, m, part.Path)
	if err != nil {
		return err
	}
	if part.done > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", part.done))
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		return c.connectionError(ctx, err)
	}
	defer resp.Body.Close()
	if err := c.accept(resp, part); err != nil {
		return err
	}

	buf := make([]byte, 256<<10)
	body := io.LimitReader(resp.Body, part.Size-part.done)
	for part.done < part.Size {
		watchdog.Reset(c.stallTimeout)
		n, err := body.Read(buf)
		if err := part.append(buf[:n]); err != nil {
			return err
		}
		if err != nil && part.done < part.Size {
			return c.connectionError(ctx, fmt.Errorf("stopped after %d of %d bytes: %w", part.done, part.Size, err))
		}
	}
	return nil
}

// accept prepares part for the body of resp, or says why that is of no use.
func (c *Client) accept(resp *http.Response, part *partial) error {
	host := resp.Request.URL.Host
	switch resp.StatusCode {
	case http.StatusOK:
		if resp.ContentLength >= 0 && resp.ContentLength != part.Size {
			return fmt.Errorf("%s offered %d bytes, not %d; %s", host, resp.ContentLength, part.Size, checkMirror)
		}
		return part.restart()
	case http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		if strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", part.done)) {
			return nil
		}
		if err := part.restart(); err != nil {
			return err
		}
		return transientError{fmt.Errorf("%s did not send the range asked for; %s", host, checkMirror)}
	}
	return c.refusal(resp)
}

func describe(resp *http.Response) string {
	answer := resp.Request.URL.Host + " answered " + resp.Status
	if code := resp.Header.Get("X-Error-Code"); code != "" {
		answer += " (" + code + ")"
	}
	return answer
}

// refusal words an unwanted status.
func (c *Client) refusal(resp *http.Response) error {
	answer := describe(resp)
	switch resp.StatusCode {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return transientError{fmt.Errorf("%s; try again later, or set HF_ENDPOINT to a mirror", answer)}
	case http.StatusUnauthorized, http.StatusForbidden:
		if c.token != "" {
			return fmt.Errorf("%s; put a valid token in HF_TOKEN, or set HF_HUB_DISABLE_IMPLICIT_TOKEN=1 to send none", answer)
		}
		return fmt.Errorf("%s; put a token in HF_TOKEN, or %s", answer, checkMirror)
	default:
		return fmt.Errorf("%s; %s", answer, checkMirror)
	}
}

func (c *Client) connectionError(ctx context.Context, err error) error {
	// After a redirect, the URL in the error is long and carries a signature.
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	err = cmp.Or(context.Cause(ctx), err)
	return transientError{fmt.Errorf("reach %s: %w; check the network, or set HF_ENDPOINT to a mirror", c.endpoint.Host, err)}
}

package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)
	hashPattern   = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)
	errNoFile     = errors.New("no such file")
)

// Known returns the model in repo that is pinned or was last resolved, without
// using the network. Otherwise the error matches [ErrNotCached].
func (c *Client) Known(repo string) (Model, error) {
	m, ok := Pinned(repo)
	if ok {
		return m, nil
	}
	if data, err := os.ReadFile(c.recordPath(repo)); err != nil || json.Unmarshal(data, &m) != nil {
		return Model{}, fmt.Errorf("%s is %w at %s", repo, ErrNotCached, c.dir)
	}
	return m, nil
}

// Resolve returns the model in repo that is pinned, or else asks the hub which
// of paths its newest commit has, and records the answer for [Client.Known].
// Without the first of paths, the error matches [ErrNoModel].
func (c *Client) Resolve(ctx context.Context, repo string, paths []string) (Model, error) {
	if m, ok := Pinned(repo); ok {
		return m, nil
	}
	if err := c.checkOnline(); err != nil {
		return Model{}, err
	}
	m := Model{Repo: repo, Revision: "main"}
	for _, path := range paths {
		err := c.retry(ctx, func() (bool, error) { return false, c.lookUp(ctx, &m, path) })
		if err != nil && !errors.Is(err, errNoFile) {
			return Model{}, fmt.Errorf("look up %s of %s: %w", path, repo, err)
		}
	}
	return m, adviseOnDisk(c.record(m))
}

// lookUp adds the file at path to m. The first file fixes m's commit.
func (c *Client) lookUp(ctx context.Context, m *Model, path string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, c.replyTimeout, errStalled)
	defer cancel()
	req, err := c.newRequest(ctx, http.MethodHead, *m, path)
	if err != nil {
		return err
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		return c.connectionError(ctx, err)
	}
	defer resp.Body.Close()

	first := len(m.Files) == 0
	switch status := resp.StatusCode; {
	case status == http.StatusNotFound && !first:
		return errNoFile
	// The hub does not tell a stranger whether a repository is private or missing.
	case status == http.StatusNotFound, status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("%w: %s; check the name, and for a private or gated model HF_TOKEN", ErrNoModel, describe(resp))
	case status >= http.StatusBadRequest:
		return c.refusal(resp)
	}

	header := resp.Header
	hash := strings.Trim(strings.TrimPrefix(cmp.Or(header.Get("X-Linked-Etag"), header.Get("ETag")), "W/"), `"`)
	length := header.Get("X-Linked-Size")
	if length == "" && resp.StatusCode == http.StatusOK {
		length = header.Get("Content-Length")
	}
	size, err := strconv.ParseUint(length, 10, 63)
	if first {
		m.Revision = header.Get("X-Repo-Commit")
	}
	if err != nil || !hashPattern.MatchString(hash) || !commitPattern.MatchString(m.Revision) {
		return fmt.Errorf("%s did not state the commit, hash and size; %s", c.endpoint.Host, checkMirror)
	}
	m.Files = append(m.Files, File{path, hash, int64(size)})
	return nil
}

func (c *Client) recordPath(repo string) string { return filepath.Join(c.dir, repo, "resolved.json") }

// record need not be atomic: a torn file is taken for none, and written again.
func (c *Client) record(m Model) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	name := c.recordPath(m.Repo)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o600)
}

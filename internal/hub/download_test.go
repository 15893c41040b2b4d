package hub_test

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"hamr/internal/hub"
)

type replies = []http.HandlerFunc

func TestRecovers(t *testing.T) {
	good := serve(weights)
	wrongRange := func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Range", "bytes=5-")
		good(w, r)
	}
	for name, tc := range map[string]struct {
		partial []byte // left by an earlier process
		replies replies
		ranges  []string
	}{
		"partial":           {weights[:1000], replies{good}, []string{"bytes=1000-"}},
		"whole partial":     {weights, replies{good}, nil},
		"corrupt partial":   {damaged[:1000], replies{good}, []string{"bytes=1000-", ""}},
		"oversized partial": {slices.Concat(weights, weights), replies{good}, []string{""}},
		"range ignored":     {damaged[:1000], replies{stream(weights)}, []string{"bytes=1000-"}},
		"range refused":     {weights[:1000], replies{status(416), good}, []string{"bytes=1000-", ""}},
		"wrong range":       {weights[:1000], replies{wrongRange, good}, []string{"bytes=1000-", ""}},
		"corrupted once":    {nil, replies{serve(damaged), good}, []string{"", ""}},
		"short body":        {nil, replies{stream(weights[:10]), good}, []string{"", "bytes=10-"}},
		"long body":         {nil, replies{stream(slices.Concat(weights, weights))}, []string{""}},
		"no reply":          {nil, replies{drop, good}, []string{"", ""}},
		"busy":              {nil, replies{status(408), status(429), status(500), status(502), status(504), good}, make([]string, 6)},
		"many drops": {nil, replies{interrupted(400, drop)}, []string{
			"", "bytes=400-", "bytes=800-", "bytes=1200-", "bytes=1600-", "bytes=2000-", "bytes=2400-", "bytes=2800-",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.replies...)
			f.write(partialFile, tc.partial)
			f.wantWeights(f.fetch())
			f.wantRequests("Range", tc.ranges...)
			if _, err := os.Stat(f.path(partialFile)); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("the partial file is still there, error %v", err)
			}
		})
	}
}

func TestGivesUp(t *testing.T) {
	noRevision := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Error-Code", "RevisionNotFound")
		w.WriteHeader(http.StatusNotFound)
	}
	for name, tc := range map[string]struct {
		reply    http.HandlerFunc
		requests int
		want     []string
	}{
		"unavailable":   {status(503), 6, []string{"503", "try again"}},
		"unreachable":   {drop, 6, []string{"reach 127.0.0.1:", "check the network"}},
		"missing":       {noRevision, 1, []string{"404", "RevisionNotFound", "HF_ENDPOINT"}},
		"unauthorised":  {status(401), 1, []string{"401", "HF_TOKEN"}},
		"login page":    {serve([]byte("<html>")), 1, []string{"6 bytes, not 3000", "proxy"}},
		"wrong content": {serve(damaged), 2, []string{"whose hash", "HF_ENDPOINT"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.reply)
			_, err := f.fetch()
			wantError(t, err, append(tc.want, weightsPath, model.Repo)...)
			f.wantRequests("Range", make([]string, tc.requests)...)
			if _, err := f.client().Cached(model); !errors.Is(err, hub.ErrNotCached) {
				t.Errorf("Cached: %v, want ErrNotCached", err)
			}
		})
	}
}

func TestRestartsAreNotProgress(t *testing.T) {
	f := newFixture(t, stream(weights[:10]))
	_, err := f.fetch()
	wantError(t, err, "stopped after 10 of 3000 bytes")
}

func TestStalls(t *testing.T) {
	for name, reply := range map[string]http.HandlerFunc{"headers": hang, "body": interrupted(0, hang)} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, reply)
			f.env["HF_HUB_ETAG_TIMEOUT"], f.env["HF_HUB_DOWNLOAD_TIMEOUT"] = "0.01", "0.01"
			_, err := f.fetch()
			wantError(t, err, "timed out", "HF_HUB_DOWNLOAD_TIMEOUT")
		})
	}
}

func TestTokenStaysWithTheHub(t *testing.T) {
	redirect := func(origin string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, origin+r.URL.Path[1:], http.StatusFound)
		}
	}
	cdn := newFixture(t, serve(weights))
	f := newFixture(t, redirect("/"), redirect(cdn.env["HF_ENDPOINT"]))
	f.env["HF_TOKEN"] = "secret"
	f.write(partialFile, weights[:1000])

	f.wantWeights(f.fetch())
	f.wantRequests("Authorization", "Bearer secret", "Bearer secret")
	cdn.wantRequests("Authorization", "")
	cdn.wantRequests("Range", "bytes=1000-")
}

func TestCancelledDownloadResumes(t *testing.T) {
	f := newFixture(t, interrupted(1000, hang), serve(weights))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := f.client()
	c.Progress = func(_ string, done, _ int64) {
		if done == 1000 {
			cancel()
		}
	}
	if _, err := c.Fetch(ctx, model); !errors.Is(err, context.Canceled) {
		t.Fatalf("error = %v, want Canceled", err)
	}

	var seen []int64
	c = f.client()
	c.Progress = func(path string, done, total int64) {
		if path != weightsPath || total != 3000 {
			t.Errorf("progress of %s towards %d", path, total)
		}
		seen = append(seen, done)
	}
	f.wantWeights(c.Fetch(t.Context(), model))
	f.wantRequests("Range", "", "bytes=1000-")
	if len(seen) == 0 || seen[0] < 1000 || seen[len(seen)-1] != 3000 || !slices.IsSorted(seen) {
		t.Errorf("progress = %v, want a rise from 1000 to 3000", seen)
	}
}

func TestWaitsEndWithTheContext(t *testing.T) {
	wantDeadline := func(t *testing.T, c *hub.Client) {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := c.Fetch(ctx, model); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("error = %v, want DeadlineExceeded", err)
		}
	}
	t.Run("back-off", func(t *testing.T) {
		c := newFixture(t, status(503)).client()
		c.SetBackoff(time.Hour)
		wantDeadline(t, c)
	})
	t.Run("lock", func(t *testing.T) {
		f := newFixture(t, serve(weights))
		holder := f.client()
		holder.Progress = func(string, int64, int64) { wantDeadline(t, f.client()) }
		f.wantWeights(holder.Fetch(t.Context(), model))
		f.wantRequests("Range", "")
	})
}

// Clients share nothing but the directory, just as processes do.
func TestConcurrentClientsDownloadOnce(t *testing.T) {
	f := newFixture(t, serve(weights))
	var wg sync.WaitGroup
	for range 8 {
		c := f.client()
		wg.Go(func() { f.wantWeights(c.Fetch(t.Context(), model)) })
	}
	wg.Wait()
	f.wantRequests("Range", "")
}

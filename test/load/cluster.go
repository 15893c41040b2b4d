package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"hamr/internal/memory"
)

// cluster is nginx, two replicas and an upstream that answers at once. Their processes are its own.
type cluster struct {
	schema, dir, key string
	front            string
	addresses        [2]string
	replicas         [2]*exec.Cmd
	nginx            *exec.Cmd
	upstream         *http.Server
	turns            atomic.Uint64
}

func address(n int) string { return fmt.Sprint("127.0.0.1:", *port+n) }

func findNginx() (string, error) {
	if path, err := exec.LookPath("nginx"); err == nil {
		return path, nil
	}
	return exec.LookPath("/usr/sbin/nginx")
}

func start(ctx context.Context, schema string) *cluster {
	c := &cluster{schema: schema, dir: get(os.MkdirTemp("", "hamr-load")), front: address(0), addresses: [2]string{address(1), address(2)}}
	started := false
	defer func() {
		if !started {
			c.stop()
		}
	}()
	for n := range 3 { // or the load would go to whoever has the port
		must(get(net.Listen("tcp", address(n))).Close())
	}
	listener := get(net.Listen("tcp", address(3)))
	c.upstream = &http.Server{Handler: http.HandlerFunc(answer), ReadHeaderTimeout: time.Minute}
	go func() { _ = c.upstream.Serve(listener) }()
	c.key = strings.TrimSpace(string(get(c.hamr("keys", "create", "--admin").Output())))
	c.startReplica(ctx, 0)
	c.startReplica(ctx, 1)

	var temporary strings.Builder
	for _, use := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		fmt.Fprintf(&temporary, "%s_temp_path %s;", use, filepath.Join(c.dir, use))
	}
	conf := string(get(os.ReadFile("deploy/nginx.conf")))
	for _, edit := range [][2]string{
		{"hamr1:11435", c.addresses[0]}, {"hamr2:11435", c.addresses[1]}, {"listen 11435", "listen " + c.front},
		{"/tmp/nginx.pid", filepath.Join(c.dir, "nginx.pid")}, {"\nhttp {", "\nhttp {" + temporary.String()},
	} {
		require(strings.Contains(conf, edit[0]), "deploy/nginx.conf no longer has %q", edit[0])
		conf = strings.ReplaceAll(conf, edit[0], edit[1])
	}
	must(os.WriteFile(filepath.Join(c.dir, "nginx.conf"), []byte(conf), 0o600))
	c.nginx = exec.Command(get(findNginx()), "-e", "stderr", "-c", filepath.Join(c.dir, "nginx.conf"), "-g", "daemon off;")
	c.nginx.Stderr = os.Stderr
	must(c.nginx.Start())
	c.awaitReady(ctx, c.front, func() string { return "" })
	started = true
	return c
}

// hamr returns a command that none of the developer's settings reach.
func (c *cluster) hamr(args ...string) *exec.Cmd {
	cmd := exec.Command(get(os.Executable()), args...)
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "HAMR_") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	cmd.Dir, cmd.Env = c.dir, append(cmd.Env, asHamr+"=1", "XDG_CONFIG_HOME="+c.dir, "HAMR_DATABASE="+database(c.schema))
	return cmd
}

func (c *cluster) logOf(n int) string { return filepath.Join(c.dir, fmt.Sprint("replica", n, ".log")) }

func (c *cluster) startReplica(ctx context.Context, n int) {
	cmd := c.hamr("serve", "--listen", c.addresses[n], "--upstream", "http://"+address(3), "--embedder", *embedder,
		"--cache-size", *cache, "--context", "8192", "--log-format", "json")
	log := get(os.Create(c.logOf(n)))
	defer log.Close()
	cmd.Stderr, cmd.Env = log, append(cmd.Env, profileIn+"="+*profiles)
	must(cmd.Start())
	c.replicas[n] = cmd
	c.awaitReady(ctx, c.addresses[n], func() string { return string(get(os.ReadFile(c.logOf(n)))) })
	await(ctx, "the embedder", func() bool { return c.metrics(ctx, n)["hamr_embedder_ready"] == 1 })
}

func (c *cluster) awaitReady(ctx context.Context, address string, log func() string) {
	await(ctx, address, func() bool {
		require(!strings.Contains(log(), "hamr has stopped") && !strings.HasPrefix(log(), "hamr:"), "a replica did not start:\n%s", log())
		_, _, err := c.send(ctx, address, "", "/hamr/ready", nil)
		return err == nil
	})
}

func (c *cluster) stop() {
	for _, cmd := range []*exec.Cmd{c.nginx, c.replicas[0], c.replicas[1]} {
		if cmd != nil && cmd.Process != nil {
			_ = cmd.Process.Signal(syscall.SIGTERM)
			_ = cmd.Wait()
		}
	}
	if c.upstream != nil {
		_ = c.upstream.Close()
	}
	_ = os.RemoveAll(c.dir)
}

// answer streams a reply in ten chunks, as Ollama would, but at once.
func answer(w http.ResponseWriter, r *http.Request) {
	size, _ := io.Copy(io.Discard, r.Body)
	if r.URL.Path != "/api/chat" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	text, out := invent(rand.New(rand.NewPCG(2, uint64(size))), memory.Assistant), json.NewEncoder(w)
	for words, n := strings.SplitAfter(text, " "), 0; n < 10; n++ {
		chunk := strings.Join(words[n*len(words)/10:(n+1)*len(words)/10], "")
		_ = out.Encode(object{"model": "m", "message": object{"role": "assistant", "content": chunk}, "done": n == 9})
		_ = http.NewResponseController(w).Flush()
	}
}

var client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// send posts a body, or gets the path if that is nil.
func (c *cluster) send(ctx context.Context, address, user, path string, body object) (string, http.Header, error) {
	r := get(http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+path, nil))
	if body != nil {
		r = get(http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+path, bytes.NewReader(get(json.Marshal(body)))))
		r.Header.Set("X-Hamr-User", user)
	}
	r.Header.Set("Authorization", "Bearer "+c.key)
	reply, err := client.Do(r)
	if err != nil {
		return "", nil, err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %.200s", path, reply.Status, text)
	}
	return string(text), reply.Header, err
}

func (c *cluster) call(ctx context.Context, address, user, path string, body object) string {
	text, _, err := c.send(ctx, address, user, path, body)
	must(err)
	return text
}

// chat takes a turn in a new conversation, and returns its receipt's id once the reply has ended.
func (c *cluster) chat(ctx context.Context, address string, user int) (string, error) {
	text := invent(rand.New(rand.NewPCG(uint64(os.Getpid()), c.turns.Add(1))), memory.User)
	reply, header, err := c.send(ctx, address, userName(user), "/api/chat", object{"model": "m", "messages": []object{{"role": "user", "content": text}}})
	if err == nil && !strings.Contains(reply, `"done":true`) {
		err = io.ErrUnexpectedEOF
	}
	return header.Get("X-Hamr-Receipt"), err
}

// metrics returns the sums of some replicas' series, by their names with labels, and by their names alone.
func (c *cluster) metrics(ctx context.Context, replicas ...int) map[string]float64 {
	sums := map[string]float64{}
	for _, n := range replicas {
		for line := range strings.Lines(c.call(ctx, c.addresses[n], "", "/hamr/metrics", nil)) {
			series, text, _ := strings.Cut(strings.TrimSpace(line), " ")
			value, _ := strconv.ParseFloat(text, 64) // a comment has none
			sums[series] += value
			if name, _, labelled := strings.Cut(series, "{"); labelled {
				sums[name] += value
			}
		}
	}
	return sums
}

// settle waits until all that is stored is embedded and consolidated.
func (c *cluster) settle(ctx context.Context) {
	await(ctx, "the background work", func() bool {
		jobs, known := c.metrics(ctx, 0)["hamr_jobs_queued"]
		return known && jobs == 0
	})
}

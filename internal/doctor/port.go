package doctor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"strconv"
	"strings"
	"time"

	"hamr/internal/api"
	"hamr/internal/sqlite"
	"hamr/internal/upstream"
)

// running is what the hamr on the port has told. It is empty if there is none.
type running struct {
	client api.Client
	status api.Status
	survey *api.ServerSurvey // nil also if the server is older, or wants a key
}

// port finds out who has the address.
func (d *doctor) port(ctx context.Context, r *report) *running {
	r.check = "port"
	host, port, _ := net.SplitHostPort(d.Listen)
	n, _ := strconv.Atoi(port)
	elsewhere := "--listen " + word(net.JoinHostPort(host, strconv.Itoa(n%65535+1)))
	// Only an address of this machine is called.
	if err := canListen(ctx, net.JoinHostPort(host, "0")); err != nil {
		r.problem(fmt.Sprintf("hamr cannot listen on %s: %v", d.Listen, err), "name an address of this machine, as in --listen 127.0.0.1:"+port)
		return new(running)
	}
	// On macOS and Windows, listening can succeed beside another program. So the port is called first.
	client := api.Local(d.Scheme, d.Listen)
	address, _ := url.Parse(client.URL)
	if address == nil || n == 0 || !answers(ctx, address.Host) {
		switch err := canListen(ctx, d.Listen); {
		case err != nil:
			r.problem(fmt.Sprintf("hamr cannot listen on %s: %v", d.Listen, err), "choose another port, as in --listen "+word(net.JoinHostPort(host, strconv.Itoa(max(n%65535+1, 11436)))))
		case d.DataDir != "" && sqlite.IsServed(d.DataDir):
			r.note(d.Listen+" is free, but a hamr serves this data at another address", `give "hamr doctor" that server's --listen; "hamr service status" shows a service's`)
		default:
			r.note(d.Listen+" is free: hamr is not running", `hamr serve, or to start it at every login: hamr service install`)
		}
		return new(running)
	}
	for _, scheme := range []string{d.Scheme, map[string]string{"http": "https", "https": "http"}[d.Scheme]} {
		asking, cancel := context.WithTimeout(ctx, d.Timeout/3)
		client = api.Local(scheme, d.Listen)
		isHamr := client.IsHamr(asking)
		cancel()
		if isHamr {
			client.Key = d.Key
			return d.askHamr(ctx, client, r)
		}
	}
	address.Scheme = "http"
	switch kind := upstream.New(address, "").Survey(ctx).Kind; {
	case kind == upstream.Ollama:
		r.problem("Ollama has hamr's address, "+d.Listen+", so chats go straight to it and get no memory", unsetOllamaHost()+", restart Ollama, and start hamr")
	case kind != "":
		r.problem(kind+" has hamr's address, "+d.Listen, "make it the upstream: hamr serve "+elsewhere+" --upstream "+word(address.String()))
	case d.DataDir != "" && sqlite.IsServed(d.DataDir):
		r.problem(d.Listen+" is taken, but no hamr answers there, though one has this data open", "if it has just started, try again; else restart hamr")
	default:
		r.problem("another program has "+d.Listen, "stop it (see which with: "+whoListens(port)+"), or run: hamr serve "+elsewhere)
	}
	return new(running)
}

func canListen(ctx context.Context, address string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	if err != nil {
		return err
	}
	return listener.Close()
}

func answers(ctx context.Context, address string) bool {
	conn, err := (&net.Dialer{Timeout: 3 * time.Second}).DialContext(ctx, "tcp", address)
	return err == nil && conn.Close() == nil
}

func whoListens(port string) string {
	switch runtime.GOOS {
	case "windows":
		return "netstat -ano | findstr :" + port
	case "linux":
		return "ss -ltnp sport = :" + port
	}
	return "lsof -i :" + port
}

// askHamr has the hamr on the port say what it runs with.
func (d *doctor) askHamr(ctx context.Context, client api.Client, r *report) *running {
	status, err := client.Survey(ctx)
	reply, _ := errors.AsType[*api.ReplyError](err)
	switch {
	case reply != nil && (reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden), err == nil && status.Upstream.URL == "":
		r.note("hamr answers at "+client.URL+", but tells only an administrator what it runs with, so the settings here are checked",
			`set HAMR_KEY to a key from: hamr keys create --admin`)
		return new(running)
	case err != nil && ctx.Err() != nil:
		r.note("hamr answers at "+client.URL+", but did not give its status in time, so the settings here are checked", d.longer())
		return new(running)
	case err != nil:
		r.problem("hamr answers at "+client.URL+", but cannot give its status: "+err.Error(), "its log says why; once that is put right, restart hamr")
		return new(running)
	}
	version, _ := client.Version(ctx)
	text := strings.Join(strings.Fields("hamr "+version+" answers at "+client.URL), " ")
	if s := status.Survey; s != nil && sameData(s.Data, d.Place) || s == nil && d.DataDir != "" && sqlite.IsServed(d.DataDir) {
		text += ", on this data"
	}
	if version != "" && version != d.Version {
		r.note(text+", but this program is "+d.Version, "to run this one, restart hamr")
	} else {
		r.ok(text)
	}
	return &running{client, status, status.Survey}
}

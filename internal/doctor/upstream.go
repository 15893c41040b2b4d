package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"hamr/internal/upstream"
)

// upstreamURL is the running server's, else that of the settings. It is nil if neither is known.
func (d *doctor) upstreamURL() *url.URL {
	theirs, err := url.Parse(d.status.Upstream.URL)
	if err != nil || theirs.Host == "" || d.Upstream != nil && d.Upstream.Redacted() == d.status.Upstream.URL {
		return d.Upstream
	}
	theirs.User = nil // its password is not told
	return theirs
}

func (d *doctor) upstream(ctx context.Context, r *report) {
	address := d.upstreamURL()
	var found upstream.Survey
	switch {
	case address == nil:
		return
	case d.survey != nil:
		found = d.survey.Upstream
	case address == d.Upstream:
		found = upstream.New(address, d.UpstreamKey).Survey(ctx)
	default: // the key is for another server
		found = upstream.New(address, "").Survey(ctx)
	}
	at := address.Redacted()
	const giveKey = "set HAMR_UPSTREAM_KEY to the model server's key"
	switch {
	case found.Loop:
		r.problem(at+" is a hamr, not a model server", "set --upstream to the model server, such as http://127.0.0.1:11434")
	case found.Error != "":
		r.told(Problem, found.Error, "check --upstream")
	case found.Refusal == http.StatusUnauthorized && found.Keyed:
		r.problem(at+" refuses hamr's key", giveKey)
	case found.Refusal == http.StatusUnauthorized:
		r.note(at+" needs a key, so only clients that bring one can chat", giveKey)
	case found.Refusal != 0:
		r.problem(fmt.Sprintf("%s answers %d %s", at, found.Refusal, http.StatusText(found.Refusal)), "if it is loading a model, try again; else see its log")
	case found.Kind == "":
		r.note(at+" answers, but lists no models as Ollama, llama.cpp or OpenAI would", "if chats fail, check --upstream")
	case found.Empty:
		r.note(found.Kind+" answers at "+at+", but has no model", "ollama pull llama3.2")
	default:
		r.ok(found.Kind + " answers at " + at)
		r.check = "window"
		d.windows(found, r)
	}
}

// windows reports the context that each model is loaded with.
func (d *doctor) windows(found upstream.Survey, r *report) {
	var roomy []string
	for _, m := range found.Models {
		text := fmt.Sprintf("%s is loaded with %d tokens", m.Name, m.Window)
		switch squeeze := d.squeeze(m.Window); {
		case d.Context > m.Window:
			r.note(fmt.Sprintf("%s, but --context says %d, so long chats are cut or refused", text, d.Context), fmt.Sprintf("leave --context out, or %s", widen(found.Kind, d.Context)))
		case squeeze != "":
			r.note(text+", "+squeeze, widen(found.Kind, d.roomyWindow()))
		default:
			roomy = append(roomy, text)
		}
	}
	switch {
	case roomy != nil:
		r.ok(strings.Join(roomy, ", "))
	case found.Models != nil:
	case found.Kind == upstream.Ollama:
		r.ok("no model is loaded at the moment")
	case d.Context == 0 && d.survey == nil: // a running server's --context shows in its receipts
		r.note("the upstream does not tell its window, so long chats are folded only once it refuses them", tellWindow)
	}
	if squeeze := d.squeeze(d.Context); squeeze != "" && (len(roomy) > 0 || found.Models == nil) {
		r.note(fmt.Sprintf("--context says %d tokens, %s", d.Context, squeeze), "leave --context out, or raise it to the model's window")
	}
}

const tellWindow = "give hamr the model's window, as in --context 8192"

func (d *doctor) budget() int {
	if d.survey != nil {
		return d.survey.Budget
	}
	return d.Budget
}

// squeeze says what a window takes from a block, which gets a quarter of it at most.
func (d *doctor) squeeze(window int) string {
	if window == 0 || window/4 >= d.budget() {
		return ""
	}
	return fmt.Sprintf("so memory gets at most %d of its %d", window/4, d.budget())
}

// roomyWindow has room for the whole budget, and for a client's tools.
func (d *doctor) roomyWindow() int { return max(8192, 4*d.budget()) }

// widen says how a kind of server, which may be unknown, gets a larger window.
func widen(kind string, window int) string {
	return fmt.Sprintf(cmp.Or(map[string]string{
		upstream.Ollama:   "restart Ollama with OLLAMA_CONTEXT_LENGTH=%d, and raise any num_ctx in the client or the Modelfile",
		upstream.LlamaCpp: "restart llama-server with --ctx-size %d, times its --parallel",
	}[kind], "load the model with a larger context (Ollama: OLLAMA_CONTEXT_LENGTH=%d or the client's num_ctx; llama.cpp: --ctx-size %[1]d)"), window)
}

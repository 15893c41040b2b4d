package govern

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"hamr/internal/ban"
	"hamr/internal/memory"
)

// Limits on a hook's answer.
const (
	maxAnswerBytes = 64 << 10
	maxTextBytes   = 4000
	maxBans        = 100 // phrases and patterns together
	maxBiases      = 300
)

// Hook is a program of the operator's that is called by HTTP.
type Hook struct {
	Number  int      // its place among the hooks, from 1, by which receipts and errors name it
	URL     *url.URL // it may hold credentials, and is never printed
	Timeout time.Duration
	Closed  bool // a failure refuses the request, or counts against the reply
}

// String describes the hook for its operator.
func (h Hook) String() string {
	mode := "open"
	if h.Closed {
		mode = "closed"
	}
	return fmt.Sprintf("%s://%s (waits %s, fails %s)", h.URL.Scheme, h.URL.Host, h.Timeout, mode)
}

// event is what a hook is sent.
type event struct {
	Event        string    `json:"event"`
	Receipt      string    `json:"receipt"`
	User         string    `json:"user"`
	Space        string    `json:"space"`
	Conversation string    `json:"conversation"`
	Model        string    `json:"model"`
	Recorded     bool      `json:"recorded"`
	System       string    `json:"system"`
	Message      string    `json:"message"`
	Messages     []message `json:"messages"`
	Reply        *string   `json:"reply,omitempty"`
	Partial      bool      `json:"partial,omitempty"`
}

type message struct {
	Role    memory.Role `json:"role"`
	Content string      `json:"content"`
}

func eventOf(name string, t *Turn) event {
	e := event{
		Event: name, Receipt: t.Receipt, User: t.Scope.User, Space: t.Scope.Space, Conversation: t.Conversation,
		Model: t.Model, Recorded: !t.Unrecorded, System: t.System, Messages: []message{},
	}
	for _, m := range t.Messages {
		e.Messages = append(e.Messages, message{m.Role, m.Text})
		if m.Role == memory.User {
			e.Message = m.Text
		}
	}
	return e
}

// answer is what a hook may say to either event. Each takes its own fields, so one answer can serve for both.
type answer struct {
	Context  string             `json:"context"`
	Bans     []string           `json:"bans"`
	Patterns []string           `json:"patterns"`
	Bias     map[string]float64 `json:"bias"`
	Refuse   string             `json:"refuse"`
	Answer   string             `json:"answer"`

	Violation string `json:"violation"`
	Feedback  string `json:"feedback"`
}

func (a *answer) rules() (rules []memory.Rule) {
	for _, phrase := range a.Bans {
		rules = append(rules, memory.Rule{Kind: memory.Ban, Text: phrase})
	}
	for _, pattern := range a.Patterns {
		rules = append(rules, memory.Rule{Kind: memory.Pattern, Text: pattern})
	}
	return rules
}

// check says what is wrong with an answer. It quotes none of it, since that may be chat text.
func (a *answer) check() error {
	control := func(c rune) bool { return unicode.IsControl(c) && !unicode.IsSpace(c) }
	for _, field := range []struct {
		name string
		text *string
	}{{"context", &a.Context}, {"refuse", &a.Refuse}, {"answer", &a.Answer}, {"violation", &a.Violation}, {"feedback", &a.Feedback}} {
		*field.text = strings.TrimSpace(*field.text)
		if len(*field.text) > maxTextBytes || strings.ContainsFunc(*field.text, control) {
			return fmt.Errorf("its %q is longer than %d bytes, or has a control character", field.name, maxTextBytes)
		}
	}
	if len(a.Bans)+len(a.Patterns) > maxBans || len(a.Bias) > maxBiases {
		return fmt.Errorf("it has more than %d bans and patterns, or more than %d biases", maxBans, maxBiases)
	}
	for i, rule := range a.rules() {
		if rule.Check() == nil && ban.Check(rule) == nil {
			continue
		}
		if rule.Kind == memory.Pattern {
			i -= len(a.Bans)
		}
		return fmt.Errorf(`its %s %d cannot be used; "hamr rules add %[1]s" says why`, rule.Kind, i+1)
	}
	for token, bias := range a.Bias {
		if token == "" || len(token) > memory.MaxRuleBytes || math.Abs(bias) > 100 {
			return errors.New(`its "bias" has an empty or overlong token, or a number outside -100 to 100`)
		}
	}
	return nil
}

// Before implements Governor.
func (h Hook) Before(ctx context.Context, t *Turn) (g Guidance) {
	a, err := h.call(ctx, eventOf("before", t), &g.Record)
	switch {
	case err != nil && h.Closed && ctx.Err() == nil:
		g.Refusal = &Refusal{http.StatusServiceUnavailable, fmt.Sprintf("the request was not sent to the model, because hook %d failed: %v", h.Number, err)}
	case a.Refuse != "" || a.Answer != "":
		g.Refusal = &Refusal{http.StatusForbidden, "a hook refused the request: " + a.Refuse}
		if a.Answer != "" {
			g.Refusal = &Refusal{http.StatusOK, a.Answer}
		}
		g.Violations = []memory.Violation{{Kind: memory.Hook, Action: memory.Denied}}
	case a.Context != "":
		g.Context = []Line{{Text: a.Context}}
	}
	g.Bans, g.Bias = a.rules(), a.Bias
	return g
}

// After implements Governor. The client has the reply by now, so to fail closed is to log it as a violation.
func (h Hook) After(ctx context.Context, t *Turn, reply Reply) (r Review) {
	e := eventOf("after", t)
	e.Reply, e.Partial = &reply.Redacted, reply.Partial
	a, err := h.call(ctx, e, &r.Record)
	if err != nil && h.Closed {
		a.Violation = fmt.Sprintf("the reply went unchecked, because hook %d failed: %v", h.Number, err)
	}
	action := memory.Logged
	if a.Feedback != "" && !t.Unrecorded {
		r.Next.Texts, action = []string{a.Feedback}, memory.Reminded
	}
	if a.Violation != "" {
		r.Violations = []memory.Violation{{Kind: memory.Hook, Action: action, Text: a.Violation}}
	}
	return r
}

// Feedback passes on what hooks said of the last reply, also those of another process or of before a restart.
type Feedback struct{}

// Before implements Governor.
func (Feedback) Before(_ context.Context, t *Turn) (g Guidance) {
	for _, text := range t.Last.Texts {
		g.Feedback = append(g.Feedback, Line{text, t.Last.Sources})
	}
	return g
}

// After implements Governor.
func (Feedback) After(context.Context, *Turn, Reply) Review { return Review{} }

// call returns a checked answer, or the empty one and why. It notes the call in a record.
func (h Hook) call(ctx context.Context, e event, record *Record) (answer, error) {
	start := time.Now()
	timed, cancel := context.WithTimeout(ctx, h.Timeout)
	defer cancel()
	a, err := h.post(timed, e)
	call := memory.HookCall{Hook: h.Number, Event: e.Event, Millis: float64(time.Since(start).Microseconds()) / 1000}
	if err != nil && ctx.Err() == nil { // else the client has left
		if timed.Err() != nil {
			err = fmt.Errorf("it did not answer within %s", h.Timeout)
		}
		call.Error, record.Errs = err.Error(), append(record.Errs, fmt.Errorf("hook %d at %s, %s the reply: %w", h.Number, h, e.Event, err))
	}
	record.Hooks = append(record.Hooks, call)
	if err != nil {
		return answer{}, err
	}
	return a, nil
}

// A redirect would take a chat's words to where the operator did not send them.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// post's errors hold neither the hook's address nor its words: users read them.
func (h Hook) post(ctx context.Context, e event) (a answer, err error) {
	body, _ := json.Marshal(e) // it holds only plain values
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL.String(), bytes.NewReader(body))
	if err != nil {
		return a, errors.New("its address cannot be used")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", e.Receipt+"-"+e.Event) // lets Go try again on a connection that the hook had closed
	response, err := client.Do(request)
	if err != nil {
		return a, unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return a, fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	switch {
	case err != nil:
		return a, errors.New("its answer broke off")
	case len(body) > maxAnswerBytes:
		return a, fmt.Errorf("its answer is longer than %d KiB", maxAnswerBytes>>10)
	case len(bytes.TrimSpace(body)) == 0:
		return a, nil
	}
	return a, cmp.Or(decode(body, &a), a.check())
}

func unreachable(err error) error {
	var lookup *net.DNSError
	var dial *net.OpError
	switch {
	case errors.As(err, &lookup):
		return errors.New("its host was not found")
	case errors.As(err, &dial):
		return fmt.Errorf("it could not be reached: %w", dial.Err)
	}
	return errors.New("it closed the connection, or failed at HTTP or TLS")
}

// decode takes no unknown field: a misspelt "refuse" must not pass for consent.
func decode(body []byte, a *answer) error {
	if !json.Valid(body) || bytes.TrimSpace(body)[0] != '{' {
		return errors.New("its answer is not a JSON object")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	var mistyped *json.UnmarshalTypeError
	switch err := decoder.Decode(a); {
	case errors.As(err, &mistyped):
		field, _, _ := strings.Cut(mistyped.Field, ".")
		return fmt.Errorf("its %q has the wrong type", field)
	case err != nil:
		return errors.New("its answer has a field other than context, bans, patterns, bias, refuse, answer, violation and feedback")
	}
	return nil
}

package dialect

import (
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"
)

// seams makes the events of several rounds look like those of one reply.
type seams struct {
	*calling
	events, streamed bool
	firsts           map[string]string  // by path
	counts, sums     map[string]float64 // of this round and of earlier ones, by path
}

func newSeams(d *Dialect, streamed bool) seams {
	return seams{d.calling, d.events, streamed, map[string]string{}, map[string]float64{}, map[string]float64{}}
}

// Streamed reports whether replies are to be given to Line, and not to Event.
func (s *seams) Streamed() bool { return s.streamed }

// message returns the path of the message in an event.
func (s *seams) message() string {
	if s.streamed {
		return s.delta
	}
	return s.whole
}

func (s *seams) framed(event string) string {
	switch {
	case event == "":
		return ""
	case !s.streamed:
		return event
	case s.events:
		return "data: " + event + "\n\n"
	}
	return event + "\n"
}

// Failure returns the event or the body with which a reply ends if it cannot go on.
func (s *seams) Failure(message string) string {
	if s.events {
		return s.framed(object{"error": object{"message": "hamr: " + message, "type": "hamr_error", "code": http.StatusBadGateway}}.json())
	}
	return s.framed(object{"error": "hamr: " + message}.json())
}

// reopened returns a round's last event as one that does not end the reply.
func (s *seams) reopened(event string) string {
	for _, key := range s.closing {
		event = put(event, key, "")
	}
	return put(event, s.ended, s.unended)
}

// roleless returns an event of a later round without the role, since clients join all that deltas have.
func (s *seams) roleless(event string) string {
	if role := s.delta + ".role"; s.events && s.streamed && gjson.Get(event, role).Exists() {
		return put(event, role, "")
	}
	return event
}

// carry adds a round's counts to those of the earlier ones.
func (s *seams) carry() {
	for path, n := range s.counts {
		s.sums[path] += n
	}
	clear(s.counts)
}

// counted notes an event's counts. It returns one of a later round with the
// first round's id and prompt, and with the output of all rounds.
func (s *seams) counted(event string, later bool) string {
	for _, path := range s.first {
		if value := gjson.Get(event, path); value.Exists() && s.firsts[path] == "" {
			s.firsts[path] = value.Raw
		} else if value.Exists() && later {
			event = put(event, path, s.firsts[path])
		}
	}
	for _, path := range s.summed {
		if value := gjson.Get(event, path); value.Type == gjson.Number {
			s.counts[path] = value.Num
			if later {
				event = put(event, path, number(s.sums[path]+value.Num))
			}
		}
	}
	if usage := gjson.Get(event, "usage"); later && usage.Get("total_tokens").Exists() {
		event = put(event, "usage.total_tokens", number(usage.Get("prompt_tokens").Num+usage.Get("completion_tokens").Num))
	}
	return event
}

func number(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

package importer

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// conversation is the branch of one that its owner saw last.
type conversation struct {
	id, title, owner string
	began            time.Time
	forgets          bool            // it has a command to forget something
	messages         []memory.Memory // see said
}

// said returns a message as a format has it. Its key and its time may be missing.
func said(key string, role memory.Role, text string, at time.Time) memory.Memory {
	if role = memory.Role(strings.ToLower(strings.TrimSpace(string(role)))); role == "human" {
		role = memory.User
	}
	return memory.Memory{Kind: memory.Message, Key: key, Role: role, Text: text, Time: at, Status: memory.Current, Importance: memory.DefaultImportance}
}

var otherRoles = []memory.Role{"system", "developer", "tool", "function"}

const maxKeyBytes, maxTitleBytes, maxNameBytes = 1024, 200, 128

// keep queues those of a conversation's messages that are the user's or the assistant's own words.
func (r *reading) keep(c conversation) {
	r.taken++
	r.Conversations++
	if c.forgets {
		r.note("A chat has \"hamr: forget\" in it. That holds only in the memory where it was said; in another, forget the same again.")
	}
	at, thread := c.began, memory.Thread{}
	if i := slices.IndexFunc(c.messages, func(m memory.Memory) bool { return !m.Time.IsZero() }); at.IsZero() && i >= 0 {
		at = c.messages[i].Time
	}
	keys := map[string]bool{}
	for i, m := range c.messages {
		at = cmp.Or(m.Time, at)
		if !m.Role.Remembered() && !slices.Contains(otherRoles, m.Role) && m.Text != "" {
			r.problem(fmt.Sprintf("%s, conversation %.80s, message %.80s", r.file.name, c.id, m.Key), fmt.Errorf("its speaker, %.40q, is unknown", m.Role))
		}
		m.Text = strings.TrimSpace(m.Text)
		if !m.Role.Remembered() || m.Text == "" && m.Status != memory.Forgotten {
			continue
		}
		if c.id == "" {
			c.id = derivedKey(m.Text, m.Key, at.UnixMicro(), c.title)
		}
		m.Key = lang.Clip(m.Key, maxKeyBytes)
		if m.Key == "" || keys[m.Key] {
			m.Key = fmt.Sprintf("%s#%d", m.Key, i+1)
		}
		if m.Text != "" {
			m.Title, c.title = lang.Clip(strings.TrimSpace(c.title), maxTitleBytes), ""
		}
		m.Time, m.Text = cmp.Or(at, r.undated()), lang.Clip(m.Text, memory.MaxMessageBytes)
		m.Name, m.Model = lang.Clip(m.Name, maxNameBytes), lang.Clip(m.Model, maxNameBytes)
		keys[m.Key], thread.Messages = true, append(thread.Messages, m)
	}
	thread.Conversation.Key = lang.Clip(c.id, maxKeyBytes)
	if len(thread.Messages) > 0 {
		p := r.queue(c.owner, len(thread.Messages))
		p.threads = append(p.threads, thread)
	}
}

// derivedKey names a conversation that has no id. A key outlives forgetting, so it is a hash.
func derivedKey(circumstances ...any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, circumstances...)))
}

// saved is another program's memory. Its id and its time may be missing.
type saved struct {
	id, owner, text string
	at, expires     time.Time
	claim           *memory.Claim // nil if it is about the user
}

var theUser = regexp.MustCompile(`^(?i:the user)\b`)

// save queues a fact, or several if the text is too long for one.
func (r *reading) save(s saved) {
	r.taken++
	if !s.expires.IsZero() && !s.expires.After(r.engine.Now()) {
		r.left[leftExpired]++
		return
	}
	s.text = strings.TrimSpace(s.text)
	spans := []lang.Span{{End: int32(len(s.text))}}
	if s.text == "" || len(s.text) > engine.MaxFactBytes {
		spans = lang.Passages(s.text)
	}
	for i, span := range spans {
		fact := memory.Memory{Text: span.In(s.text), Time: cmp.Or(s.at, r.undated()), Expires: s.expires}
		if r.seen[[2]string{s.owner, fact.Text}] { // custom instructions are in every conversation
			continue
		}
		if len(r.seen)%10_000 == 0 {
			r.seen = map[[2]string]bool{}
		}
		// An id may be kept through an edit. A byte of the words' hash mostly tells, and gives nothing away.
		fact.Text = strings.Clone(fact.Text)
		if s.id != "" {
			fact.Key = derivedKey(s.id, i, s.at.UnixMicro()) + derivedKey(fact.Text)[:2]
		}
		r.seen[[2]string{s.owner, fact.Text}] = true
		if s.claim != nil {
			fact.Claim = *s.claim
		} else {
			fact.Claim = r.engine.Ontology.Explicit(theUser.ReplaceAllString(fact.Text, "User"))
		}
		p := r.queue(s.owner, 1)
		p.facts = append(p.facts, fact)
	}
}

// pending is what waits for a commit, all of one scope.
type pending struct {
	scope   memory.Scope
	threads []memory.Thread
	facts   []memory.Memory
	count   int
	since   int64 // Report.Done when it was empty; its texts keep all that was read from being freed
}

// queue makes room for some memories of an owner's.
func (r *reading) queue(owner string, n int) *pending {
	scope := r.scopeOf(owner)
	if scope != r.pending.scope || r.full() {
		r.flush()
	}
	r.pending.scope = scope
	r.pending.count += n
	return &r.pending
}

func (r *run) full() bool {
	const most, mostBytes = 200, 4 << 20
	return r.pending.count >= most || r.Done-r.pending.since > mostBytes
}

func (r *run) flush() {
	p := r.pending
	r.pending = (pending{since: r.Done})
	if p.count == 0 || r.stopped() != nil {
		return
	}
	bytes := 0
	for _, thread := range append(p.threads, memory.Thread{Messages: p.facts}) {
		for _, m := range thread.Messages {
			bytes += len(m.Text)
		}
	}
	if !r.allowed(p.scope, bytes) {
		return
	}
	var messages, facts memory.Appended
	if messages, r.failure = r.engine.Import(r.ctx, p.scope, p.threads); r.failure == nil {
		facts, r.failure = r.engine.ImportFacts(r.ctx, p.scope, p.facts)
	}
	r.count(p.scope, map[memory.Kind]int{memory.Message: messages.Stored, memory.Fact: facts.Stored}, messages.Skipped+facts.Skipped)
}

// scopeOf says where an owner's memories go. Several owners keep their own names. A
// single one is the importing user, unless none was named and hamr knows the owner.
func (r *reading) scopeOf(owner string) memory.Scope {
	if owner == "" {
		return r.Scope
	}
	key := r.file.format.name + "/" + owner
	scope, known := r.scopes[key]
	if known {
		return scope
	}
	if r.Scope.Shared() {
		if len(r.owners[r.file.format]) > 1 {
			r.failure = cmp.Or(r.failure, fmt.Errorf("%w: the export has several users' own chats, which do not go into %s", memory.ErrForbidden, r.Scope.Space))
		}
		return r.Scope
	}
	named := memory.Scope{User: access.NameFor(owner), Space: r.Scope.Space}
	theirs, err := r.engine.Resolve(r.ctx, named)
	r.failure = cmp.Or(r.failure, err)
	scope = r.Scope
	switch {
	case len(r.owners[r.file.format]) > 1:
		scope = theirs
		r.allowed(scope, 0)
		r.note("The export of %s has several users. Each one's memories went to the user of that name.", r.file.format.name)
	case !r.UserNamed:
		users, err := r.engine.Users(r.ctx)
		r.failure = cmp.Or(r.failure, err)
		if slices.ContainsFunc(users, func(u *engine.User) bool { return u.Name == theirs.User }) {
			scope = theirs
		}
	}
	r.scopes[key] = scope
	return scope
}

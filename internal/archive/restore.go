package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"hamr/internal/engine"
	"hamr/internal/memory"
)

// Target says where to restore. A user or a space that is named overrides the one
// in the file, unless that has several users. The others stand in where the file names none.
type Target struct {
	Scope                 memory.Scope
	UserNamed, SpaceNamed bool
	// Allow, if set, is asked before so many bytes go into a scope. Its error ends the restoring.
	Allow func(scope memory.Scope, bytes int) error
	// NoLinks leaves out the other names that lead to a user.
	NoLinks bool
}

// Step is what a commit added, or what is wrong with one line.
type Step struct {
	Scope   memory.Scope
	Stored  map[memory.Kind]int
	Skipped int // memories that the scope has, or has forgotten
	Problem string
}

// ErrCutOff means that an export's last lines are missing. Those before them are stored.
var ErrCutOff = errors.New("the export is cut off")

// linger is how long a line waits for others to share its commit.
const linger = 20 * time.Millisecond

// Restore stores the lines of an export, or of a stream as they arrive. It skips those that
// are damaged. A read from r may still be under way when it returns with an error.
func Restore(ctx context.Context, e *engine.Engine, into Target, r io.Reader, each func(Step)) (err error) {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	lines := make(chan numbered)
	go read(reading, r, e.Now, lines)
	x := restorer{e: e, into: into, each: each, runs: map[memory.Scope]*engine.Restoring{}, resolved: map[string]string{}}
	defer func() {
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		err = cmp.Or(err, x.endSpaces(ending, false))
	}()
	var due <-chan time.Time
	for err == nil {
		select {
		case n, more := <-lines:
			if !more {
				return cmp.Or(ctx.Err(), x.commit(ctx), x.unfinished())
			}
			err = x.take(ctx, n)
			if x.waiting() == 1 {
				due = time.After(linger)
			}
		case <-due:
			err = x.commit(ctx)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

type restorer struct {
	e        *engine.Engine
	into     Target
	each     func(Step)
	runs     map[memory.Scope]*engine.Restoring
	resolved map[string]string // the users that names lead to

	scope   memory.Scope // of the batch
	batch   []memory.Record
	numbers []int
	notes   []memory.Note
	rules   []numbered
	bytes   int

	// Of the export that is being read.
	count   int            // its lines so far; 0 outside one
	last    int            // the number of the last
	spaces  []memory.Scope // that have begun
	damaged bool
	several bool // users, who stay apart
}

func (x *restorer) take(ctx context.Context, n numbered) error {
	if n.failure != nil {
		return cmp.Or(x.commit(ctx), fmt.Errorf("read line %d: %w", n.number, n.failure))
	}
	x.last = n.number
	if x.count > 0 {
		x.count++
	}
	if n.Kind == header && n.Version > formatVersion {
		return cmp.Or(x.commit(ctx), fmt.Errorf("a newer hamr wrote this export (format %d; this one reads up to %d); upgrade hamr", n.Version, formatVersion))
	}
	if n.damage != nil {
		x.problem(n.number, n.damage)
		return nil
	}
	if err := x.enter(ctx, &n.line); err != nil {
		return err
	}
	switch n.Kind {
	case header:
		if x.count > 0 {
			x.problem(n.number, errors.New("another export begins, and the one before it is cut off"))
		}
		x.count, x.damaged, x.several = 1, false, n.Several
		return x.endSpaces(ctx, false)
	case trailer:
		if x.count > 0 && x.count < n.Lines {
			x.problem(n.number, fmt.Errorf("the export had %d lines, of which %d are missing", n.Lines, n.Lines-x.count))
		}
		x.count = 0
		return x.endSpaces(ctx, !x.damaged)
	case user:
		return x.user(ctx, &n)
	case space:
		return x.beginSpace(ctx, &n)
	}
	return x.queue(ctx, n)
}

// enter turns to the scope of a line. What waits is committed first, unless the line is a memory of the same scope.
func (x *restorer) enter(ctx context.Context, l *line) error {
	scope, err := x.scopeOf(ctx, l)
	if err == nil && (scope != x.scope || statuses[l.Kind] == nil) {
		err = x.commit(ctx)
	}
	if err == nil && scope != x.scope && x.into.Allow != nil {
		err = x.into.Allow(scope, 0)
	}
	x.scope = scope
	return err
}

// beginSpace starts a run. Several spaces may go into one scope, so each has its own.
func (x *restorer) beginSpace(ctx context.Context, n *numbered) error {
	if err := x.endSpaces(ctx, !x.damaged && x.count > 0); err != nil {
		return err
	}
	if err := x.e.May(ctx, x.scope, memory.Write); err != nil {
		return err
	}
	run := x.e.Restore(x.scope)
	x.runs[x.scope], x.spaces = run, append(x.spaces, x.scope)
	return cmp.Or(run.Begin(ctx, n.Story), x.members(ctx, n))
}

// queue adds a memory, a note or a rule to what waits, and commits if that is enough.
func (x *restorer) queue(ctx context.Context, n numbered) error {
	x.bytes += n.bytes
	switch {
	case n.isRule():
		x.rules = append(x.rules, n)
	case !n.isNote():
		x.batch, x.numbers = append(x.batch, n.record()), append(x.numbers, n.number)
	case n.Expires.IsZero() || n.Expires.After(x.e.Now()):
		x.notes = append(x.notes, n.note())
	}
	if x.waiting() >= engine.RestoreRecords || x.bytes >= engine.RestoreBytes {
		return x.commit(ctx)
	}
	return nil
}

func (x *restorer) waiting() int { return len(x.batch) + len(x.notes) + len(x.rules) }

func (x *restorer) textBytes() (bytes int) {
	for i := range x.batch {
		bytes += len(x.batch[i].Text)
	}
	for _, n := range x.notes {
		bytes += len(n.Key) + len(n.Value)
	}
	for i := range x.rules {
		bytes += len(x.rules[i].rule().Text)
	}
	return bytes
}

func (x *restorer) scopeOf(ctx context.Context, l *line) (memory.Scope, error) {
	scope := x.into.Scope
	if !x.into.UserNamed || x.several {
		scope.User = cmp.Or(l.User, scope.User)
	}
	if !x.into.SpaceNamed {
		scope.Space = cmp.Or(l.Space, scope.Space)
	}
	scope.User = cmp.Or(scope.User, engine.ActorOf(ctx).User)
	if scope.Shared() {
		if x.several && l.User != "" && l.Kind != user {
			return scope, fmt.Errorf("%w: the export has several users' own memories, which do not go into %s", memory.ErrForbidden, scope.Space)
		}
		return scope.Kept(), nil
	}
	if x.resolved[scope.User] == "" {
		resolved, err := x.e.Resolve(ctx, scope)
		if err != nil {
			return scope, err
		}
		x.resolved[scope.User] = resolved.User
	}
	scope.User = x.resolved[scope.User]
	return scope, nil
}

// user restores a profile. It is not another's to take, and a link would send another name's chats to the one who brought the file.
func (x *restorer) user(ctx context.Context, n *numbered) error {
	if x.scope.Shared() || x.into.UserNamed && n.User != x.into.Scope.User {
		return nil
	}
	if x.into.NoLinks && len(n.Identities) > 0 {
		x.each(Step{Scope: x.scope, Problem: fmt.Sprintf("line %d: only an administrator links identities, so they were left out", n.number)})
		n.Identities = nil
	}
	refused, err := x.e.RestoreUser(ctx, x.scope.User, n.DisplayName, n.Identities)
	for _, why := range refused {
		x.each(Step{Scope: x.scope, Problem: fmt.Sprintf("line %d: %v", n.number, why)})
	}
	clear(x.resolved)
	return err
}

// members gives a shared space those of its export, if the operator restores it and it has none.
func (x *restorer) members(ctx context.Context, n *numbered) error {
	if !engine.ActorOf(ctx).Operator || n.Space != x.scope.Space || len(n.Members) == 0 {
		return nil
	}
	if present, err := x.e.Members(ctx, n.Space); err != nil || len(present) > 0 {
		return err
	}
	for name, right := range n.Members {
		if err := x.e.SetMember(ctx, memory.Member{Space: n.Space, User: name, Right: right}); errors.Is(err, engine.ErrRefused) || errors.Is(err, memory.ErrNotFound) {
			x.problem(n.number, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// commit stores tombstones, which are among the records, before the notes and rules that they may stop.
func (x *restorer) commit(ctx context.Context) error {
	if x.into.Allow != nil && x.waiting() > 0 {
		if err := x.into.Allow(x.scope, x.textBytes()); err != nil {
			return err
		}
	}
	for _, step := range []func(context.Context) error{x.commitRecords, x.commitNotes, x.commitRules} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (x *restorer) commitRecords(ctx context.Context) error {
	if len(x.batch) == 0 {
		return nil
	}
	if x.runs[x.scope] == nil {
		x.runs[x.scope] = x.e.Restore(x.scope)
	}
	taken, err := x.runs[x.scope].Take(ctx, x.batch)
	if err != nil {
		return err
	}
	step := Step{Scope: x.scope, Stored: map[memory.Kind]int{}}
	for i, t := range taken {
		switch {
		case t.Problem != nil:
			x.problem(x.numbers[i], t.Problem)
		case t.Stored:
			step.Stored[x.batch[i].Kind]++
		case x.batch[i].Status != memory.Forgotten:
			step.Skipped++
		}
	}
	x.batch, x.numbers, x.bytes = nil, nil, 0
	x.each(step)
	return nil
}

func (x *restorer) problem(number int, why error) {
	x.damaged = true
	x.each(Step{Scope: cmp.Or(x.scope, x.into.Scope), Problem: fmt.Sprintf("line %d: %v", number, why)})
}

func (x *restorer) endSpaces(ctx context.Context, complete bool) (err error) {
	for _, scope := range x.spaces {
		err = errors.Join(err, x.runs[scope].End(ctx, complete))
		delete(x.runs, scope)
	}
	x.spaces = nil
	return err
}

func (x *restorer) unfinished() error {
	if x.count == 0 {
		return nil
	}
	return fmt.Errorf("%w after line %d; what came before is stored, and importing a whole copy will add the rest", ErrCutOff, x.last)
}

package importer

import (
	"cmp"
	"errors"
	"io"

	"hamr/internal/archive"
	"hamr/internal/lang"
)

var own = &format{name: "hamr", read: readOwn, apart: true}

func readOwn(r *reading, content io.Reader) error {
	target := archive.Target{Scope: r.Scope, UserNamed: r.UserNamed, SpaceNamed: r.SpaceNamed, Allow: r.Allow, NoLinks: r.NoLinks}
	err := archive.Restore(r.ctx, r.engine, target, lang.Decoding(content), func(step archive.Step) {
		if step.Problem != "" {
			r.problem(r.file.name, errors.New(step.Problem))
		} else {
			r.taken += len(step.Stored) + step.Skipped
			r.count(step.Scope, step.Stored, step.Skipped)
		}
		r.show()
	})
	if err != nil && !errors.Is(err, archive.ErrCutOff) { // it may be the store's
		r.failure = cmp.Or(r.failure, error(&Refusal{r.file.name, err}))
	}
	return err
}

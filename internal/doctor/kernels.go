package doctor

import (
	"context"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"hamr/internal/simd"
)

// hiding matches the settings in GODEBUG that hide a set of kernels.
var hiding = regexp.MustCompile(`\bcpu\.(all|avx2|fma|avx512(f|vl|vnni)?|asimd(dp)?)=off\b`)

func (d *doctor) kernels(_ context.Context, r *report) {
	const slow = ": the portable kernels, with which embedding takes many times as long"
	name, hidden := simd.Name(), strings.Join(hiding.FindAllString(d.GoDebug, -1), ",")
	rank := func(name string) int {
		return slices.Index([]string{"go", "avx2", "neon", "avx512-vnni", "neon-dotprod"}, name)
	}
	if d.survey != nil && d.survey.Kernels != name {
		if rank(d.survey.Kernels) < rank(name) {
			r.note("the server uses "+d.survey.Kernels+", though this processor runs "+name, "take the cpu settings out of the server's GODEBUG, and restart it")
			return
		}
		name, hidden = d.survey.Kernels, ""
	}
	switch unset := "take " + hidden + " out of GODEBUG"; {
	case name == "go" && hidden != "":
		r.note("go"+slow, unset)
	case name == "go" && runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64":
		r.note("go"+slow, "use a build for amd64 or arm64, or let the model server embed: --embedder upstream:nomic-embed-text")
	case name == "go":
		r.note("go"+slow, "if this is a virtual machine, give it the host's processor type; else let the model server embed: --embedder upstream:nomic-embed-text")
	case hidden != "" && rank(name) < rank("avx512-vnni"):
		r.note(name+", and GODEBUG hides any faster ones", unset)
	default:
		r.ok(name)
	}
}

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"hamr/internal/settings"
	. "hamr/test/harness"
)

func TestDeploymentsNameRealSettings(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"Dockerfile", "deploy/compose.yaml", "deploy/compose.replicated.yaml", "docs/deploy.md"} {
		variables := regexp.MustCompile(`HAMR_\w+`).FindAllString(string(bytesOf(t, "../../"+file)), -1)
		if len(variables) == 0 {
			t.Errorf("%s names no setting", file)
		}
		for _, variable := range variables {
			if !strings.Contains(settings.Reference(), "`"+variable+"`") {
				t.Errorf("%s names %s, which is no setting", file, variable)
			}
		}
	}
}

func TestHealthCheckOfTheImage(t *testing.T) {
	t.Parallel()
	check := regexp.MustCompile(`HEALTHCHECK .* CMD \["hamr", "(\w+)"\]`).FindStringSubmatch(string(bytesOf(t, "../../Dockerfile")))[1]
	s := NewHome(t).Serve(NewUpstream(t).URL, "--trust", "none")
	home := NewHome(t).With("HAMR_LISTEN=" + strings.Replace(s.URL, "http://127.0.0.1", "0.0.0.0", 1))
	Equal(t, home.Run(check), "ok\n")
	s.Stop()
	Contains(t, home.Fail(check), s.URL+"/hamr/health")
}

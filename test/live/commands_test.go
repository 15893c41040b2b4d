//go:build live

package live

import (
	"os"
	"os/exec"
	"testing"

	. "hamr/test/harness"
)

func TestChatCommandsInTheOllamaCommand(t *testing.T) {
	home := NewHome(t)
	s := home.Serve(need(t, "HAMR_LIVE_OLLAMA"))
	for _, step := range [][2]string{
		{"Hamr: remember " + statement, "Remembered"}, {"hamr: off", "cannot tell"}, {"hamr: forget that", "Nothing is stored"},
		{"hamr: forget Google.", statement}, {"yes", "Forgot 1 fact"},
	} {
		cmd := exec.Command(need(t, "HAMR_LIVE_OLLAMA_BIN"), "run", "--verbose", "--nowordwrap", small, step[0])
		cmd.Env = append(os.Environ(), "OLLAMA_HOST="+s.URL, "HOME="+home.Dir)
		out, err := cmd.CombinedOutput()
		Contains(t, string(out), step[1], "eval rate")
		Must(t, err)
	}
	home.Erased("google")
}

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"

	"hamr/internal/postgres/pgtest"
	"hamr/test/harness"
)

const asLoad = "RUN_AS_LOAD"

func TestMain(m *testing.M) {
	if os.Getenv(asLoad) != "" {
		main()
	}
	os.Exit(m.Run())
}

// It crashes PostgreSQL, so it starts one of its own.
func TestChatsOutliveAReplicaAndTheDatabase(t *testing.T) {
	pgtest.Server(t)
	if _, err := findNginx(); err != nil {
		t.Skip("needs nginx")
	}
	self, err := os.Executable()
	harness.Must(t, err)
	first := 25500 + 5*rand.IntN(100)
	cmd := exec.Command("scripts/postgres", self, "-port", fmt.Sprint(first), "-steps", "faults", "-settle=false",
		"-embedder", "none", "-users", "6", "-distinct", "2", "-messages", "20", "-turns", "100")
	cmd.Dir, cmd.Env = "../..", append(os.Environ(), asLoad+"=1", fmt.Sprint("PORT=", first+4))
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatal(err)
	}
	harness.Contains(t, string(out), "with PostgreSQL back: 0 chats failed", "and 0 as lost")
}

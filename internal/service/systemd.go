package service

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

const unitName = "hamr.service"

// systemd has a user unit. It is enabled by its path, since only the user's manager knows where it looks for units.
type systemd struct{ Service }

func systemctl(args ...string) error {
	return run(append([]string{"systemctl", "--user"}, args...)...)
}

func (systemd) check() error {
	if err := systemctl("show", "--property=Version"); err != nil {
		return fmt.Errorf(`this session has no systemd of the user's (%w)
  after su or sudo   log in as that user, at the console or by ssh
  in WSL             put systemd=true under [boot] in /etc/wsl.conf, and restart WSL
  in a container     run "hamr serve" as its command, with a restart policy
  without systemd    have your init system run "hamr serve"`, err)
	}
	return nil
}

func (m systemd) unit(job Job) string {
	command := []string{job.Program, "service", "run", m.Dir}
	if strings.ContainsAny(strings.Trim(strconv.Quote(job.Program), `"`), `\'$`) { // systemd takes these only in arguments
		command = append([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, command...)
	}
	for i, word := range command {
		command[i] = strings.NewReplacer("%", "%%", "$", "$$").Replace(strconv.Quote(word))
	}
	return fmt.Sprintf(`# Written by "hamr service install", which replaces it.
[Unit]
Description=hamr, long-term memory for language models

[Service]
ExecStart=%s
Restart=on-failure
RestartSec=10
TimeoutStopSec=%d

[Install]
WantedBy=default.target
`, strings.Join(command, " "), job.Server.stopLimit()/time.Second+5)
}

func (m systemd) register(job Job) error {
	if err := os.WriteFile(m.path(unitName), []byte(m.unit(job)), 0o644); err != nil {
		return err
	}
	if err := systemctl("enable", m.path(unitName)); err != nil { // it also reloads
		os.Remove(m.path(unitName)) // the name may be that of the owner's own unit, which unregister must leave
		return err
	}
	_ = systemctl("reset-failed", unitName) // forgets how often it was started
	return systemctl("restart", unitName)
}

func (systemd) registered() bool { return systemctl("is-enabled", unitName) == nil }

func (m systemd) unregister() error {
	if _, err := os.Stat(m.path(unitName)); err != nil {
		return nil
	}
	_ = systemctl("stop", unitName) // it may be waiting to restart
	_ = systemctl("reset-failed", unitName)
	if err := systemctl("disable", unitName); err != nil && (m.check() != nil || m.registered()) {
		return fmt.Errorf("the service is stopped, but will start at the next login: %w", err)
	}
	return remove(m.path(unitName))
}

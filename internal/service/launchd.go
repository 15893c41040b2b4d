package service

import (
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const label = "local.hamr"

// launchd has an agent in the domain of the user's desktop.
type launchd struct{ Service }

func (launchd) domain() string   { return fmt.Sprint("gui/", os.Getuid()) }
func (m launchd) target() string { return m.domain() + "/" + label }

func (launchd) file() string {
	home, _ := os.UserHomeDir() // Mine has found it
	return filepath.Join(home, "Library", "LaunchAgents", label+".plist")
}

func (m launchd) check() error {
	if err := run("launchctl", "print", m.domain()); err != nil {
		return fmt.Errorf("this user is not logged in at the Mac's desktop; do that first (%w)", err)
	}
	return nil
}

// plist asks for the type Interactive since launchd throttles other agents, and chats wait for this one.
func (m launchd) plist(job Job) string {
	escape := func(text string) string {
		var b strings.Builder
		_ = xml.EscapeText(&b, []byte(text))
		return b.String()
	}
	return fmt.Sprintf(xml.Header+`<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array><string>%s</string><string>service</string><string>run</string><string>%s</string></array>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ExitTimeOut</key><integer>%d</integer>
	<key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`, label, escape(job.Program), escape(m.Dir), job.Server.stopLimit()/time.Second+5)
}

func (m launchd) register(job Job) error {
	if err := m.unregister(); err != nil {
		return err
	}
	err := os.MkdirAll(filepath.Dir(m.file()), 0o755)
	if err == nil {
		err = os.WriteFile(m.file(), []byte(m.plist(job)), 0o644)
	}
	if err != nil {
		return err
	}
	_ = run("launchctl", "enable", m.target()) // undoes a "launchctl disable"
	// A label stays taken for some seconds after bootout has returned.
	if !await(context.Background(), 20*time.Second, func() bool {
		err = run("launchctl", "bootstrap", m.domain(), m.file())
		return err == nil
	}) {
		return fmt.Errorf("%w; is hamr allowed under Login Items in the System Settings?", err)
	}
	return nil
}

func (m launchd) registered() bool {
	_, err := os.Stat(m.file())
	return err == nil
}

func (m launchd) unregister() error {
	_ = run("launchctl", "bootout", m.target()) // fails if it is not loaded
	return remove(m.file())
}

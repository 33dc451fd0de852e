// Package autostart has the user's service manager start Houle when they log in: systemd, or launchd on macOS.
package autostart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"html"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/internal/rpc"
)

// Service is the user service of one instance.
type Service struct {
	// File is where the service manager looks for it.
	File    string
	home    local.Home
	launchd bool
}

// For returns an instance's service, whether or not it is installed.
func For(home local.Home) Service {
	user, _ := os.UserHomeDir()
	name := fmt.Sprintf("houle-%08x", crc32.ChecksumIEEE([]byte(home))) // instances run side by side
	if runtime.GOOS == "darwin" {
		return Service{filepath.Join(user, "Library", "LaunchAgents", "dev."+name+".plist"), home, true}
	}
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(user, ".config"))
	return Service{filepath.Join(config, "systemd", "user", name+".service"), home, false}
}

// IsOn says whether the service is installed.
func (s Service) IsOn() bool {
	_, err := os.Stat(s.File)
	return err == nil
}

// On installs the service, for the next login. It starts this program with this shell's PATH and Houle's settings.
func (s Service) On(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if _, err := s.home.Folder(); err != nil {
		return err
	}
	variables := []string{"HOULE_HOME=" + string(s.home)}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if name == "PATH" || (strings.HasPrefix(name, "HOULE_") && name != "HOULE_HOME" && name != "HOULE_TOKEN") {
			variables = append(variables, variable)
		}
	}
	content := s.unit(program, variables)
	if s.launchd {
		content = s.propertyList(program, variables)
	}
	// HOULE_DATABASE_URL may hold a password.
	if err := cmp.Or(os.MkdirAll(filepath.Dir(s.File), 0o755), os.WriteFile(s.File, []byte(content), 0o600)); err != nil {
		return err
	}
	if err := s.systemctl(ctx, "enable"); err != nil {
		return errors.Join(err, os.Remove(s.File))
	}
	return nil
}

// Off removes the service, and leaves a running server as it is.
func (s Service) Off(ctx context.Context) error {
	if !s.IsOn() {
		return nil
	}
	err := s.systemctl(ctx, "disable")
	if removal := os.Remove(s.File); !errors.Is(removal, fs.ErrNotExist) {
		return errors.Join(err, removal)
	}
	return err
}

func (s Service) systemctl(ctx context.Context, verb string) error {
	if s.launchd { // it reads its folder at each login
		return nil
	}
	if output, err := exec.CommandContext(ctx, "systemctl", "--user", verb, filepath.Base(s.File)).CombinedOutput(); err != nil {
		return rpc.Refused("`systemctl --user %s` failed: %s. Without systemd, have your own init system run `houle up --foreground`.",
			verb, cmp.Or(strings.TrimSpace(string(output)), err.Error()))
	}
	return nil
}

func (s Service) unit(program string, variables []string) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "%", "%%").Replace
	var unit strings.Builder
	fmt.Fprintf(&unit, "[Unit]\nDescription=Houle\nStartLimitIntervalSec=60\n\n[Service]\nExecStart=\"%s\" up --foreground\n", quote(program))
	for _, variable := range variables {
		fmt.Fprintf(&unit, "Environment=\"%s\"\n", quote(variable))
	}
	// The server alone gets SIGTERM, and stops its sessions and its Postgres in order.
	fmt.Fprintf(&unit, "StandardOutput=append:%s\nKillMode=mixed\nRestart=on-failure\nRestartSec=5\n\n[Install]\nWantedBy=default.target\n",
		strings.ReplaceAll(s.home.Log(), "%", "%%"))
	return unit.String()
}

func (s Service) propertyList(program string, variables []string) string {
	var environment strings.Builder
	for _, variable := range variables {
		name, value, _ := strings.Cut(html.EscapeString(variable), "=")
		fmt.Fprintf(&environment, "<key>%s</key><string>%s</string>", name, value)
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>Label</key><string>%s</string>
<key>ProgramArguments</key><array><string>%s</string><string>up</string><string>--foreground</string></array>
<key>EnvironmentVariables</key><dict>%s</dict>
<key>StandardErrorPath</key><string>%s</string>
<key>RunAtLoad</key><true/>
<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict></plist>
`, strings.TrimSuffix(filepath.Base(s.File), ".plist"), html.EscapeString(program), &environment, html.EscapeString(s.home.Log()))
}

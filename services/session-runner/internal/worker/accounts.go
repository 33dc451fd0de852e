package worker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
)

// account says who pays: whoever started the work, if they have stored an account, and else the profile's own.
func (j *job) account(cleanUp *closers) (agent.Account, error) {
	if j.Account == nil {
		return adapters.Account(j.Profile, j.ApiKey, j.shell)
	}
	account := adapters.Stored(j.Account)
	if j.Account.Kind != houlev1.AccountKind_ACCOUNT_KIND_LOGIN {
		return account, nil
	}
	// Sessions that were given the same login share its file, as a user's own would, so that only one renews it.
	folder := agent.Home(filepath.Join(j.temp, fmt.Sprintf("login-%.12x", sha256.Sum256([]byte(j.Account.Secret)))))
	name := filepath.Base(adapters.Of(j.Profile.Adapter).Login(j.shell))
	account.Login = folder.Path(name)
	j.storingLogin.Lock()
	defer j.storingLogin.Unlock()
	err := os.MkdirAll(string(folder), 0o700)
	if err == nil && !folder.Has(name) {
		err = folder.Write(name, []byte(j.Account.Secret))
	}
	cleanUp.add(func() { j.returnLogin(account.Login) })
	return account, err
}

// returnLogin gives the control a login that the agent has renewed, since the old one may no longer work.
func (j *job) returnLogin(file string) {
	renewed, err := os.ReadFile(file)
	if err != nil || string(renewed) == j.Account.Secret {
		return
	}
	ctx, cancel := context.WithTimeout(j.lasting, time.Minute)
	defer cancel()
	if err := persist(ctx, func() error {
		_, err := j.control.RefreshLogin(ctx, &houlev1.RefreshLoginRequest{Lease: j.lease, Profile: j.Account.Profile, Before: j.Account.Secret, After: string(renewed)})
		return err
	}); err != nil {
		slog.Warn("cannot store a renewed login", "job", j.JobId, "error", err)
	}
}

// installed returns the agents whose programs this machine has.
func installed() (found []houlev1.Adapter) {
	shell := environ.Own()
	for _, adapter := range adapters.Presets {
		if _, err := adapters.Find(&houlev1.Profile{Adapter: adapter}, shell); err == nil {
			found = append(found, adapter)
		}
	}
	return found
}

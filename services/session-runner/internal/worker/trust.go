package worker

import (
	"os"
	"path/filepath"

	"github.com/houle-dev/houle/internal/certs"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
)

// trust lets a session's `houle` verify the gateway. It gets a copy of the authority, whose folder may be hidden.
func (j *job) trust() environ.Variables {
	authority, err := os.ReadFile(certs.Authority())
	copied := filepath.Join(j.scratch, "houle-ca.pem")
	if err != nil || os.WriteFile(copied, authority, 0o600) != nil {
		return nil
	}
	return environ.Variables{"HOULE_TLS_CA": copied}
}

// Package provision makes the secrets of a split deployment, in a folder for each kind of part, so that each is
// given only its own.
package provision

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
)

// Options say where the parts will be.
type Options struct {
	// Postgres and NATS are each host:port.
	Postgres, NATS string
	// TLSHosts are the names and addresses that the parts' certificate is for. With none, no certificate is made.
	TLSHosts []string
}

// Write makes the files that dir lacks, and returns their paths. It changes none that is there, and can be run again
// after any interruption: all are drawn from one file, which is made first.
func Write(dir string, options Options) (made []string, err error) {
	ensure := func(name, content string) string {
		path := filepath.Join(dir, name)
		if _, missing := os.Stat(path); errors.Is(missing, fs.ErrNotExist) && err == nil {
			made = append(made, path)
			// Postgres and NATS run as users of their own, so their files are guarded by who is given the folder.
			mode := fs.FileMode(0o600)
			if folder := filepath.Dir(name); folder == "postgres" || folder == "nats" || strings.HasSuffix(name, "ca.pem") {
				mode = 0o644
			}
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+".new", []byte(content), mode), os.Rename(path+".new", path))
		}
		stored, readErr := os.ReadFile(path)
		err = errors.Join(err, readErr)
		return string(stored)
	}

	service := strings.TrimSpace(ensure("services/service-token", ids.Secret("service")+"\n"))
	database, bus, workerBus := rpc.DeriveToken(service, "postgres"), rpc.DeriveToken(service, "nats"), rpc.DeriveToken(service, "natsworker")
	address := func(scheme, user, password, host, path string) string {
		return (&url.URL{Scheme: scheme, User: url.UserPassword(user, password), Host: host, Path: path}).String()
	}
	ensure("postgres/password", database)
	ensure("services/houle.env", fmt.Sprintf("HOULE_SERVICE_TOKEN=%s\nHOULE_OWNER_TOKEN=%s\nHOULE_DATABASE_URL=%s\nHOULE_NATS_URL=%s\n",
		service, ids.Secret("owner"), address("postgres", "houle", database, options.Postgres, "/houle"), address("nats", "houle", bus, options.NATS, "")))
	ensure("worker/houle.env", fmt.Sprintf("HOULE_WORKER_TOKEN=%s\nHOULE_NATS_URL=%s\n",
		rpc.WorkerToken(service), address("nats", "worker", workerBus, options.NATS, "")))

	natsConfig := fmt.Sprintf(natsTemplate, bus, workerBus)
	if len(options.TLSHosts) > 0 {
		fresh, issueErr := issue(options.TLSHosts)
		err = errors.Join(err, issueErr)
		// A certificate, its key and its authority, in one file that serves as both HOULE_TLS_CERT and HOULE_TLS_KEY.
		whole := ensure("services/tls.pem", fresh)
		ensure("nats/tls.pem", whole)
		for _, folder := range []string{"services", "worker"} {
			ensure(folder+"/ca.pem", whole[max(0, strings.LastIndex(whole, "-----BEGIN CERTIFICATE")):])
		}
		pem, absErr := filepath.Abs(filepath.Join(dir, "nats", "tls.pem"))
		err = errors.Join(err, absErr)
		natsConfig += fmt.Sprintf("tls { cert_file: %q, key_file: %[1]q }\n", pem)
	}
	ensure("nats/nats.conf", natsConfig)
	slices.Sort(made)
	return made, err
}

// A worker may take job ids, and can neither read nor write events.
const natsTemplate = `jetstream { sync_interval: always }
authorization {
  users: [
    {user: houle, password: %q}
    {user: worker, password: %q, permissions: {
      publish: ["$JS.API.CONSUMER.*.HOULE_JOBS.>", "$JS.API.CONSUMER.MSG.NEXT.HOULE_JOBS.>", "$JS.ACK.HOULE_JOBS.>", "$JS.ACK.*.*.HOULE_JOBS.>"]
      subscribe: ["_WORKER.>", "houle.workers.>"]
      allow_responses: {max: 1, expires: "10m"}
    }}
  ]
}
`

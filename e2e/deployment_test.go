package e2e

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

var separateServices = []string{"planner", "memory", "session-runner", "executor", "scheduler", "gateway"}

// deployment is each service in a process of its own, on a shared Postgres and NATS.
type deployment struct {
	u         *user
	env       []string
	addresses map[string]string
	processes map[string]*exec.Cmd
}

// deploy starts the services with the secrets of `houle provision`, and points the user's commands at them.
func (u *user) deploy(provisionFlags ...string) *deployment {
	u.t.Helper()
	database, err := postgres.Start(u.t.Context(), filepath.Join(u.state, "private", "postgres"))
	testbed.Must(u.t, err)
	u.t.Cleanup(database.Stop)
	d := &deployment{u: u, addresses: map[string]string{"nats": freeAddress(u.t)}, processes: map[string]*exec.Cmd{}}
	u.houle(append([]string{"provision", d.secret(), "--nats", d.addresses["nats"]}, provisionFlags...)...)
	scheme := "http://"
	d.env = append(slices.Clone(u.env), "HOULE_ENV_FILE="+d.secret("services", "houle.env"), "HOULE_DATABASE_URL="+database.URL("postgres"))
	if slices.Contains(provisionFlags, "--tls") {
		authority, pair := "HOULE_TLS_CA="+d.secret("worker", "ca.pem"), d.secret("services", "tls.pem")
		scheme, u.env, d.env = "https://", append(u.env, authority), append(d.env, authority, "HOULE_TLS_CERT="+pair, "HOULE_TLS_KEY="+pair)
	}
	for _, name := range append([]string{"hub"}, separateServices...) {
		d.addresses[name] = freeAddress(u.t)
		d.env = append(d.env, "HOULE_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"_ADDR="+d.addresses[name])
	}
	u.t.Cleanup(d.stop)
	for _, name := range append([]string{"nats"}, separateServices...) {
		d.start(name)
	}
	u.env = append(u.env, "HOULE_URL="+scheme+d.addresses["gateway"], "HOULE_TOKEN="+ask[houlev1.Token](u.with(d.env...), "token").Token)
	testbed.Eventually(u.t, "the project is registered", func() bool { return u.try("project", "add").code == 0 })
	return d
}

func (d *deployment) secret(name ...string) string {
	return filepath.Join(append([]string{d.u.state, "private", "secrets"}, name...)...)
}

func (d *deployment) trust() *tls.Config {
	authority, err := os.ReadFile(d.secret("worker", "ca.pem"))
	testbed.Must(d.u.t, err)
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(authority)
	return config
}

func (d *deployment) start(name string) {
	cmd := exec.Command(binary, "serve", name)
	if cmd.Env = d.env; name == "nats" {
		host, port, _ := net.SplitHostPort(d.addresses["nats"])
		cmd = exec.Command(os.Args[0], "--config", d.secret("nats", "nats.conf"), "--addr", host, "--port", port, "--store_dir", filepath.Join(d.u.state, "private", "nats"))
		cmd.Args[0] = "nats-server"
	}
	d.launch(name, cmd)
}

func (d *deployment) launch(name string, cmd *exec.Cmd) {
	log, err := os.OpenFile(filepath.Join(d.u.state, "private", "server.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	testbed.Must(d.u.t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	testbed.Must(d.u.t, cmd.Start())
	d.processes[name] = cmd
	if name == "nats" {
		testbed.Eventually(d.u.t, "NATS listens", func() bool {
			conn, err := net.Dial("tcp", d.addresses["nats"])
			return err == nil && conn.Close() == nil
		})
	}
}

// crash kills a service and starts it again, as a container's restart policy would.
func (d *deployment) crash(name string) {
	_ = d.processes[name].Process.Kill()
	_ = d.processes[name].Wait()
	d.start(name)
}

func (d *deployment) stop() {
	for _, name := range slices.Backward(append([]string{"nats"}, separateServices...)) {
		if cmd := d.processes[name]; cmd != nil {
			_ = cmd.Process.Signal(syscall.SIGTERM)
			_ = cmd.Wait()
		}
	}
}

// freeAddress returns a loopback address below the ports that the kernel hands out by itself, so that it stays free
// while its service restarts.
func freeAddress(t testing.TB) string {
	for range 1000 {
		address := fmt.Sprint("127.0.0.1:", 10000+(os.Getpid()*97+int(portsTried.Add(1)))%20000)
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
	t.Fatal("no free port")
	return ""
}

var portsTried atomic.Int32

// beNATSIfAsked turns the test binary into NATS's own server when it is called by that name, so that there is a
// process to kill.
func beNATSIfAsked() {
	if filepath.Base(os.Args[0]) != "nats-server" {
		return
	}
	options, err := server.ConfigureOptions(flag.NewFlagSet("", flag.ExitOnError), os.Args[1:], func() {}, func() {}, func() {})
	if err != nil {
		panic(err)
	}
	nats, err := server.NewServer(options)
	if err != nil {
		panic(err)
	}
	nats.ConfigureLogger()
	nats.Start()
	nats.WaitForShutdown()
	os.Exit(0)
}

// postmaster returns the process id of the user's Postgres, or 0 while it restarts.
func (u *user) postmaster() int {
	record, _ := os.ReadFile(filepath.Join(u.state, "private", "postgres", "data", "postmaster.pid"))
	first, _, _ := bytes.Cut(record, []byte("\n"))
	pid, _ := strconv.Atoi(string(first))
	if dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid)); !strings.HasPrefix(dir, u.state) {
		return 0
	}
	return pid
}

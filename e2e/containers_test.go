//go:build full && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/houle-dev/houle/internal/testbed"
)

// composeService is one of docker-compose.yml, as `docker compose config` gives it.
type composeService struct {
	Command     []string
	Environment map[string]string
	User        string
	Restart     string
	Profiles    []string
	Networks    map[string]any
	Healthcheck struct{ Test []string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
	Volumes []struct {
		Source, Target string
		ReadOnly       bool `json:"read_only"`
	}
}

// installed returns a program that scripts/test --all puts in its own folder.
func installed(name string) string {
	return testbed.Tool(name + "/bin/" + name)
}

// engine stands in for Docker's. Each container has its own user, network, processes and files, in namespaces that
// reach nothing else on this machine. It runs this machine's programs, not the images'.
type engine struct {
	u        *user
	dir      string
	services map[string]composeService
	// outer holds the user namespace of them all, and their bridges.
	outer      int
	containers map[string]*container
}

type container struct {
	composeService
	name    string
	number  int
	network int
	process *exec.Cmd
}

func newEngine(u *user, variables ...string) *engine {
	config := exec.Command(installed("docker-compose"), "--file", "../docker-compose.yml", "--profile", "tracing", "config", "--format", "json")
	config.Env, config.Stderr = variables, os.Stderr
	output, err := config.Output()
	testbed.Must(u.t, err)
	var file struct{ Services map[string]composeService }
	testbed.Must(u.t, json.Unmarshal(output, &file))
	e := &engine{u: u, dir: u.state, services: file.Services, containers: map[string]*container{}}
	e.outer = e.hold(exec.Command("unshare", "--user", "--map-root-user", "--net"))
	for _, network := range networks {
		e.ip(e.outer, "link add "+network+" type bridge", "link set "+network+" up")
	}
	return e
}

var networks = []string{"services", "workers"}

// hold keeps the namespaces that a command makes until the test ends, and returns a process in them.
func (e *engine) hold(command *exec.Cmd) int {
	command.Args = append(command.Args, "sh", "-c", "echo; exec cat")
	input, _ := command.StdinPipe()
	output, _ := command.StdoutPipe()
	command.Stderr = os.Stderr
	testbed.Must(e.u.t, command.Start())
	e.u.t.Cleanup(func() { _, _ = input.Close(), command.Wait() })
	_, err := output.Read(make([]byte, 1))
	testbed.Must(e.u.t, err)
	return command.Process.Pid
}

func within(pid int, args ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"--target", strconv.Itoa(pid), "--user", "--net", "--preserve-credentials"}, args...)...)
}

func (e *engine) ip(pid int, lines ...string) {
	command := within(pid, "ip", "-batch", "-")
	command.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	if output, err := command.CombinedOutput(); err != nil {
		e.u.t.Fatalf("ip %q: %v: %s", lines, err, output)
	}
}

func (c *container) address(network string) string {
	return fmt.Sprintf("10.99.%d.%d", slices.Index(networks, network), c.number)
}

// create plugs a container of a service into that service's networks.
func (e *engine) create(name string, service composeService) {
	c := &container{composeService: service, name: name, number: len(e.containers) + 1, network: e.hold(within(e.outer, "unshare", "--net"))}
	e.containers[name] = c
	e.ip(c.network, "link set lo up")
	for network := range c.Networks {
		port := fmt.Sprint(network, c.number)
		e.ip(e.outer, fmt.Sprint("link add ", port, " type veth peer name ", network, " netns ", c.network), "link set "+port+" master "+network+" up")
		e.ip(c.network, "address add "+c.address(network)+"/24 dev "+network, "link set "+network+" up")
	}
}

// plug takes a container's cable to the workers' network out or in. Its packets are then lost without a word.
func (e *engine) plug(name, state string) {
	e.ip(e.outer, fmt.Sprint("link set workers", e.containers[name].number, " ", state))
}

// command runs a program in a container, with its environment and its volumes.
func (e *engine) command(name string, args ...string) *exec.Cmd {
	c := e.containers[name]
	own := func(file string) string { return filepath.Join(e.dir, "containers", name, file) }
	uid := strings.Replace(c.User, "postgres", "999", 1)
	hosts := "127.0.0.1 localhost\n"
	for _, other := range e.containers {
		for network := range other.Networks {
			if _, shared := c.Networks[network]; shared {
				hosts += other.address(network) + " " + other.name + "\n"
			}
		}
	}
	testbed.Must(e.u.t, os.MkdirAll(own("home"), 0o755))
	jail := []string{"bwrap", "--unshare-user", "--uid", uid, "--gid", uid, "--cap-drop", "ALL", "--unshare-pid", "--unshare-uts", "--hostname", name, "--die-with-parent",
		"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp", "--tmpfs", "/var/run/postgresql", "--bind", own("home"), "/home/houle", "--chdir", "/home/houle",
		"--ro-bind", binary, "/opt/bin/houle", "--ro-bind", os.Args[0], "/opt/bin/nats-server"}
	for file, content := range map[string]string{"hosts": hosts, "passwd": "houle:x:" + uid + ":" + uid + "::/home/houle:/bin/sh\n"} {
		if _, absent := os.Stat(own(file)); absent != nil {
			testbed.Must(e.u.t, os.WriteFile(own(file), []byte(content), 0o644))
		}
		jail = append(jail, "--ro-bind", own(file), "/etc/"+file)
	}
	// The user's home has only the test's scripts and signals.
	for _, shared := range []string{"/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", filepath.Dir(postgresPrograms), e.u.home} {
		jail = append(jail, "--ro-bind-try", shared, shared)
	}
	for _, volume := range c.Volumes {
		source, bind := filepath.Join(e.dir, "volumes", volume.Source), "--bind"
		if volume.Source == "" {
			source = own("anonymous")
		} else if filepath.IsAbs(volume.Source) {
			source = volume.Source
		}
		if volume.ReadOnly {
			bind = "--ro-bind"
		}
		testbed.Must(e.u.t, os.MkdirAll(source, 0o700))
		jail = append(jail, bind, source, volume.Target)
	}
	jail = append(jail, "--clearenv", "--setenv", "PATH", "/opt/bin:"+postgresPrograms+":/usr/bin:/bin", "--setenv", "HOME", "/home/houle", "--setenv", "LANG", "C.UTF-8")
	for _, variable := range slices.Sorted(maps.Keys(c.Environment)) {
		jail = append(jail, "--setenv", variable, c.Environment[variable])
	}
	return within(c.network, append(jail, args...)...)
}

// exec runs a program that must succeed in a container, and returns its output.
func (e *engine) exec(name string, args ...string) string {
	e.u.t.Helper()
	output, err := e.command(name, args...).CombinedOutput()
	if err != nil {
		e.u.t.Fatalf("%v in %s: %v: %s", args, name, err, output)
	}
	return strings.TrimSpace(string(output))
}

// postgresEntrypoint does what that of Postgres's image does with its variables.
const postgresEntrypoint = `export PGDATA=/var/lib/postgresql/data
initdb --no-sync --username "$POSTGRES_USER" --pwfile "$POSTGRES_PASSWORD_FILE" >/dev/null 2>&1 &&
echo "CREATE DATABASE $POSTGRES_DB" | postgres --single postgres >/dev/null &&
printf 'host all all 127.0.0.1/32 trust\nhost all all all scram-sha-256\n' > $PGDATA/pg_hba.conf &&
echo "listen_addresses = '*'" >> $PGDATA/postgresql.conf && exec "$@"`

// start runs a container's command behind its image's entry point.
func (e *engine) start(name string) {
	c := e.containers[name]
	entrypoint := map[string][]string{"postgres": {"sh", "-c", postgresEntrypoint, "sh"}, "nats-server": {}, "git": {}}[c.Command[0]]
	if entrypoint == nil {
		entrypoint = []string{"houle"}
	}
	c.process = e.command(name, append(entrypoint, c.Command...)...)
	log, err := os.OpenFile(filepath.Join(e.u.state, "private", "server.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	testbed.Must(e.u.t, err)
	defer log.Close()
	c.process.Stdout, c.process.Stderr = log, log
	testbed.Must(e.u.t, c.process.Start())
	e.u.t.Cleanup(func() { e.kill(name) })
}

func (e *engine) kill(name string) {
	process := e.containers[name].process
	_, _ = process.Process.Signal(syscall.SIGKILL), process.Wait()
}

// awaitHealth waits until a container passes its own health check.
func (e *engine) awaitHealth(name string) {
	check := e.containers[name].Healthcheck.Test[1:]
	if check[0] == "nc" { // which is in NATS's image
		check = []string{"bash", "-c", ": </dev/tcp/" + check[2] + "/" + check[3]}
	}
	testbed.Eventually(e.u.t, name+" is healthy", func() bool { return e.command(name, check...).Run() == nil })
}

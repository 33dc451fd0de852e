// Package supervisor starts every process of a job, confined, and sees that none outlives it.
//
// A supervisor is a copy of this program that runs one command at a time for a worker. It adopts whatever the
// command orphans, and ends it all when the command exits, when the worker says so, or when the worker dies.
package supervisor

import (
	"errors"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
)

// Word is the first argument that makes this program a supervisor.
const Word = "__supervise"

// stopGrace is how long a command has between TERM and KILL.
const stopGrace = 2 * time.Second

// Main is a supervisor's whole life. Its standard input is a socket to the worker.
func Main() error {
	if len(os.Args) != 3 {
		return errors.New("a supervisor is started by a worker, not by hand")
	}
	mark, err := strconv.ParseUint(os.Args[2], 10, 64)
	if err != nil {
		return err
	}
	if err := adoptOrphans(mark); err != nil {
		return err
	}
	conn, err := connection(os.Stdin)
	if err != nil {
		return err
	}
	// Only the worker's leaving ends a supervisor. Ignoring these instead would make the commands ignore them too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	requests := make(chan request)
	go func() {
		defer close(requests)
		for {
			var next request
			var err error
			if next.files, err = receive(conn, &next); err != nil {
				return
			}
			requests <- next
		}
	}()
	for next := range requests {
		if len(next.Args) > 0 { // else a stop that crossed its command's end
			_ = send(conn, supervise(next, mark, requests)) // if the worker has gone, requests closes
		}
	}
	return nil
}

func supervise(command request, mark uint64, stops <-chan request) reply {
	pid, err := launch(command)
	if err != nil {
		return reply{Failure: err.Error()}
	}
	exited := make(chan syscall.WaitStatus, 1)
	go func() {
		for { // reaps adopted orphans on the way
			var status syscall.WaitStatus
			if reaped, err := syscall.Wait4(-1, &status, 0, nil); reaped == pid || err == syscall.ECHILD {
				exited <- status
				return
			}
		}
	}()
	var overdue <-chan time.Time
	for {
		select {
		case status := <-exited:
			endDescendants(pid, mark)
			return reply{Status: uint32(status)}
		case <-stops:
			stops, overdue = nil, time.After(stopGrace)
			_ = syscall.Kill(-pid, syscall.SIGTERM)
		case <-overdue:
			_ = syscall.Kill(-pid, syscall.SIGKILL)
		}
	}
}

func launch(command request) (pid int, err error) {
	attributes := &syscall.ProcAttr{Dir: command.Dir, Env: command.Env, Sys: &syscall.SysProcAttr{Setsid: true, Setctty: command.Terminal}}
	var ruleset *os.File
	for i, file := range command.files {
		defer file.Close()
		if i < 3 {
			attributes.Files = append(attributes.Files, file.Fd())
		} else {
			ruleset = file
		}
	}
	err = sandbox.Enter(ruleset, func() (err error) {
		pid, err = syscall.ForkExec(command.Args[0], command.Args, attributes)
		return err
	})
	return pid, err
}

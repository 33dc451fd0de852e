// Package localmodel runs llama-server for as long as sessions use it. A machine has room for one model at a time.
package localmodel

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
	"github.com/houle-dev/houle/services/session-runner/internal/transcript"
)

const (
	program = "llama-server"
	// loadTimeout allows for a large model on a slow disk.
	loadTimeout = 10 * time.Minute
)

// Run runs a process, confined and supervised.
type Run func(context.Context, supervisor.Command) (supervisor.Exit, error)

// Host holds a worker's model server.
type Host struct {
	mu      sync.Mutex
	current *server
}

type server struct {
	project, file string
	users         int
	// URL is its OpenAI-compatible API, which takes only Key.
	URL, Key string
	stop     context.CancelFunc
	// gone closes once it has, and failure then says why.
	gone    chan struct{}
	failure error
}

// Check says why a model file, if there is one, could not be served.
func Check(file string, shell environ.Variables) error {
	if file == "" {
		return nil
	} else if shell.Find(program) == "" {
		return rpc.Invalid("A model file needs %s, which is not on PATH. Install llama.cpp.", program)
	} else if _, err := os.Stat(file); err != nil {
		return rpc.Invalid("There is no model file %s. Name another with `houle profile set NAME --model-file PATH`.", file)
	}
	return nil
}

// Use returns the API and the key of a healthy server, started if need be, until release is called.
func (h *Host) Use(ctx context.Context, project, file string, env environ.Variables, run Run) (url, key string, release func(), err error) {
	s, err := h.join(project, file, env, run)
	if err != nil {
		return "", "", nil, err
	}
	release = func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if s.users--; s.users == 0 {
			s.stop()
			<-s.gone // its memory is free before another starts
		}
	}
	if err := s.awaitHealth(ctx); err != nil {
		release()
		return "", "", nil, err
	}
	return s.URL + "/v1", s.Key, release, nil
}

func (h *Host) join(project, file string, env environ.Variables, run Run) (*server, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.current; s != nil && !s.hasGone() {
		if s.project != project || s.file != file { // as when a provider is busy, a run waits and spends no retry
			return nil, agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_OVERLOADED,
				"model_server_in_use: the local model server has %s loaded for project %s, until its sessions end.", filepath.Base(s.file), s.project)
		}
		s.users++
		return s, nil
	}
	if err := Check(file, env); err != nil {
		return nil, err
	}
	spare, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	_ = spare.Close()
	ctx, stop := context.WithCancel(context.Background())
	s := &server{project: project, file: file, users: 1, URL: "http://" + spare.Addr().String(), Key: ids.Secret("model"), stop: stop, gone: make(chan struct{})}
	go func() {
		defer close(s.gone)
		var log transcript.Tail
		exit, err := run(ctx, supervisor.Command{
			Args: []string{env.Find(program), "--model", file, "--jinja", "--host", "127.0.0.1", "--port", fmt.Sprint(spare.Addr().(*net.TCPAddr).Port)},
			Env:  env.With(environ.Variables{"LLAMA_API_KEY": s.Key}).List(), Stdout: &log, Stderr: &log,
		})
		s.failure = cmp.Or(err, fmt.Errorf("%s %s:\n%s", program, exit, text.Tail(strings.TrimSpace(log.String()), 2000)))
	}()
	h.current = s
	return s, nil
}

func (s *server) hasGone() bool {
	select {
	case <-s.gone:
		return true
	default:
		return false
	}
}

func (s *server) awaitHealth(ctx context.Context) error {
	ctx, cancel := awake.WithTimeout(ctx, loadTimeout, fmt.Errorf("%s had not loaded %s after %s.", program, s.file, awake.Words(loadTimeout)))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+"/health", nil)
	for err == nil {
		if response, err := http.DefaultClient.Do(request); err == nil {
			if _ = response.Body.Close(); response.StatusCode == http.StatusOK {
				return nil
			}
		}
		if s.hasGone() {
			err = s.failure
		} else if !awake.Sleep(ctx, 100*time.Millisecond) {
			err = context.Cause(ctx)
		}
	}
	return err
}

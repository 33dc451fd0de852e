package hub

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/rpc"
)

// Serve lets workers and memory fetch from the hubs over git's HTTP protocol, each with that hub's own token, until
// ctx ends. Nothing can be pushed.
func (h Hubs) Serve(ctx context.Context, listener net.Listener) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{hub}/info/refs", h.upload("advertisement", "--advertise-refs"))
	routes.HandleFunc("POST /{hub}/git-upload-pack", h.upload("result"))
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (h Hubs) upload(answer string, options ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		hub := h.Of(strings.TrimSuffix(r.PathValue("hub"), ".git"))
		// Only the second version of the protocol can ask for a commit by its hash over HTTP.
		if !rpc.SameToken(rpc.Bearer(r.Header.Get("Authorization")), hub.Token) || !strings.Contains(r.Header.Get("Git-Protocol"), "version=2") {
			http.Error(w, "This needs the hub's own token, and git 2.26 or later.", http.StatusForbidden)
			return
		}
		request, err := r.Body, error(nil)
		if r.Header.Get("Content-Encoding") == "gzip" {
			request, err = gzip.NewReader(request)
		}
		var asked []byte
		if err == nil {
			asked, err = io.ReadAll(io.LimitReader(request, 16<<20))
		}
		if err != nil || !hub.exists() {
			http.Error(w, "The request cannot be read, or the hub is not there.", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/x-git-upload-pack-"+answer)
		hub.Env = []string{"GIT_PROTOCOL=version=2"}
		args := append(append([]string{"upload-pack", "--stateless-rpc"}, options...), ".")
		_ = hub.Stream(r.Context(), strings.NewReader(string(asked)), flushing{w}, args...) // git tells its client what went wrong
	}
}

// flushing passes on at once the signs of life that git gives while it prepares a large pack.
type flushing struct{ http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	n, err := f.ResponseWriter.Write(data)
	return n, errors.Join(err, http.NewResponseController(f.ResponseWriter).Flush())
}

package login

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/houle-dev/houle/internal/ids"
)

// answerLife is longer than any session takes to notice a token that another has refreshed.
const answerLife = time.Minute

// answer is the provider's to one refresh.
type answer struct {
	// done closes once the rest is set.
	done   chan struct{}
	status int
	body   []byte
}

// Relay returns an address that stands for a provider's token endpoint, until stop is called. A provider takes each
// refresh token once, and may revoke a login whose token comes twice. So for an agent that has no lock of its own,
// the relay sends each request on once, and gives every session that makes it the same answer.
func (k *Keeper) Relay(endpoint string) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	path, routes := "/"+ids.Secret("relay"), http.NewServeMux()
	routes.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(io.LimitReader(r.Body, 1<<20)) // the provider refuses one that was cut short
		key, fresh := sha256.Sum256(append([]byte(endpoint), body...)), &answer{done: make(chan struct{})}
		stored, asked := k.answers.LoadOrStore(key, fresh)
		if !asked {
			fresh.status, fresh.body = refresh(endpoint, r.Header, body)
			close(fresh.done)
			time.AfterFunc(map[bool]time.Duration{true: answerLife}[fresh.status == http.StatusOK], func() { k.answers.Delete(key) })
		}
		shared := stored.(*answer)
		<-shared.done
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(shared.status)
		_, _ = w.Write(shared.body)
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it returns when it is closed
	return "http://" + listener.Addr().String() + path, func() { _ = server.Close() }, nil
}

// refresh goes on if its session leaves: the old token is spent by then, and others may be waiting for the new.
func refresh(endpoint string, header http.Header, body []byte) (status int, reply []byte) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body))
	if err != nil {
		return http.StatusBadGateway, []byte(err.Error())
	}
	request.Header = header.Clone()
	request.Header.Del("Accept-Encoding")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return http.StatusBadGateway, []byte(err.Error())
	}
	defer response.Body.Close()
	reply, _ = io.ReadAll(io.LimitReader(response.Body, 1<<20)) // the agent refuses one that was cut short
	return response.StatusCode, reply
}

package mcp

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// sessionless is the first version of the protocol that can ask a person something without keeping a session.
const sessionless = "2026-07-28"

// Handler serves MCP over streamable HTTP, to requests whose context has their caller.
func Handler(api grpc.ClientConnInterface) http.Handler {
	server := func(r *http.Request) *sdk.Server {
		caller, named := rpc.Caller(r.Context()), r.URL.Query().Get("project")
		scheme := "http"
		if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
			scheme = "https"
		}
		return Session{API: api, Caller: caller, URL: scheme + "://" + r.Host, Project: func(ctx context.Context) (string, error) {
			if project := cmp.Or(caller.ProjectId, named); project != "" {
				return project, nil
			}
			return onlyProject(ctx, api)
		}}.server()
	}
	// The gateway has already checked Host and Origin, and knows its public name.
	stateless := sdk.NewStreamableHTTPHandler(server, &sdk.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true, PropagateRequestCancellation: true})
	// A session acts as whoever began it, so each caller has their own, and begins anew when their roles change.
	var stateful sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Houle's own sessions ask nobody, so they keep no state here and can never take up a person's.
		if rpc.Caller(r.Context()).Agent || r.Header.Get("Mcp-Protocol-Version") >= sessionless {
			stateless.ServeHTTP(w, r)
			return
		}
		caller, _ := proto.MarshalOptions{Deterministic: true}.Marshal(rpc.Caller(r.Context()))
		own, _ := stateful.LoadOrStore(string(caller), sdk.NewStreamableHTTPHandler(server, &sdk.StreamableHTTPOptions{SessionTimeout: 24 * time.Hour, DisableLocalhostProtection: true}))
		own.(http.Handler).ServeHTTP(w, r)
	})
}

func onlyProject(ctx context.Context, api grpc.ClientConnInterface) (string, error) {
	list, err := houlev1.NewPlannerServiceClient(api).ListProjects(ctx, &houlev1.ListProjectsRequest{PageSize: 2})
	if err != nil {
		return "", err
	}
	if len(list.Projects) != 1 {
		return "", rpc.Invalid("Say which project this is for: connect to /mcp?project=ID, with an id from `houle project list`.")
	}
	return list.Projects[0].Id, nil
}

package mcp

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/houle-dev/houle/gateway/internal/access"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

type toolKey struct{}

// Governing returns the tools whose permissions decide on an RPC, or nil if none do. A session has its token, so
// the CLI and REST must be held to the same rules: for them it is every tool that makes the call or, if none does
// and the call changes something, every tool that changes anything in the same service.
func Governing(ctx context.Context, method protoreflect.MethodDescriptor) *houlev1.PermitToolRequest {
	service, called := strings.TrimSuffix(string(method.Parent().Name()), "Service")+"/", ctx.Value(toolKey{})
	exact := func(a action) bool { return a.method == service+string(method.Name()) }
	alike := func(a action) bool {
		return access.Changes(method) && strings.HasPrefix(a.method, service) && !a.reads()
	}
	request := &houlev1.PermitToolRequest{}
	for _, makes := range []func(action) bool{exact, alike} {
		for _, tool := range tools {
			if (called == nil || called == tool.name) && slices.ContainsFunc(tool.actions, makes) {
				request.Tools, request.Reads = append(request.Tools, tool.name), !access.Changes(method) && !tool.reads()
			}
		}
		if len(request.Tools) > 0 {
			return request
		}
	}
	return nil
}

func (a action) reads() bool {
	return access.Declared(a.descriptor()).GetRole() == houlev1.Role_ROLE_VIEWER
}

func (t tool) reads() bool {
	return !slices.ContainsFunc(t.actions, func(a action) bool { return !a.reads() })
}

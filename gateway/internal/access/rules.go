package access

import (
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Method finds an RPC by the name that gRPC gives it: "/houle.v1.PlannerService/GetPlan".
func Method(name string) (protoreflect.MethodDescriptor, error) {
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.ReplaceAll(strings.TrimPrefix(name, "/"), "/", ".")))
	if method, ok := found.(protoreflect.MethodDescriptor); ok {
		return method, nil
	}
	return nil, status.Errorf(codes.Unimplemented, "This server has no method %q.", name)
}

// Declared returns who may call a method, as its .proto says.
func Declared(method protoreflect.MethodDescriptor) *houlev1.Access {
	declared, _ := proto.GetExtension(method.Options(), houlev1.E_Access).(*houlev1.Access)
	return declared
}

// CheckRole applies what the method's .proto declares.
func CheckRole(caller *houlev1.Caller, method protoreflect.MethodDescriptor) error {
	declared := Declared(method)
	switch role := declared.GetRole(); {
	case role == houlev1.Role_ROLE_UNSPECIFIED || role == houlev1.Role_ROLE_SERVICE:
		return rpc.Forbidden("%s is only for Houle's own services.", method.Name())
	case caller.Agent && !declared.Agents:
		return rpc.Forbidden("An agent may not call %s: ask a person.", method.Name())
	case caller.PlanId != "" && caller.RunId == "" && role != houlev1.Role_ROLE_VIEWER && !concernsPlans(method):
		return rpc.Forbidden("This session can read the project and change only its own plan, so it may not call %s.", method.Name())
	case caller.Role < role:
		return rpc.Forbidden("%s needs the %s role.", method.Name(), houlev1.Word(role))
	}
	return nil
}

// concernsPlans names the services that keep a planning session to its own plan themselves.
func concernsPlans(method protoreflect.MethodDescriptor) bool {
	return method.Parent().Name() == "PlannerService" || method.Parent().Name() == "ErrandService"
}

// CheckProject keeps a session's token within its project.
func CheckProject(caller *houlev1.Caller, request any) error {
	scoped, ok := request.(interface{ GetProjectId() string })
	if ok && caller.ProjectId != "" && scoped.GetProjectId() != caller.ProjectId {
		return rpc.Forbidden("This token belongs to another project.")
	}
	return nil
}

package access

import (
	"cmp"
	"strings"

	"google.golang.org/genproto/googleapis/api/annotations"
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

// Methods returns every RPC of every service.
func Methods() (all []protoreflect.MethodDescriptor) {
	protoregistry.GlobalFiles.RangeFilesByPackage("houle.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			for j, methods := 0, file.Services().Get(i).Methods(); j < methods.Len(); j++ {
				all = append(all, methods.Get(j))
			}
		}
		return true
	})
	return all
}

// Declared returns who may call a method, as its .proto says.
func Declared(method protoreflect.MethodDescriptor) *houlev1.Access {
	declared, _ := proto.GetExtension(method.Options(), houlev1.E_Access).(*houlev1.Access)
	return declared
}

// Route returns a method's REST route, or nil.
func Route(method protoreflect.MethodDescriptor) *annotations.HttpRule {
	route, _ := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule)
	return route
}

// IsPublic says whether anyone but Houle's own services may call a method.
func IsPublic(method protoreflect.MethodDescriptor) bool {
	role := Declared(method).GetRole()
	return role != houlev1.Role_ROLE_UNSPECIFIED && role != houlev1.Role_ROLE_SERVICE
}

// Who says in words who may call a public method.
func Who(method protoreflect.MethodDescriptor) string {
	declared := Declared(method)
	person := "a project's " + houlev1.Word(declared.Role)
	if hasProject := method.Input().Fields().ByName("project_id") != nil; !hasProject && declared.AnyUser {
		person = "any user"
	} else if !hasProject {
		person = "a server admin"
	}
	if declared.Agents {
		return person + ", or an agent"
	}
	return person
}

// Changes says whether a method may change or start something.
func Changes(method protoreflect.MethodDescriptor) bool {
	return Declared(method).GetRole() >= houlev1.Role_ROLE_MEMBER && Route(method).GetGet() == ""
}

// CheckMethod refuses what a caller may never call, whatever the request.
func CheckMethod(caller *houlev1.Caller, method protoreflect.MethodDescriptor) error {
	switch declared := Declared(method); {
	case !IsPublic(method):
		return rpc.Forbidden("%s is only for Houle's own services.", method.Name())
	case caller.Agent && !declared.Agents:
		return rpc.Forbidden("An agent may not call %s: ask a person.", method.Name())
	case caller.PlanId != "" && caller.RunId == "" && declared.Role != houlev1.Role_ROLE_VIEWER && !concernsPlans(method):
		return rpc.Forbidden("This session can read the project and change only its own plan, so it may not call %s.", method.Name())
	}
	return nil
}

// concernsPlans names the services that keep a planning session to its own plan themselves.
func concernsPlans(method protoreflect.MethodDescriptor) bool {
	return method.Parent().Name() == "PlannerService" || method.Parent().Name() == "ErrandService"
}

// ProjectOf returns the project that a request names, or "".
func ProjectOf(request any) string {
	if scoped, ok := request.(interface{ GetProjectId() string }); ok {
		return scoped.GetProjectId()
	}
	return ""
}

// Check applies all that a method's .proto declares to one request.
func Check(caller *houlev1.Caller, method protoreflect.MethodDescriptor, request proto.Message) error {
	if err := CheckMethod(caller, method); err != nil {
		return err
	}
	declared, project := Declared(method), ProjectOf(request)
	switch role := caller.RoleIn(project); {
	case project == "" && declared.AnyUser && (caller.ProjectId == "" || method.Input().Fields().Len() == 0):
	case caller.ProjectId != "" && project != caller.ProjectId:
		return rpc.Forbidden("This token belongs to another project.")
	case project == "" && role < houlev1.Role_ROLE_ADMIN && method.Input().Fields().ByName("project_id") == nil:
		return rpc.Forbidden("Only a server admin may call %s.", method.Name())
	case project == "" && role < houlev1.Role_ROLE_ADMIN:
		return rpc.Forbidden("Only a server admin may call %s for no project in particular.", method.Name())
	case role == houlev1.Role_ROLE_UNSPECIFIED: // the same whether or not the project exists
		return rpc.Forbidden("You are not a member of that project. One of its admins can add you: houle member add %s", caller.Name)
	case role < declared.Role:
		return rpc.Forbidden("%s needs the %s role in this project, and yours is %s.", method.Name(), houlev1.Word(declared.Role), houlev1.Word(role))
	}
	if caller.IsServerAdmin() {
		return nil
	}
	if field := reachesServer(request.ProtoReflect()); field != "" {
		return rpc.Forbidden("Only a server admin may set %s.", field)
	}
	return nil
}

// reachesServer returns the name of a field that is set, and marked server_admin.
func reachesServer(message protoreflect.Message) (found string) {
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch marked, _ := proto.GetExtension(field.Options(), houlev1.E_ServerAdmin).(bool); {
		case marked:
			found = field.JSONName()
		case field.IsMap() && field.MapValue().Message() != nil:
			value.Map().Range(func(_ protoreflect.MapKey, item protoreflect.Value) bool {
				found = cmp.Or(found, reachesServer(item.Message()))
				return true
			})
		case field.IsMap() || field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				found = cmp.Or(found, reachesServer(value.List().Get(i).Message()))
			}
		default:
			found = reachesServer(value.Message())
		}
		return found == ""
	})
	return found
}

// DropShell removes the variables that a member's shell sent. They describe another machine, and on this one their
// PATH or HOME would choose which programs run and what those may read.
func DropShell(caller *houlev1.Caller, request proto.Message) {
	if caller.UserId == "" || caller.Role >= houlev1.Role_ROLE_ADMIN {
		return
	}
	message := request.ProtoReflect()
	for _, name := range []protoreflect.Name{"environment", "environment_id"} {
		if field := message.Descriptor().Fields().ByName(name); field != nil {
			message.Clear(field)
		}
	}
}

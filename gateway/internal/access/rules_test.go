package access

import (
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestEveryRPCSaysWhoMayCallItAndAgentsStayInTheirProject(t *testing.T) {
	admin, agent := &houlev1.Caller{Role: houlev1.Role_ROLE_ADMIN}, &houlev1.Caller{Role: houlev1.Role_ROLE_ADMIN, Agent: true}
	seen := 0
	protoregistry.GlobalFiles.RangeFilesByPackage("houle.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			for j, methods := 0, file.Services().Get(i).Methods(); j < methods.Len(); j++ {
				method := methods.Get(j)
				declared := proto.GetExtension(method.Options(), houlev1.E_Access).(*houlev1.Access)
				switch seen++; {
				case declared.GetRole() == houlev1.Role_ROLE_UNSPECIFIED:
					t.Errorf("%s declares no role", method.FullName())
				case (CheckRole(admin, method) == nil) != (declared.Role != houlev1.Role_ROLE_SERVICE), (CheckRole(agent, method) == nil) != declared.Agents:
					t.Errorf("%s is not guarded as it declares", method.FullName())
				case declared.Agents && method.Input().Fields().Len() > 0 && method.Input().Fields().ByName("project_id") == nil:
					t.Errorf("%s is open to agents, but names no project to keep them in", method.FullName())
				}
			}
		}
		return true
	})
	if seen == 0 {
		t.Fatal("no RPC was found")
	}
}

package access

import (
	"testing"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestEveryRPCSaysWhoMayCallItAndAgentsStayInTheirProject(t *testing.T) {
	for _, method := range Methods() {
		switch declared, fields := Declared(method), method.Input().Fields(); {
		case declared.GetRole() == houlev1.Role_ROLE_UNSPECIFIED:
			t.Errorf("%s declares no role", method.FullName())
		case IsPublic(method) && Route(method) == nil:
			t.Errorf("%s is public, but has no REST route", method.FullName())
		case declared.Agents && fields.Len() > 0 && fields.ByName("project_id") == nil:
			t.Errorf("%s is open to agents, but names no project to keep them in", method.FullName())
		case IsPublic(method) && !declared.AnyUser && declared.Role != houlev1.Role_ROLE_ADMIN && fields.ByName("project_id") == nil:
			t.Errorf("%s names no project, so only server admins can call it: declare ROLE_ADMIN, or any_user", method.FullName())
		}
	}
	if len(Methods()) == 0 {
		t.Fatal("no RPC was found")
	}
}

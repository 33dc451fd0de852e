package mcp

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/houle-dev/houle/internal/rpc"
)

// Whatever a model sends, the request stays in the session's project, or is refused as the model's own mistake.
func FuzzArguments(f *testing.F) {
	wanted := map[[2]string]string{
		{"scheduled_task_create", `{"timing": {"every": "1h30m", "daily": "", "weekly": null}, "action": {"planId": 1, "prompt": ""}}`}: `"timing":{"every":"5400s"},"action":{"planId":"1"}`,
		{"scheduled_task_update", `{"name": "new", "timing": {"every": ""}, "action": {}}`}:                                             `"name":"new"}`,
		{"plan", `{"action": "create", "tasks": "[{\"key\": 1, \"needs\": \"b\"}, null]"}`}:                                             `"tasks":[{"key":"1","needs":["b"]}]`,
		{"plan", `{"action": "create", "tasks": {"kee": "a"}}`}:                                                                         `unknownfield"kee"`,
		{"background_task", `{"action": "show", "wait": "true"}`}:                                                                       `"wait":true`,
		{"recall", `{"text": "[1]", "files": "[id].tsx"}`}:                                                                              `"text":"[1]","files":["[id].tsx"]`,
		{"recall", `{"projectId": "theirs"}`}:                                                                                           "notanargument",
	}
	for call := range wanted {
		f.Add(call[0], call[1])
	}
	f.Fuzz(func(t *testing.T, name, arguments string) {
		named := tools[max(0, slices.IndexFunc(tools, func(t tool) bool { return t.name == name }))]
		action, given, err := named.choose(json.RawMessage(arguments))
		got := ""
		if err == nil {
			request, refusal := action.request(given, object{"projectId": "mine"})
			if err = refusal; err == nil {
				got = protojson.Format(request)
				if scoped, ok := request.(interface{ GetProjectId() string }); ok && scoped.GetProjectId() != "mine" {
					t.Errorf("the request left its project: %s", got)
				}
			}
		}
		if err != nil && status.Code(err) != codes.InvalidArgument {
			t.Errorf("it failed with %v", err)
		}
		if got = strings.Join(strings.Fields(got+rpc.Message(err)), ""); !strings.Contains(got, wanted[[2]string{name, arguments}]) {
			t.Errorf("%s became %s", arguments, got)
		}
	})
}

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/coder/websocket"
	"google.golang.org/genproto/googleapis/api/annotations"
	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// enrol adds a user, with a role in the current project unless that is "", and returns a token of theirs.
func (u *user) enrol(name, role string) string {
	u.t.Helper()
	u.houle("user", "add", name)
	if role != "" {
		u.houle("member", "add", name, "--role", role)
	}
	return ask[houlev1.ApiToken](u, "token", "create", "test", "--user", name).Token
}

// with returns the same user with more variables.
func (u user) with(variables ...string) *user {
	u.env = slices.Concat(u.env, variables)
	return &u
}

// in returns the same user in another repository.
func (u user) in(repo testbed.Repo) *user {
	u.repo = repo
	return &u
}

// sessionToken starts a plan whose one task waits for signal("go"), and returns the token of its agent.
func (u *user) sessionToken(plan string) (token string, run *houlev1.Run) {
	u.t.Helper()
	run = u.start(plan, `echo "$HOULE_TOKEN" > token; echo waiting; await go; rm token; `+writeOwnFile)
	testbed.Eventually(u.t, "the agent shows its token", func() bool {
		for _, pid := range u.jobProcesses() {
			content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cwd/token", pid))
			token = max(token, strings.TrimSpace(string(content)))
		}
		return token != ""
	})
	return token, run
}

func everyRPC() (all []protoreflect.MethodDescriptor) {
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

func routeOf(method protoreflect.MethodDescriptor) (verb, path string) {
	rule, _ := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule)
	for verb, path := range map[string]string{"GET": rule.GetGet(), "POST": rule.GetPost(), "PUT": rule.GetPut(), "PATCH": rule.GetPatch(), "DELETE": rule.GetDelete()} {
		if path != "" {
			return verb, path
		}
	}
	return "", ""
}

// anyCaller can make any call over each of the gateway's protocols. A request has those of fields that it knows.
// Each way returns the reply, or a stream's first, in JSON.
type anyCaller struct {
	url, token string
	conn       *grpc.ClientConn
}

func (u *user) caller(url, token string) anyCaller {
	conn, err := rpc.Dial(strings.TrimPrefix(url, "http://"), token)
	testbed.Must(u.t, err)
	u.t.Cleanup(func() { _ = conn.Close() })
	return anyCaller{url, token, conn}
}

func requestFor(method protoreflect.MethodDescriptor, fields map[string]string) proto.Message {
	request := dynamicpb.NewMessage(method.Input())
	for name, value := range fields {
		if field := method.Input().Fields().ByName(protoreflect.Name(name)); field != nil && field.Kind() == protoreflect.StringKind && !field.IsList() {
			request.Set(field, protoreflect.ValueOfString(value))
		}
	}
	return request
}

func (c anyCaller) overGRPC(ctx context.Context, method protoreflect.MethodDescriptor, fields map[string]string) (string, error) {
	stream, err := c.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, fmt.Sprint("/", method.Parent().FullName(), "/", method.Name()))
	if err != nil {
		return "", err
	}
	_ = stream.SendMsg(requestFor(method, fields)) // a refusal comes with the reply
	reply := dynamicpb.NewMessage(method.Output())
	err = stream.RecvMsg(reply)
	return rpc.JSON.Format(reply), err
}

var pathVariable = regexp.MustCompile(`\{\w+\}`)

func (c anyCaller) overREST(ctx context.Context, method protoreflect.MethodDescriptor, fields map[string]string) (string, error) {
	verb, path := routeOf(method)
	path = pathVariable.ReplaceAllStringFunc(path, func(name string) string { return cmp.Or(fields[strings.Trim(name, "{}")], "1") })
	body := ""
	if verb != "GET" && verb != "DELETE" {
		body = protojson.Format(requestFor(method, fields))
	}
	call, err := http.NewRequestWithContext(ctx, verb, c.url+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := bearer(c.token).RoundTrip(call)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var first json.RawMessage
	if err := json.NewDecoder(response.Body).Decode(&first); err != nil {
		return "", err
	}
	if response.StatusCode == http.StatusOK && !method.IsStreamingServer() {
		return string(first), nil
	}
	return unframe(first)
}

func (c anyCaller) overSocket(ctx context.Context, method protoreflect.MethodDescriptor, fields map[string]string) (string, error) {
	conn, refusal, err := websocket.Dial(ctx, fmt.Sprint(c.url, "/v1/socket/", method.Parent().Name(), "/", method.Name()),
		&websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + c.token}}})
	if err != nil && refusal != nil {
		body, _ := io.ReadAll(refusal.Body)
		return unframe(body)
	} else if err != nil {
		return "", err
	}
	defer conn.CloseNow()
	conn.SetReadLimit(-1)
	_ = conn.Write(ctx, websocket.MessageText, []byte(protojson.Format(requestFor(method, fields)))) // a refusal comes with the reply
	_, frame, err := conn.Read(ctx)
	if err != nil {
		return "", err
	}
	return unframe(frame)
}

// unframe reads {"result": …}, {"error": STATUS} or a bare status.
func unframe(frame []byte) (string, error) {
	parts := struct{ Result, Error json.RawMessage }{Error: slices.Clone(frame)}
	if err := json.Unmarshal(frame, &parts); err != nil || parts.Result != nil {
		return string(parts.Result), err
	}
	failure := &spb.Status{}
	if err := protojson.Unmarshal(parts.Error, failure); err != nil {
		return "", err
	}
	return "", status.ErrorProto(failure)
}

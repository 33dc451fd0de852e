package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// maxReplyBytes is about 8,000 tokens, below the size at which agents cut a tool's result themselves.
const maxReplyBytes = 32_000

func refusal(err error) *sdk.CallToolResult {
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: text.Head(rpc.Message(err), maxReplyBytes)}}}
}

// result returns a reply as the JSON that REST gives, cut to size, and then a line on how to get what is missing.
func result(reply proto.Message) (*sdk.CallToolResult, error) {
	hint := ""
	for {
		compact, err := encode(reply)
		if err != nil {
			return nil, err
		}
		if len(compact) > maxReplyBytes {
			if cut := shrink(reply); cut != "" {
				hint = fmt.Sprintf("The reply was too long, so its %s is cut. Ask for less, or use the houle command, which prints all of it.", cut)
				continue
			}
		}
		if paged, ok := reply.(interface{ GetNextPageToken() string }); ok && paged.GetNextPageToken() != "" {
			hint = strings.TrimSpace(fmt.Sprintf("%s There is more: call again with pageToken %q.", hint, paged.GetNextPageToken()))
		}
		content := []sdk.Content{&sdk.TextContent{Text: text.Head(compact, maxReplyBytes)}}
		if hint != "" {
			content = append(content, &sdk.TextContent{Text: hint})
		}
		return &sdk.CallToolResult{Content: content}, nil
	}
}

func encode(reply proto.Message) (string, error) {
	encoded, err := rpc.JSON.Marshal(reply)
	var compact bytes.Buffer
	err = cmp.Or(err, json.Compact(&compact, encoded))
	return compact.String(), err
}

// askForLess halves a request's page if its reply is too long, since a page that is cut would pass over some items.
func askForLess(request, reply proto.Message) bool {
	fields := request.ProtoReflect()
	size := fields.Descriptor().Fields().ByName("page_size")
	if compact, _ := encode(reply); len(compact) <= maxReplyBytes || size == nil || fields.Get(size).Int() < 2 {
		return false
	}
	fields.Set(size, protoreflect.ValueOfInt32(int32(fields.Get(size).Int()/2)))
	return true
}

// shrink halves the largest part of a reply, and returns its name, or "" if nothing is left to halve.
func shrink(reply proto.Message) string {
	message := reply.ProtoReflect()
	var largest protoreflect.FieldDescriptor
	most := 100
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		alone := message.New()
		alone.Set(field, value)
		if size := proto.Size(alone.Interface()); size > most && !field.IsMap() {
			largest, most = field, size
		}
		return true
	})
	if largest == nil {
		return ""
	}
	value := message.Get(largest)
	if largest.IsList() {
		list := value.List()
		if half := list.Len() / 2; half > 0 || largest.Message() == nil {
			if plan, paged := reply.(*houlev1.Plan); paged && largest.Name() == "tasks" { // whose page has no size, and starts at a key
				plan.NextPageToken = plan.Tasks[half].Key
			}
			list.Truncate(half)
			return largest.JSONName()
		}
		value = list.Get(0)
	}
	if largest.Message() != nil {
		return shrink(value.Message().Interface())
	}
	message.Set(largest, protoreflect.ValueOf(text.Head(value.String(), most/2)))
	return largest.JSONName()
}

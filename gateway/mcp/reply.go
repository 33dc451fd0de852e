package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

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
		encoded, err := rpc.JSON.Marshal(reply)
		var compact bytes.Buffer
		if err = cmp.Or(err, json.Compact(&compact, encoded)); err != nil {
			return nil, err
		}
		if compact.Len() > maxReplyBytes {
			if cut := shrink(reply); cut != "" {
				hint = fmt.Sprintf("The reply was too long, so its %s is cut. Ask for less, or use the houle command, which prints all of it.", cut)
				continue
			}
		}
		if paged, ok := reply.(interface{ GetNextPageToken() string }); ok && paged.GetNextPageToken() != "" {
			hint = fmt.Sprintf("There is more: call again with pageToken %q.", paged.GetNextPageToken())
		}
		content := []sdk.Content{&sdk.TextContent{Text: text.Head(compact.String(), maxReplyBytes)}}
		if hint != "" {
			content = append(content, &sdk.TextContent{Text: hint})
		}
		return &sdk.CallToolResult{Content: content}, nil
	}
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
			repage(message, largest, list.Get(half))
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

// repage keeps a page token from passing over what was cut. A page of tasks starts at a key, so it can go on from
// the first of them.
func repage(message protoreflect.Message, list protoreflect.FieldDescriptor, firstCut protoreflect.Value) {
	token := message.Descriptor().Fields().ByName("next_page_token")
	if token == nil || list.Message() == nil {
		return
	}
	task, _ := firstCut.Message().Interface().(*houlev1.Task)
	message.Set(token, protoreflect.ValueOf(task.GetKey()))
}

package rpc

import "google.golang.org/protobuf/encoding/protojson"

// JSON is the one JSON form of messages, on REST, MCP and the CLI alike.
var JSON = protojson.MarshalOptions{EmitDefaultValues: true}

// PageSize returns how many items a list gives for a request's page_size.
func PageSize(requested int32) int32 {
	if requested <= 0 {
		return 100
	}
	return min(requested, 1000)
}

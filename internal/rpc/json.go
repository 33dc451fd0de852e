package rpc

import "google.golang.org/protobuf/encoding/protojson"

// JSON is the one JSON form of messages, on REST, MCP and the CLI alike.
var JSON = protojson.MarshalOptions{EmitDefaultValues: true}

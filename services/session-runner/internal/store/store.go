// Package store is the session-runner's SQL.
package store

import (
	"embed"

	"google.golang.org/protobuf/proto"
)

// Migrations are the schema.
//
//go:embed migrations
var Migrations embed.FS

// Encode returns what a column of type bytea holds.
func Encode(message proto.Message) []byte {
	data, _ := proto.Marshal(message) // fails only on invalid UTF-8, which gRPC has refused already
	return data
}

// Decode returns nil for a NULL.
func Decode[M any, P interface {
	*M
	proto.Message
}](data []byte) P {
	if data == nil {
		return nil
	}
	message := P(new(M))
	_ = proto.Unmarshal(data, message) // it was written by Encode
	return message
}

// Package store is the session-runner's SQL.
package store

import "embed"

// Migrations are the schema.
//
//go:embed migrations
var Migrations embed.FS

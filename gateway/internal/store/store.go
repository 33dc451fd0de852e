// Package store is the gateway's schema: users, tokens, roles, the audit log and idempotency keys.
package store

import "embed"

//go:embed migrations
var Migrations embed.FS

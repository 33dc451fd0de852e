// Package store is memory's SQL.
package store

import "embed"

// Migrations is what postgres.Open needs.
//
//go:embed migrations
var Migrations embed.FS

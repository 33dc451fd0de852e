//go:build !crashpoints

// Package crashpoint lets the crash tests kill the process at an exact place. In an ordinary build it does nothing.
package crashpoint

// Reach marks a place.
func Reach(string) {}

// Package ids makes identifiers and tokens.
package ids

import (
	"crypto/rand"
	"strings"
)

// New returns an identifier such as "run_k3v7qd2m5xab": 60 random bits, safe in a ref, a path or a NATS subject.
func New(kind string) string {
	return kind + "_" + strings.ToLower(rand.Text()[:12])
}

// Secret returns a token of 130 random bits.
func Secret(kind string) string {
	return "houle_" + kind + "_" + rand.Text()
}

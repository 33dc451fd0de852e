//go:build !cgo

package outline

import houlev1 "github.com/houle-dev/houle/proto/houle/v1"

// Version is empty in a build that has no parsers.
const Version = ""

func parse(*houlev1.CodeFile, []byte) error { return nil }

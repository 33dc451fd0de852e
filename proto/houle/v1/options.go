package houlev1

import (
	"cmp"

	"google.golang.org/protobuf/proto"
)

// With returns a copy of the options in which whatever over sets has replaced their own. Either may be nil.
func (o *RunOptions) With(over *RunOptions) *RunOptions {
	merged := &RunOptions{Guard: &GuardSettings{}}
	proto.Merge(merged, o)
	proto.Merge(merged, over)
	// Merge blends two times field by field, keeping the seconds of one and the nanoseconds of the other.
	merged.Timeout = cmp.Or(over.GetTimeout(), o.GetTimeout())
	merged.CheckTimeout = cmp.Or(over.GetCheckTimeout(), o.GetCheckTimeout())
	merged.Until = cmp.Or(over.GetUntil(), o.GetUntil())
	merged.Guard.Inactivity = cmp.Or(over.GetGuard().GetInactivity(), o.GetGuard().GetInactivity())
	return merged
}

package houlev1

import (
	"errors"
	"time"
)

// MaxMemoryFileBytes is the size of the largest file of notes that can be imported at once.
const MaxMemoryFileBytes = 64 << 20

// ParseTime reads RFC 3339, or a date or a time that is in zone.
func ParseTime(typed string, zone *time.Location) (time.Time, error) {
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 Z0700",
		"2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly,
	} {
		if at, err := time.ParseInLocation(layout, typed, zone); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("write a time as 2025-03-01 or 2025-03-01T09:30:00Z")
}

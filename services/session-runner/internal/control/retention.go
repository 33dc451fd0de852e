package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

const (
	day = 24 * time.Hour
	// checksLast is short, since the executor keeps what checks showed as evidence.
	checksLast = day
	// noticesLast is how long a job outlives its transcript, to say where that went.
	noticesLast = 30 * day
)

// RemoveOld removes jobs that nobody will ask for again, and with an age, what agents said longer ago than that.
func (c *Control) RemoveOld(ctx context.Context, age time.Duration) (err error) {
	// Removal comes first, so that a run which has been down for months still finds the jobs that it was waiting for.
	now := time.Now()
	for removed := int64(1); removed > 0 && err == nil; {
		removed, err = c.db.JobsRemove(ctx, int32(houlev1.Lane_LANE_CHECKS), now.Add(-checksLast), now.Add(-age-noticesLast))
	}
	if err != nil || age == 0 {
		return err
	}
	notice := func(what string) []byte {
		return store.Encode(entry(houlev1.EntryKind_ENTRY_KIND_NOTICE, fmt.Sprintf("%s was removed after %s.", what, text.Count(int(age/day), "day"))))
	}
	before := now.Add(-age)
	err = errors.Join(c.db.ConversationsExpire(ctx, before, notice("What was said before this")), c.db.DelegationsExpire(ctx, before))
	for expired := int64(1); expired > 0 && err == nil; {
		expired, err = c.db.TranscriptsExpire(ctx, before, notice("The transcript"))
	}
	return err
}

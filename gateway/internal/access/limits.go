package access

import (
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// burstSeconds is how many seconds' worth of calls may come at once.
const burstSeconds = 10

// Limits keep one user, session or stranger from taking the server for themselves. Each gateway counts on its own.
type Limits struct {
	perSecond float64
	buckets   *lru.Cache[string, *rate.Limiter]
}

// NewLimits allows each name so many calls a second. With 0 there is no limit.
func NewLimits(perSecond float64) Limits {
	buckets, _ := lru.New[string, *rate.Limiter](10_000) // fails only on a size below 1
	return Limits{perSecond, buckets}
}

// Spend counts a call, and fails if it is one too many.
func (l Limits) Spend(name string) error {
	if l.perSecond == 0 {
		return nil
	}
	bucket, known := l.buckets.Get(name)
	if !known {
		bucket = rate.NewLimiter(rate.Limit(l.perSecond), max(1, int(l.perSecond*burstSeconds)))
		l.buckets.Add(name, bucket)
	}
	if !bucket.Allow() {
		return status.Errorf(codes.ResourceExhausted, "Too many calls: the limit is %g a second. Wait a moment, then go on more slowly.", l.perSecond)
	}
	return nil
}

// Package timing works out when a schedule is due.
package timing

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a container may have no zone files

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	minInterval = time.Minute
	maxInterval = 366 * 24 * time.Hour
)

// Rule is a timing that is known to be valid.
type Rule struct {
	every        time.Duration
	weekly       bool
	day          time.Weekday
	hour, minute int
	zone         *time.Location
}

// Parse returns a timing's rule, or an error that names what is wrong with it.
func Parse(timing *houlev1.Timing) (rule Rule, err error) {
	if rule.zone, err = zone(cmp.Or(strings.TrimSpace(timing.TimeZone), "UTC")); err != nil {
		return rule, err
	}
	switch kind := timing.Kind.(type) {
	case *houlev1.Timing_Every:
		if rule.every = kind.Every.AsDuration(); rule.every < minInterval || rule.every > maxInterval {
			return rule, rpc.Invalid("A schedule cannot fire every %s. Choose from a minute to a year.", rule.every)
		}
		return rule, nil
	case *houlev1.Timing_Daily:
		return rule, rule.setClock(kind.Daily)
	case *houlev1.Timing_Weekly:
		day, clock, _ := strings.Cut(strings.Replace(strings.TrimSpace(kind.Weekly), ",", " ", 1), " ")
		return rule, cmp.Or(rule.setDay(day), rule.setClock(clock))
	}
	return rule, rpc.Invalid("Say when the schedule fires: every so often, daily or weekly.")
}

// zones keeps what has been loaded, since thousands of schedules may be due at once.
var zones sync.Map

func zone(name string) (*time.Location, error) {
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location), nil
	}
	// "Local" is the server's own, and "EST" a fixed offset that is an hour out all summer.
	loaded, err := time.LoadLocation(name)
	if err != nil || name == "Local" || name == "EST" || name == "MST" {
		return nil, rpc.Invalid("%q is not a time zone. Use an IANA name, such as Europe/Paris, America/New_York or UTC.", name)
	}
	zones.Store(name, loaded)
	return loaded, nil
}

func (r *Rule) setClock(typed string) error {
	clock, err := time.Parse("15:04", strings.TrimSpace(typed))
	if err != nil {
		return rpc.Invalid("%q is not a time of day. Write it from 00:00 to 23:59.", text.Head(typed, 40))
	}
	r.hour, r.minute = clock.Hour(), clock.Minute()
	return nil
}

func (r *Rule) setDay(typed string) error {
	for day := range time.Weekday(7) {
		if len(typed) >= 2 && strings.HasPrefix(strings.ToLower(day.String()), strings.ToLower(typed)) {
			r.weekly, r.day = true, day
			return nil
		}
	}
	return rpc.Invalid("%q is not a day of the week. Write the day and the time, such as mon,09:00.", text.Head(typed, 40))
}

// Next returns the first time after now. An interval keeps the beat of due, its last time, however late that ran.
func (r Rule) Next(due, now time.Time) time.Time {
	if r.every > 0 {
		return due.Add((now.Sub(due)/r.every + 1) * r.every)
	}
	year, month, day := now.In(r.zone).Date()
	for day--; ; day++ { // from yesterday, whose time a change of the clocks may have put past midnight
		wall := time.Date(year, month, day, r.hour, r.minute, 0, 0, time.UTC)
		if at := r.instant(wall); at.After(now) && (!r.weekly || wall.Weekday() == r.day) {
			return at
		}
	}
}

// instant returns when the zone's clocks show wall. A time that they skip comes that much later, and one that they
// repeat counts the first time.
func (r Rule) instant(wall time.Time) time.Time {
	withOffsetOf := func(moment time.Time) (time.Time, bool) {
		_, offset := moment.In(r.zone).Zone()
		at := wall.Add(-time.Duration(offset) * time.Second).In(r.zone)
		_, actual := at.Zone()
		return at, actual == offset
	}
	before, holds := withOffsetOf(wall.AddDate(0, 0, -1))
	if after, holdsAfter := withOffsetOf(wall.AddDate(0, 0, 1)); !holds && holdsAfter {
		return after
	}
	return before
}

// String returns the rule in words.
func (r Rule) String() string {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}} {
		if r.every > 0 && (r.every%unit.size == 0 || unit.size == time.Second) {
			return "every " + strings.TrimPrefix(text.Count(int64(r.every/unit.size), unit.name), "1 ")
		}
	}
	day := "day"
	if r.weekly {
		day = r.day.String()
	}
	return fmt.Sprintf("every %s at %02d:%02d, %s", day, r.hour, r.minute, r.zone)
}

// InWords returns a time as the rule's zone sees it.
func (r Rule) InWords(at time.Time) string {
	return at.In(r.zone).Format("Monday 2 January 2006 at 15:04 MST")
}

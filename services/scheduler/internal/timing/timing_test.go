package timing

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"pgregory.net/rapid"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func daily(clock, zone string) *houlev1.Timing {
	return &houlev1.Timing{Kind: &houlev1.Timing_Daily{Daily: clock}, TimeZone: zone}
}

func weekly(when string) *houlev1.Timing {
	return &houlev1.Timing{Kind: &houlev1.Timing_Weekly{Weekly: when}, TimeZone: "Asia/Tokyo"}
}

func every(interval time.Duration) *houlev1.Timing {
	return &houlev1.Timing{Kind: &houlev1.Timing_Every{Every: durationpb.New(interval)}}
}

func TestClockChangesGiveOneRunADayAtTheLocalTime(t *testing.T) {
	for _, test := range []struct {
		timing     *houlev1.Timing
		from, want string
	}{
		{daily("09:00", "Europe/Paris"), "2027-03-27", "27 09:00 CET, 28 09:00 CEST, 29 09:00 CEST"},
		{daily("09:00", "Europe/Paris"), "2027-10-30", "30 09:00 CEST, 31 09:00 CET, 01 09:00 CET"},
		{daily("2:30", "Europe/Paris"), "2027-03-27", "27 02:30 CET, 28 03:30 CEST, 29 02:30 CEST"},
		{daily("02:30", "Europe/Paris"), "2027-10-30", "30 02:30 CEST, 31 02:30 CEST, 01 02:30 CET"},
		{daily("02:30", "America/New_York"), "2027-03-13", "13 02:30 EST, 14 03:30 EDT, 15 02:30 EDT"},
		{weekly("Monday, 00:30"), "2027-01-01", "04 00:30 JST, 11 00:30 JST, 18 00:30 JST"},
	} {
		rule, err := Parse(test.timing)
		at, _ := time.Parse(time.DateOnly, test.from)
		var got []string
		for range 3 {
			at = rule.Next(at, at)
			got = append(got, at.Format("02 15:04 MST"))
		}
		if err != nil || strings.Join(got, ", ") != test.want {
			t.Errorf("%v: got %v, %v; want %s", rule, got, err, test.want)
		}
	}
}

func TestEveryDayOfAYearFiresOnceInAnyZone(t *testing.T) {
	zones := []string{"Europe/Paris", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Pacific/Chatham", "Africa/Casablanca", "America/Nuuk", "UTC"}
	rapid.Check(t, func(r *rapid.T) {
		clock := time.Time{}.Add(time.Duration(rapid.IntRange(0, 95).Draw(r, "quarter")) * 15 * time.Minute).Format("15:04")
		rule, err := Parse(daily(clock, rapid.SampledFrom(zones).Draw(r, "zone")))
		if err != nil {
			r.Fatal(err)
		}
		start := time.Date(2027, 1, 10, 0, 0, 0, 0, time.UTC)
		at, moved := rule.Next(start, start), 0
		for range 365 {
			// However late the scheduler looks within the day, the next time is the same.
			next := rule.Next(at, at)
			if gap := next.Sub(at); gap < 23*time.Hour || gap > 25*time.Hour || !rule.Next(at, next.Add(-time.Minute)).Equal(next) {
				r.Fatalf("%v is followed by %v", at, next)
			}
			if at = next; at.Format("15:04") != clock {
				moved++
			}
		}
		if moved > 1 {
			r.Fatalf("%d firings were not at %s", moved, clock)
		}
	})
}

func TestIntervalKeepsItsBeatAfterDowntime(t *testing.T) {
	rule, err := Parse(every(90 * time.Minute))
	due := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	if next := rule.Next(due, due.Add(10*time.Hour)); err != nil || next.Sub(due) != 630*time.Minute || rule.String() != "every 90 minutes" {
		t.Errorf("%v: got %v, %v", rule, next, err)
	}
}

func TestBadTimingsAreRefusedByName(t *testing.T) {
	for want, timing := range map[string]*houlev1.Timing{
		`"Europe/Pariss" is not a time zone`: daily("09:00", "Europe/Pariss"),
		`"+02:00" is not a time zone`:        daily("09:00", "+02:00"),
		`"EST" is not a time zone`:           daily("09:00", "EST"),
		`"24:00" is not a time of day`:       daily("24:00", ""),
		`"9am" is not a time of day`:         weekly("mon,9am"),
		`"funday" is not a day`:              weekly("funday,09:00"),
		`cannot fire every 30s`:              every(30 * time.Second),
		`Say when`:                           {},
	} {
		if _, err := Parse(timing); !strings.Contains(rpc.Message(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("mon,09:00", "Europe/Paris")
	f.Add(",", "../etc")
	f.Fuzz(func(t *testing.T, when, zone string) {
		now := time.Date(2027, 3, 27, 12, 0, 0, 0, time.UTC)
		rule, err := Parse(&houlev1.Timing{Kind: &houlev1.Timing_Weekly{Weekly: when}, TimeZone: zone})
		if err != nil {
			return
		}
		if wait := rule.Next(now, now).Sub(now); wait <= 0 || wait > 8*24*time.Hour {
			t.Errorf("%v is next due in %v", rule, wait)
		}
	})
}

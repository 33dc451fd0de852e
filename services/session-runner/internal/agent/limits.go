package agent

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

var plainLimit = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(usage|rate|session|weekly|\d+-hour) limit (was |has been |is )?(reached|exceeded|hit)|(hit|reached|exceeded) (your|the|a) [\w -]{0,20}(usage limit|quota)|you('ve| have) (hit|reached) your [\w -]{0,20}limit|usage_limit_reached|insufficient_quota`)
})

// LimitIn returns a usage limit if the last few lines of some output plainly report one, and else nil.
func LimitIn(output string) *Failure {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	lines = lines[max(0, len(lines)-3):]
	for i, line := range lines {
		if len(line) < 1000 && plainLimit().MatchString(line) {
			message := strings.Join(lines[i:], "\n")
			return &Failure{houlev1.JobOutcome_JOB_OUTCOME_USAGE_LIMIT, message, ResetTime(message, time.Now())}
		}
	}
	return nil
}

// EndsWithLimit says whether the last line of some output is itself a notice of a usage limit, not a mention of one.
func EndsWithLimit(output string) bool {
	output = strings.TrimSpace(output)
	return limitNotice().MatchString(output[strings.LastIndexByte(output, '\n')+1:])
}

var limitNotice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*((api )?error: )?(claude (ai )?|you('ve| have)? )?(` + plainLimit().String() + `) ?($|[.!,:;|(·∙—–-])`)
})

var resetForms = sync.OnceValue(func() (forms struct{ instant, epoch, delay, part, clock *regexp.Regexp }) {
	const part = `(\d+(?:\.\d+)?) ?(ms|d|h|m|s)(?:ays?|ours?|rs?|inutes?|ins?|econds?|ecs?)?`
	forms.instant = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)`)
	forms.epoch = regexp.MustCompile(`(?i)(?:\||resets?_? ?(?:at)?"?[:= ] ?)(\d{10})\b`)
	forms.delay = regexp.MustCompile(`(?i)\b(?:in|after) ((?:` + part + `,? ?(?:and )?)+)\b`)
	forms.part = regexp.MustCompile(part)
	forms.clock = regexp.MustCompile(`(?i)(?:resets?|again)(?: at)? (\d{1,2})(?::(\d\d))? ?(am|pm)?\b(?: \(([\w/+-]+)\))?`)
	return forms
})

// ResetTime finds when a limit ends in a provider's words: an instant, a delay or a time of day. It may return zero.
func ResetTime(message string, now time.Time) time.Time {
	forms := resetForms()
	if at, err := time.Parse(time.RFC3339, forms.instant.FindString(message)); err == nil && at.After(now) {
		return at
	}
	if found := forms.epoch.FindStringSubmatch(message); found != nil {
		seconds, _ := strconv.ParseInt(found[1], 10, 64)
		return time.Unix(seconds, 0)
	}
	if found := forms.delay.FindStringSubmatch(message); found != nil {
		units := map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
		for _, part := range forms.part.FindAllStringSubmatch(strings.ToLower(found[1]), -1) {
			amount, _ := strconv.ParseFloat(part[1], 64)
			now = now.Add(time.Duration(amount * float64(units[part[2]])))
		}
		return now
	}
	found := forms.clock.FindStringSubmatch(message)
	if found == nil || found[2] == "" && found[3] == "" {
		return time.Time{}
	}
	hour, _ := strconv.Atoi(found[1])
	minute, _ := strconv.Atoi(found[2])
	if found[3] != "" {
		hour %= 12
	}
	if strings.EqualFold(found[3], "pm") {
		hour += 12
	}
	if zone, err := time.LoadLocation(found[4]); err == nil && found[4] != "" {
		now = now.In(zone)
	}
	at := time.Date(now.Year(), now.Month(), now.Day(), hour, minute, 0, 0, now.Location())
	if !at.After(now) {
		at = at.AddDate(0, 0, 1)
	}
	return at
}

package agent

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Failure is why a job or a turn did not succeed.
type Failure struct {
	Outcome houlev1.JobOutcome
	Message string
	// ResetsAt is when a usage limit ends, if known.
	ResetsAt time.Time
}

func (f *Failure) Error() string { return f.Message }

// longestLimit is more than any provider's period, of which a month is the longest.
const longestLimit = 35 * 24 * time.Hour

// Reset returns ResetsAt, or zero if it cannot be believed: a profile would wait until then.
func (f *Failure) Reset() time.Time {
	if time.Until(f.ResetsAt).Abs() > longestLimit {
		return time.Time{}
	}
	return f.ResetsAt
}

// Classed returns the message after its class, for where the outcome itself is not shown.
func (f *Failure) Classed() string { return fmt.Sprintf("(%s) %s", houlev1.Word(f.Outcome), f.Message) }

// Fail returns a failure of a class.
func Fail(outcome houlev1.JobOutcome, format string, args ...any) *Failure {
	return &Failure{Outcome: outcome, Message: fmt.Sprintf(format, args...)}
}

type class struct {
	outcome houlev1.JobOutcome
	words   *regexp.Regexp
}

const limitWords = `usage[ _]limit|(hit|reached|exceeded) your [\w -]{0,20}(limit|quota)|quota (has been )?(exceeded|exhausted)|insufficient_quota|credit balance is too low|out of (extra )?usage`

// classes are in the order that they are tried: words are more telling than a status.
var classes = sync.OnceValue(func() []class {
	status := func(codes string) string {
		return `|(^|status:? ?|code"?:? ?|error:? |http |\()(` + codes + `)\b`
	}
	return []class{
		{houlev1.JobOutcome_JOB_OUTCOME_TOOL_NAME_TOO_LONG, regexp.MustCompile(`(tools?|functions?)\b.{0,40}name.{0,80}(too long|at most \d+ char|maximum length|exceeds)`)},
		{houlev1.JobOutcome_JOB_OUTCOME_CONTEXT_TOO_LONG, regexp.MustCompile(`prompt is too long|context[ _]?(length|window|size)|input token count.{0,40}exceeds`)},
		{houlev1.JobOutcome_JOB_OUTCOME_USAGE_LIMIT, regexp.MustCompile(limitWords + `|rate[ _]?limit|too many requests|resource_exhausted` + status("429|402"))},
		{houlev1.JobOutcome_JOB_OUTCOME_AUTHENTICATION, regexp.MustCompile(`authenticat|unauthori[sz]ed|(invalid|incorrect|missing)[ _](x-)?api[ _-]?key|api key (is )?(not valid|missing)|not logged in|token (has )?expired` + status("401|403"))},
		{houlev1.JobOutcome_JOB_OUTCOME_OVERLOADED, regexp.MustCompile(`overloaded|high demand|at capacity|internal[ _]?server[ _]?error|server_error|service unavailable|bad gateway|connection (refused|error|reset)|econn(refused|reset)|unable to connect|cannot connect|enotfound|eai_again|no such host|network is unreachable|error sending request|stream disconnected|timed out|fetch failed` + status(`5\d\d`))},
	}
})

// Classify gives a provider's message its class. hints are whatever else came with it, such as "401" or "rate_limit".
func Classify(message string, hints ...string) *Failure {
	const telling = 16 << 10
	failure := &Failure{Outcome: houlev1.JobOutcome_JOB_OUTCOME_FAILED, Message: message}
	for _, class := range classes() {
		for _, evidence := range append(hints, message) {
			if class.words.MatchString(strings.ToLower(text.Head(evidence, telling))) {
				if failure.Outcome = class.outcome; class.outcome == houlev1.JobOutcome_JOB_OUTCOME_USAGE_LIMIT {
					failure.ResetsAt = ResetTime(text.Head(message, telling), time.Now())
				}
				return failure
			}
		}
	}
	return failure
}

// NotConnected is the failure of a session that lacks Houle's tools.
func (l *Launch) NotConnected(cause string) *Failure {
	return Fail(houlev1.JobOutcome_JOB_OUTCOME_FAILED,
		"The agent did not connect to Houle's MCP server at %s: %s. Check that the worker can reach that address, which HOULE_URL sets.", l.Servers[0].Url, cause)
}

// ServerFailed reports one of the other MCP servers, without which the session goes on.
func ServerFailed(name, cause string) Notice {
	return Notice(fmt.Sprintf("The MCP server %s did not start, so its tools are missing: %s", name, cause))
}

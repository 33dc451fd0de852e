package adapters

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/timestamppb"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/session"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
	"github.com/houle-dev/houle/services/session-runner/internal/transcript"
)

const sessionToken = "houle_session_0123456789"

// stage is the job around a real session and adapter, whose agent may do nothing.
type stage struct {
	t     *testing.T
	usage *houlev1.Usage
	// malformed says that the stream may be, so that a request in it may get no reply.
	malformed bool
}

func (s *stage) Idle(bool)     {}
func (s *stage) Waiting() bool { return false }

func (s *stage) Spend(usage *houlev1.Usage) {
	if s.usage = usage; min(usage.InputTokens, usage.OutputTokens, usage.CachedTokens) < 0 || !(usage.GetCostUsd() >= 0) || math.IsInf(usage.GetCostUsd(), 0) {
		s.t.Errorf("a budget is charged %v", usage)
	}
}

// process stands in for whatever an adapter starts.
type process func(context.Context, supervisor.Command) (supervisor.Exit, error)

// play runs a session of one turn, and checks what must hold whatever the agent says. It returns the transcript,
// then a line with the answer or the class of the failure.
func (s *stage) play(profile *houlev1.Profile, home agent.Home, run process) string {
	s.t.Helper()
	denied := &houlev1.Permissions{Read: policy.Deny, Write: policy.Deny, Delete: policy.Deny, Shell: policy.Deny}
	rules := policy.Compile(denied, houlev1.Confinement_CONFINEMENT_UNSPECIFIED, policy.Places{Work: []string{"/work"}}, false)
	launch := &agent.Launch{
		Profile: profile, Policy: rules, Dir: "/work", Home: home, Shell: environ.Variables{"HOME": home.Path("user")}, Run: run,
		Connected: func(context.Context) bool { return true },
		Ask:       func(context.Context, string, []string) string { return "Decide." },
		Permit: func(_ context.Context, request policy.Request) error {
			if verdict, why := rules.Decide(request); verdict != policy.Allow {
				return errors.New(why)
			}
			return nil
		},
	}
	if profile.Adapter != houlev1.Adapter_ADAPTER_BUILTIN { // which would connect to it
		launch.Servers = []*houlev1.McpServer{{Name: agent.ServerName}}
	}
	recorder := transcript.NewRecorder(&houlev1.Lease{Token: sessionToken})
	hung := errors.New("the session hangs")
	ctx, cancel := context.WithTimeoutCause(s.t.Context(), time.Minute, hung)
	defer cancel()
	end, err := (&session.Session{
		Job: s, Adapter: Of(profile.Adapter).Run, Launch: launch, First: &agent.Message{Text: "Go"}, Recorder: recorder, Continuation: &houlev1.Continuation{},
		Spec: &houlev1.SessionSpec{Guard: &houlev1.GuardSettings{Repeats: new(int32(1 << 20))}}, // a hint would start another turn
	}).Run(ctx)

	said := s.stored(recorder.Rest())
	failure, classed := errors.AsType[*agent.Failure](err)
	switch {
	case ctx.Err() != nil:
		s.t.Fatalf("%v:\n%s", hung, said)
	case err == nil && (strings.TrimSpace(end.Answer) == "" || end.Failure != nil || end.Interrupted):
		s.t.Errorf("the session succeeded with %+v", end)
	case err == nil:
		return said + "answer: " + end.Answer
	case classed:
		if reset := failure.Reset(); !reset.IsZero() && (!timestamppb.New(reset).IsValid() || time.Until(reset) > 60*24*time.Hour) {
			s.t.Errorf("a profile would wait until %v", reset)
		}
		return said + "failure: " + failure.Classed()
	}
	return said + "failure: " + err.Error()
}

// stored returns a report's entries as lines, if the control could store it and show it.
func (s *stage) stored(report *houlev1.Progress) string {
	if _, err := protojson.Marshal(report); err != nil || len(report.Continuation.GetSession()) > 1000 {
		s.t.Errorf("the report cannot be stored (%v), or names a session in %d bytes", err, len(report.Continuation.GetSession()))
	}
	var lines strings.Builder
	for _, entry := range report.Entries {
		all := entry.Tool + entry.CallId + entry.Text
		if !utf8.ValidString(all) || strings.Contains(all, "\x00") || strings.Contains(all, sessionToken) || len(all) > 130<<10 {
			s.t.Errorf("an entry of %d bytes is unfit to store: %.200q", len(all), all)
		}
		lines.WriteString(strings.TrimSpace(houlev1.Word(entry.Kind)+" "+entry.Tool) + ": " + entry.Text + "\n")
	}
	return lines.String()
}

// seed is a stream, and a part of what it must lead to.
type seed struct{ stream, want string }

// spoil gives one of a stream's fields an odd value, since changing bytes at random seldom leaves valid JSON.
func spoil(stream string, choice uint16) string {
	odd := []string{"null", `""`, "[]", "{}", "[null]", "true", "-1", "1e308", "9223372036854775807", `"\u0000\ud800"`, `"$LONG"`}
	pieces := strings.SplitAfter(stream, `":`)
	if choice == 0 || len(pieces) == 1 {
		return stream
	}
	at := 1 + int(choice)/len(odd)%(len(pieces)-1)
	rest := strings.Join(pieces[at:], "")
	value := json.NewDecoder(strings.NewReader(rest))
	if value.Decode(new(json.RawMessage)) != nil {
		return stream
	}
	return strings.Join(pieces[:at], "") + odd[int(choice)%len(odd)] + rest[value.InputOffset():]
}

// fuzz plays each seed, and then whatever the fuzzer makes of them. In a stream, $LONG is 140 KB of text.
func fuzz(f *testing.F, seeds []seed, play func(s *stage, home agent.Home, stream string) string) {
	wanted, home := map[string]string{}, agent.Home(f.TempDir())
	for _, seed := range seeds {
		f.Add(seed.stream, uint16(0))
		wanted[seed.stream] = seed.want
	}
	f.Fuzz(func(t *testing.T, stream string, choice uint16) {
		stream = spoil(stream, choice)
		got := play(&stage{t: t, malformed: wanted[stream] == ""}, home, strings.Replace(stream, "$LONG", strings.Repeat("é", 70_000), 3))
		if !strings.Contains(got, wanted[stream]) {
			t.Errorf("%q is missing from:\n%.2000s", wanted[stream], got)
		}
	})
}

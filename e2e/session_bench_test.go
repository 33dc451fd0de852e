package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/houle-dev/houle/internal/scripted"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func reportMedian(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
}

// BenchmarkSessionStart times a terminal from the request that opens it to its confined program's first output. It
// works in the checkout, so no workspace is made.
func BenchmarkSessionStart(b *testing.B) {
	u := newAgentUser(b, nil)
	u.houle("profile", "set", "quick", "--adapter", "command", "--command", "echo started; exec sleep 600")
	c := u.talkTo("quick")
	var times []time.Duration
	for b.Loop() {
		asked := time.Now()
		_, err := c.team.OpenConversation(c.ctx, &houlev1.OpenConversationRequest{ProjectId: c.at.ProjectId, Agent: "quick", Kind: houlev1.ConversationKind_CONVERSATION_KIND_TERMINAL})
		testbed.Must(b, err)
		stream, err := c.WatchTerminal(c.ctx, &houlev1.WatchTerminalRequest{ProjectId: c.at.ProjectId, Agent: "quick"})
		for output := (&houlev1.TerminalOutput{}); err == nil && len(output.Data) == 0; {
			output, err = stream.Recv()
		}
		testbed.Must(b, err)
		times = append(times, time.Since(asked))
		_, err = c.StopConversation(c.ctx, c.at)
		testbed.Must(b, err)
	}
	reportMedian(b, times)
}

// BenchmarkEventDelivery times an answer from the model's sending it to a watcher's having it, stored, through the gateway.
func BenchmarkEventDelivery(b *testing.B) {
	u, sent := newAgentUser(b, nil), make(chan time.Time, 1)
	u.hire("quick", builtIn, func(*scripted.Request) reply {
		time.Sleep(30 * time.Millisecond) // as a model would take, so that the report of the question is out of the way
		sent <- time.Now()
		return reply{Text: "Pong"}
	})
	c := u.talkTo("quick")
	c.open()
	stream, err := c.WatchConversation(c.ctx, &houlev1.WatchConversationRequest{ProjectId: c.at.ProjectId, Agent: "quick"})
	testbed.Must(b, err)
	var times []time.Duration
	for b.Loop() {
		c.send("Ping")
		for answered := false; !answered; {
			update, err := stream.Recv()
			testbed.Must(b, err)
			answered = slices.ContainsFunc(update.Entries, func(entry *houlev1.TranscriptEntry) bool { return entry.Text == "Pong" })
		}
		times = append(times, time.Since(<-sent))
	}
	reportMedian(b, times)
}

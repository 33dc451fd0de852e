package guard

import (
	"testing"
	"time"

	"github.com/houle-dev/houle/services/session-runner/internal/agent"
)

func TestWaitingAgainAndAgainIsNoLoop(t *testing.T) {
	for _, test := range []struct {
		lasts  time.Duration
		failed bool
		want   Step
	}{{20 * time.Second, false, Nothing}, {20 * time.Second, true, Stop}, {time.Second, false, Stop}} {
		guard, worst := New(nil), Nothing
		for range 30 {
			guard.See(agent.ToolCall{ID: "1", Tool: "background_task", Input: `{"action": "show", "wait": true}`})
			worst = max(worst, guard.Pass(test.lasts).Step, guard.See(agent.ToolResult{ID: "1", Output: "running", Failed: test.failed}).Step)
		}
		if worst != test.want {
			t.Errorf("%+v led to step %d", test, worst)
		}
	}
}

package runs

import (
	"fmt"
	"math"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const defaultBudgetUSD = 50

// Total adds up what attempts have used. The cost is absent if none of them reports one.
func Total(attempts []*houlev1.Attempt) *houlev1.Usage {
	total, unknown := &houlev1.Usage{}, false
	for _, attempt := range attempts {
		usage := attempt.Usage
		total.InputTokens += usage.GetInputTokens()
		total.OutputTokens += usage.GetOutputTokens()
		total.CachedTokens += usage.GetCachedTokens()
		if usage != nil && usage.CostUsd != nil {
			total.CostUsd = new(total.GetCostUsd() + usage.GetCostUsd())
			total.Estimate = total.Estimate || isEstimate(attempt)
		} else if !hasSession(attempt) && attempt.JobId != "" {
			unknown = true
		}
	}
	total.Partial = unknown && total.CostUsd != nil
	return total
}

func isEstimate(attempt *houlev1.Attempt) bool {
	return attempt.Usage.GetEstimate() || attempt.Agent.GetSubscription()
}

// budget returns what the run may spend and has spent. The default budget guards real money only.
func (r *Record) budget() (limit, spent float64) {
	if r.Options.BudgetUsd != nil {
		return r.Options.GetBudgetUsd(), Total(r.Attempts).GetCostUsd()
	}
	return defaultBudgetUSD, Total(Filter(r.Attempts, func(a *houlev1.Attempt) bool { return !isEstimate(a) })).GetCostUsd()
}

// overBudget says which budget is spent and how to raise it, or returns "".
func (v *View) overBudget() string {
	if limit, spent := v.budget(); spent >= limit {
		return fmt.Sprintf("The run has cost $%.2f, and its budget is $%.2f. Raise it with `houle runs resume --budget DOLLARS`.", spent, limit)
	}
	if limit := v.Options.GetTaskBudgetUsd(); limit > 0 {
		for _, task := range v.With(TaskPending, TaskRunning) {
			if spent := Total(task.Attempts).GetCostUsd(); spent >= limit {
				return fmt.Sprintf("Task %s has cost $%.2f, and a task's budget is $%.2f. Raise it with `houle runs resume --task-budget DOLLARS`, or skip the task.",
					task.Key, spent, limit)
			}
		}
	}
	return ""
}

// Allowance is the most that a task's next session may cost, or nil if nothing limits it.
func (v *View) Allowance(task *Task, agent *houlev1.ResolvedAgent) *float64 {
	left := math.Inf(1)
	if limit, spent := v.budget(); v.Options.BudgetUsd != nil || !agent.GetSubscription() {
		left = limit - spent
	}
	if limit := v.Options.GetTaskBudgetUsd(); limit > 0 {
		left = min(left, limit-Total(task.Attempts).GetCostUsd())
	}
	if math.IsInf(left, 1) {
		return nil
	}
	return &left
}

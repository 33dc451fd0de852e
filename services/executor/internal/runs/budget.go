package runs

import (
	"cmp"
	"fmt"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const defaultBudgetUSD = 50

// Total adds up what attempts have used. A session that ended without saying makes the sum partial.
func Total(attempts []*houlev1.Attempt) *houlev1.Usage {
	var parts []*houlev1.Usage
	for _, attempt := range attempts {
		if attempt.Usage != nil || !hasSession(attempt) && attempt.JobId != "" {
			parts = append(parts, cmp.Or(attempt.Usage, &houlev1.Usage{}))
		}
	}
	return houlev1.Sum(parts...)
}

// budget returns what the run may spend and has spent. The default budget guards real money only.
func (r *Record) budget() (limit, spent float64) {
	if r.Options.BudgetUsd != nil {
		return r.Options.GetBudgetUsd(), Total(r.Attempts).GetCostUsd()
	}
	return defaultBudgetUSD, Total(r.Attempts).Billed()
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

// NewSession returns a session for a task, with the run's limits and what is left of its budgets.
func (v *View) NewSession(task *Task, agent *houlev1.AgentChoice) *houlev1.SessionSpec {
	session := &houlev1.SessionSpec{Agent: agent, Attempt: task.Last().GetNumber() + 1, Timeout: v.Options.Timeout, Guard: v.Options.Guard}
	if limit, spent := v.budget(); v.Options.BudgetUsd != nil {
		session.MaxCostUsd = new(limit - spent)
	} else {
		session.MaxBilledUsd = new(limit - spent)
	}
	if limit := v.Options.GetTaskBudgetUsd(); limit > 0 {
		left := limit - Total(task.Attempts).GetCostUsd()
		session.MaxCostUsd = new(min(left, *cmp.Or(session.MaxCostUsd, &left)))
	}
	return session
}

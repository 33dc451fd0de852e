package main

import (
	"strings"
	"testing"
)

func TestAWrongCommandLineIsExplained(t *testing.T) {
	for typed, want := range map[string]string{
		"run":                              "This needs FILE|PLAN.",
		"task add 12":                      "This needs PLAN TITLE, and was given only 1 argument.",
		"ticket add Export the orders":     "This takes TITLE, and was given 3 arguments. Words that belong together need quotes.",
		"status now":                       `This takes no argument, and was given "now".`,
		"run p --agnet a":                  "There is no flag --agnet. Did you mean --agent?",
		"run p --pace fast":                `--pace cannot be "fast": the choices are waves, flow.`,
		"run p --agent a --agent-cmd b":    "Give only one of --agent, --agent-cmd.",
		"schedule add --name n --plan 1":   "This needs one of --every, --daily, --weekly.",
		"schedule add --every 1h --plan 1": "This needs --name.",
		"token create t --days 367":        `--days cannot be "367": give a whole number from 1 to 366.`,
	} {
		root := rootCommand()
		root.SetArgs(strings.Fields(typed))
		if got := explainUsage(root.ExecuteC()); got != want {
			t.Errorf("houle %s: got %q, want %q", typed, got, want)
		}
	}
}

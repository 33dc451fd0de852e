package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func questionsCommand() *cobra.Command {
	return &cobra.Command{Use: "questions", Short: "List what agents wait for you to answer", Args: cobra.NoArgs, RunE: inProject(func(ctx context.Context, c *client, _ []string) error {
		listed, err := c.conversations.ListQuestions(ctx, &houlev1.ListQuestionsRequest{ProjectId: c.project.Id})
		if err != nil {
			return err
		}
		return show(listed, func() {
			for _, question := range listed.Questions {
				say("%s\n  houle answer %s %s\n", describeQuestion(question), question.Id, answersTo(question))
			}
			if len(listed.Questions) == 0 {
				say("No agent is waiting for you.")
			}
		})
	})}
}

func describeQuestion(question *houlev1.Question) string {
	title := question.Title
	if question.TaskKey != "" {
		title = "Task " + question.TaskKey + ": " + title
	}
	return strings.TrimSpace(title + "\n  " + strings.ReplaceAll(question.Detail+strings.Join(question.Choices, "\n"), "\n", "\n  "))
}

func answersTo(question *houlev1.Question) string {
	return map[houlev1.QuestionKind]string{
		houlev1.QuestionKind_QUESTION_KIND_PERMISSION: "yes|always|no [WHY]", houlev1.QuestionKind_QUESTION_KIND_BREAKER: "yes|no", houlev1.QuestionKind_QUESTION_KIND_OPEN: "WORDS",
	}[question.Kind]
}

// answer gives a question the answer that a person typed.
func (c *client) answer(ctx context.Context, question *houlev1.Question, typed string) (*houlev1.Question, error) {
	answer := &houlev1.Answer{Text: typed}
	if word, why, _ := strings.Cut(typed, " "); question.Kind != houlev1.QuestionKind_QUESTION_KIND_OPEN {
		switch answer.Text = why; strings.ToLower(strings.TrimRight(word, ",.")) {
		case "y", "yes", "allow":
			answer.Allow = true
		case "a", "always":
			answer.Allow, answer.ForSession = true, true
		case "n", "no", "deny":
		default:
			return nil, rpc.Invalid("Answer %s. \"always\" lasts for the session.", answersTo(question))
		}
	}
	return c.conversations.AnswerQuestion(ctx, &houlev1.AnswerQuestionRequest{ProjectId: question.ProjectId, QuestionId: question.Id, Answer: answer})
}

func answerCommand() *cobra.Command {
	return &cobra.Command{Use: "answer ID yes|always|no|WORDS...", Short: "Answer an agent", Args: cobra.MinimumNArgs(2), RunE: inProject(func(ctx context.Context, c *client, args []string) error {
		listed, err := c.conversations.ListQuestions(ctx, &houlev1.ListQuestionsRequest{ProjectId: c.project.Id})
		if err != nil {
			return err
		}
		for _, question := range listed.Questions {
			if question.Id == args[0] {
				answered, err := c.answer(ctx, question, strings.Join(args[1:], " "))
				return showLine(answered, err, "%s has your answer.", question.Agent)
			}
		}
		return rpc.NotFound("Nothing waits for an answer to %s. `houle questions` lists what does.", args[0])
	})}
}

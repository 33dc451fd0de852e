// Houle turns a plan into a verified git branch, with coding agents working in parallel waves.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	sessionrunner "github.com/houle-dev/houle/services/session-runner"
)

func main() {
	sessionrunner.SuperviseIfAsked()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	os.Exit(execute(ctx, rootCommand()))
}

func rootCommand() *cobra.Command {
	root := group("houle", "Run a plan with coding agents, and land only what is proven")
	root.Example = "  houle demo\n  houle run plan.yaml --agent claude"
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().BoolVar(&asJSON, "json", false, "print the API's message on stdout")
	root.PersistentFlags().StringVar(&chosenProject, "project", os.Getenv("HOULE_PROJECT"), "work on the project of this `name` or id, not the current repository's")
	directory := root.PersistentFlags().StringP("directory", "C", "", "act as if started in this `folder`")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		if err := loadEnvFile(); err != nil || *directory == "" {
			return err
		}
		return os.Chdir(*directory)
	}
	cobra.EnableCommandSorting = false
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	section("Runs", demoCommand(), uiCommand(), inboxCommand(), runCommand(), runsCommand(), reviewCommand(), prCommand(), takeoverCommand(), evidenceCommand(), logsCommand(), diffCommand(), briefCommand(),
		recoverCommand(), allowCommand(), initCommand(), configCommand(), gcCommand())

	section("Plans", doCommand(), planCommand(), taskCommand(), stepCommand(), ticketCommand(), scheduleCommand())

	section("Memory", recallCommand(), noteCommand(), decisionCommand(), episodeCommand(), contextCommand(),
		skillCommand(), personaCommand(), codeCommand(), memoryCommand())

	section("Agents", doctorCommand(), chatCommand(), termCommand(), askCommand(), questionsCommand(), answerCommand(), backgroundCommand(),
		agentCommand(), profileCommand(), modelsCommand(), secretCommand(), permissionsCommand(), grantCommand("grant"), grantCommand("revoke"))

	section("Server", upCommand(), downCommand(), statusCommand(), autostartCommand(), tokenCommand(), mcpCommand(), projectCommand(), pluginCommand(),
		backupCommand(), restoreCommand())

	section("Shared server", loginCommand(), logoutCommand(), accountCommand(), userCommand(), memberCommand(), auditCommand(), provisionCommand(), serveCommand(), workerCommand())
	root.AddCommand(referenceCommand())
	return root
}

// group returns a command that only holds others.
func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: name, Short: summary, Args: cobra.ArbitraryArgs}
	command.FParseErrWhitelist.UnknownFlags = true // so that a misspelt command is what gets reported
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return command.Help()
		}
		var names []string
		for _, known := range command.Commands() {
			names = append(names, known.Name())
		}
		path := command.CommandPath()
		return rpc.Invalid("There is no command `%s %s`. Did you mean `%s %s`?", path, args[0], path, text.Nearest(args[0], names))
	}
	command.AddCommand(commands...)
	return command
}

// exit is an error that has already been explained, and only sets the exit code.
type exit int

const (
	exitFailed   exit = 1
	exitBadInput exit = 2
)

func (e exit) Error() string { return fmt.Sprint("exit ", int(e)) }

func execute(ctx context.Context, root *cobra.Command) int {
	started := false
	noteStart(root, &started)
	command, err := root.ExecuteContextC(ctx)
	if code, explained := errors.AsType[exit](err); explained || err == nil {
		return int(code)
	}
	if !started {
		tell("houle: %s\nUsage: %s\nSee `%s --help`.", explainUsage(command, err), command.UseLine(), command.CommandPath())
		return int(exitBadInput)
	}
	tell("houle: %s", rpc.Message(err))
	switch status.Code(err) {
	case codes.InvalidArgument, codes.NotFound, codes.FailedPrecondition, codes.PermissionDenied, codes.Unauthenticated:
		return int(exitBadInput)
	}
	return int(exitFailed)
}

// noteStart tells a command's own errors from cobra's, which all come before it starts.
func noteStart(command *cobra.Command, started *bool) {
	if run := command.RunE; run != nil {
		command.RunE = func(command *cobra.Command, args []string) error {
			*started = true
			return run(command, args)
		}
	}
	for _, child := range command.Commands() {
		noteStart(child, started)
	}
}

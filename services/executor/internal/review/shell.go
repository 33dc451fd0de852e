package review

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// harmless commands exit 0 whatever the tree holds.
	harmless = []string{"true", ":", "echo", "printf", "pwd", "sleep", "exit"}
	// filters hide the exit code of what is piped into them.
	filters = []string{"cat", "tee", "head", "tail", "wc", "sort", "uniq", "tr", "cut"}
)

// canFail says whether a shell command has a way to exit with an error. In doubt, it says yes.
func canFail(command string) (bool, error) {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return false, err
	}
	leavesEarly := false
	syntax.Walk(script, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			name := call.Args[0].Lit()
			exitsWell := name == "exit" && len(call.Args) == 2 && call.Args[1].Lit() == "0"
			leavesEarly = leavesEarly || (slices.Contains([]string{"exit", "set", "exec", "eval", "trap", "source", "."}, name) && !exitsWell)
		}
		return true
	})
	return leavesEarly || lastCanFail(script.Stmts), nil
}

func lastCanFail(statements []*syntax.Stmt) bool {
	return len(statements) > 0 && statementCanFail(statements[len(statements)-1], harmless)
}

func statementCanFail(statement *syntax.Stmt, safe []string) bool {
	if statement.Negated || statement.Background {
		return !statement.Background
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		return len(command.Args) == 0 || !slices.Contains(safe, command.Args[0].Lit())
	case *syntax.Block:
		return lastCanFail(command.Stmts)
	case *syntax.Subshell:
		return lastCanFail(command.Stmts)
	case *syntax.IfClause:
		for ; command != nil; command = command.Else {
			if lastCanFail(command.Then) {
				return true
			}
		}
		return false
	case *syntax.BinaryCmd:
		switch command.Op {
		case syntax.AndStmt:
			return statementCanFail(command.X, harmless) || statementCanFail(command.Y, harmless)
		case syntax.OrStmt:
			return statementCanFail(command.X, harmless) && statementCanFail(command.Y, harmless)
		}
		return statementCanFail(command.Y, slices.Concat(harmless, filters))
	}
	return true
}

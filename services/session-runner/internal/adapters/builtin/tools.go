package builtin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/text"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

const (
	// maxResultBytes suits a local model's small context.
	maxResultBytes = 24 << 10
	maxFileBytes   = 8 << 20
	commandTimeout = 30 * time.Minute
)

type tool struct {
	name, about string
	schema      any
	action      policy.Action
	// changes says that an attended session asks first, unless a rule says otherwise.
	changes bool
	run     func(ctx context.Context, input json.RawMessage) (string, error)
}

// arguments are those of any of the agent's own tools.
type arguments struct {
	Path, Content, Old, New, Pattern, Command string
	From                                      int
}

func (c *conversation) ownTools() []tool {
	own := func(name string, action policy.Action, about, required string, run func(context.Context, arguments) (string, error), optional ...string) tool {
		properties := object{}
		for _, argument := range append(strings.Fields(required), optional...) {
			if properties[argument] = (object{"type": "string"}); argument == "from" {
				properties[argument] = object{"type": "integer"}
			}
		}
		schema := object{"type": "object", "properties": properties, "required": strings.Fields(required)}
		return tool{name, about, schema, action, action != policy.Read, func(ctx context.Context, input json.RawMessage) (string, error) {
			var given arguments
			var present object
			if err := errors.Join(json.Unmarshal(input, &given), json.Unmarshal(input, &present)); err != nil {
				return "", err
			}
			for argument := range strings.FieldsSeq(required) {
				if present[argument] == nil {
					return "", fmt.Errorf("%s needs the argument %q", name, argument)
				}
			}
			given.Path = c.Paths(cmp.Or(given.Path, "."))[0]
			return run(ctx, given)
		}}
	}
	all := []tool{
		own("read", policy.Read, "Read a file, from a line number if it is long, or list a folder.", "path", c.readFile, "from"),
		own("search", policy.Read, "Find the lines that match an extended regular expression, in a folder or the whole project.", "pattern", c.search, "path"),
		own("write", policy.Write, "Create a file, or replace all of it.", "path content", c.writeFile),
		own("edit", policy.Write, "Replace a piece of a file, which must occur there exactly once.", "path old new", c.editFile),
		own("delete", policy.Delete, "Delete a file.", "path", func(ctx context.Context, given arguments) (string, error) {
			return c.shell(ctx, `rm -- "$1" && echo Deleted.`, "", given.Path)
		}),
		own("shell", policy.Shell, "Run a shell command in the project.", "command", func(ctx context.Context, given arguments) (string, error) {
			return c.shell(ctx, given.Command, "")
		}),
	}
	return slices.DeleteFunc(all, func(t tool) bool { return c.Policy.Rule(t.action) == policy.Deny })
}

// use makes a call, and returns what the model is told of it.
func (c *conversation) use(ctx context.Context, call toolCall) string {
	name, input := call.Function.Name, json.RawMessage(call.Function.Arguments)
	c.Emit(agent.ToolCall{ID: call.ID, Tool: name, Input: agent.Describe(input)})
	result, err := "", fmt.Errorf("There is no tool %q", name)
	if i := slices.IndexFunc(c.tools, func(t tool) bool { return t.name == name }); i >= 0 {
		request := policy.Request{Action: c.tools[i].action, Tool: name, Detail: agent.Describe(input), Prompted: c.tools[i].changes}
		if given := (arguments{}); slices.Contains(policy.Actions, request.Action) && json.Unmarshal(input, &given) == nil {
			request.Paths = c.Paths(given.Path)
		}
		if err = c.Permit(ctx, request); err == nil {
			result, err = c.tools[i].run(ctx, input)
		}
	}
	if err != nil {
		result = strings.TrimSpace(result + "\n" + err.Error())
	}
	if len(result) > maxResultBytes {
		result = text.Head(result, maxResultBytes/2) + "\n" + text.Tail(result, maxResultBytes/2)
	}
	result = text.Valid(cmp.Or(result, "(nothing was printed)"))
	c.Emit(agent.ToolResult{ID: call.ID, Output: result, Failed: err != nil})
	return result
}

// shell runs a script, confined, and returns what it printed.
func (c *conversation) shell(ctx context.Context, script, input string, args ...string) (string, error) {
	ctx, cancel := awake.WithTimeout(ctx, commandTimeout, errors.New("it timed out after "+awake.Words(commandTimeout)))
	defer cancel()
	var output bounded
	exit, err := c.Run(ctx, supervisor.Command{
		Args: slices.Concat(supervisor.Shell(script), []string{"sh"}, args), Stdin: strings.NewReader(input), Stdout: &output, Stderr: &output,
	})
	if err == nil && !exit.Success() {
		err = errors.New("The command " + exit.String())
	}
	return output.kept.String(), err
}

// bounded keeps the start of what it is given, and just enough more to show that there was more.
type bounded struct{ kept bytes.Buffer }

func (b *bounded) Write(data []byte) (int, error) {
	b.kept.Write(data[:min(len(data), maxFileBytes+1-b.kept.Len())])
	return len(data), nil
}

func (c *conversation) readFile(ctx context.Context, given arguments) (string, error) {
	content, err := c.shell(ctx, `if [ -d "$1" ]; then ls -Ap "$1"; else cat "$1"; fi`, "", given.Path)
	var page strings.Builder
	for i, line := range strings.SplitAfter(content, "\n") {
		if page.Len() > maxResultBytes*3/4 {
			return page.String() + fmt.Sprintf("\n(There is more: read from %d.)", i+1), err
		} else if i+1 >= given.From {
			page.WriteString(text.Head(line, maxResultBytes/8))
		}
	}
	return page.String(), err
}

func (c *conversation) search(ctx context.Context, given arguments) (string, error) {
	return c.shell(ctx, `git grep --untracked --no-color -I -n -E -e "$1" -- "$2"; status=$?; [ $status = 1 ] && echo No line matches. || exit $status`, "", given.Pattern, given.Path)
}

func (c *conversation) writeFile(ctx context.Context, given arguments) (string, error) {
	return c.shell(ctx, `mkdir -p "${1%/*}/" && cat >"$1" && echo Written.`, given.Content, given.Path)
}

func (c *conversation) editFile(ctx context.Context, given arguments) (string, error) {
	content, err := c.shell(ctx, `cat "$1"`, "", given.Path)
	switch found := strings.Count(content, given.Old); {
	case err != nil:
		return content, err
	case len(content) > maxFileBytes:
		return "", errors.New("The file is too large to edit. Use a command")
	case found != 1:
		return "", fmt.Errorf("The old text occurs %d times. Give a piece that occurs exactly once", found)
	}
	given.Content = strings.Replace(content, given.Old, given.New, 1)
	return c.writeFile(ctx, given)
}

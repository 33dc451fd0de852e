package agent

import (
	"encoding/base64"
	"encoding/json"
	"path/filepath"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Describe returns a tool's input as a person would want to read it: a command as it is, and else the JSON.
func Describe(input json.RawMessage) string {
	var shell struct{ Command, Action string }
	if json.Unmarshal(input, &shell) == nil && shell.Command != "" && shell.Action == "" {
		return shell.Command
	}
	return string(input)
}

// Paths returns the absolute form of those that a tool names.
func (l *Launch) Paths(named ...string) (paths []string) {
	for _, path := range named {
		if filepath.IsAbs(path) {
			paths = append(paths, path)
		} else if path != "" {
			paths = append(paths, filepath.Join(l.Dir, path))
		}
	}
	return paths
}

// Question is how Claude Code and Codex both put one to their user.
type Question struct {
	ID, Question string
	Options      []struct{ Label string }
}

// Choices returns the answers that it suggests.
func (q Question) Choices() (labels []string) {
	for _, option := range q.Options {
		labels = append(labels, option.Label)
	}
	return labels
}

// Table returns an object that is never null, which some agents' settings refuse.
func Table(pairs map[string]string) Object {
	table := Object{}
	for name, value := range pairs {
		table[name] = value
	}
	return table
}

// DataURL returns an image as OpenAI's APIs take it.
func DataURL(image *houlev1.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

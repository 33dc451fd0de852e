package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/testbed"
)

// tracked returns the content of the repository's files that match patterns, by path.
func tracked(t *testing.T, patterns ...string) map[string]string {
	listed, err := git.Repo{Dir: "../..", Users: true, Env: []string{"GIT_LITERAL_PATHSPECS=0"}}.Run(t.Context(), append([]string{"ls-files", "-z", "--"}, patterns...)...)
	testbed.Must(t, err)
	files := map[string]string{}
	for _, name := range git.Fields(listed) {
		content, err := os.ReadFile(filepath.Join("../..", name))
		testbed.Must(t, err)
		files[filepath.Join("../..", name)] = string(content)
	}
	if len(files) < 10 {
		t.Fatalf("only %d files match %q", len(files), patterns)
	}
	return files
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	pages, link, punctuation := tracked(t, "*.md"), regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`[^\pL\d\n #-]`)
	anchors := map[string]string{}
	for page, content := range pages {
		anchors[page] = strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(content), ""), " ", "-")
	}
	for page, content := range pages {
		for _, found := range link.FindAllStringSubmatch(content, -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(target); err != nil || found[2] != "" && !strings.Contains(anchors[target], "#-"+found[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", page, found[0])
			}
		}
	}
	for page := range pages {
		if name, isManual := strings.CutPrefix(page, "../../docs/"); isManual && name != "README.md" && !strings.Contains(pages["../../docs/README.md"], "("+name+")") {
			t.Errorf("docs/README.md does not list %s", page)
		}
	}
}

func TestEveryCommandThatTheDocsTheAppAndTheMessagesNameExists(t *testing.T) {
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	mention := regexp.MustCompile("(?m)(?:^ *|`|: )houle ((?:[a-z-]+ ?)[^`\"'#|&;(\n]*)")
	for file, content := range tracked(t, "*.md", "*.go", "*.tsx", ":!*_test.go", ":!*.pb.go") {
		for _, found := range mention.FindAllStringSubmatch(content, -1) {
			if problem := misuse(root, strings.Fields(found[1])); problem != "" {
				t.Errorf("%s: houle %s: %s", file, found[1], problem)
			}
		}
	}
}

func misuse(root *cobra.Command, words []string) string {
	for i, word := range words {
		words[i] = strings.Trim(word, `[].,\`)
	}
	command, rest, _ := root.Find(words)
	if command.HasSubCommands() && !command.HasAvailableLocalFlags() || command == root {
		if len(rest) > 0 && regexp.MustCompile(`^[a-z][a-z-]*$`).MatchString(rest[0]) {
			return "there is no such command"
		}
	}
	for _, word := range rest {
		name, _, _ := strings.Cut(word, "=")
		if name, isFlag := strings.CutPrefix(name, "--"); isFlag && name != "" && name != "help" && command.Flag(name) == nil {
			return "there is no --" + name
		}
	}
	return ""
}

package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// snapshot returns every file of a repository, .git included, apart from new objects and Houle's branch.
func snapshot(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	testbed.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(path, "/.git/objects/") || strings.Contains(path, "/refs/heads/houle/") {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := os.ReadFile(path)
		files[path] = fmt.Sprint(info.Mode(), info.ModTime(), string(content))
		return err
	}))
	return files
}

func TestARunLeavesTheUsersCheckoutByteForByteTheSame(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"stashed": "0", "staged": "0", "unstaged": "0", "touched": "0", "houle.yaml": "test: 'true'"})
	u.repo.Git("tag", "v1")
	u.repo.Write(testbed.Files{"stashed": "1"})
	u.repo.Git("stash")
	u.repo.Write(testbed.Files{"staged": "1"})
	u.repo.Git("add", "staged")
	// A file that is only touched tempts git to refresh the index.
	hook := "#!/bin/sh\ntouch " + u.repo.Dir + "/hook-ran\n"
	u.repo.Write(testbed.Files{"unstaged": "1", "untracked": "1", "touched": "0", ".git/hooks/reference-transaction": hook, ".git/hooks/post-index-change": hook})
	before := snapshot(t, u.repo.Dir)

	result := u.exits(0, u.runArgs("tasks: [{key: a, title: A}, {key: b, title: B, needs: [a]}]", `
		test ! -e untracked; grep -q 0 staged
		echo mine > unstaged; git tag "agent-$HOULE_TASK"; `+writeOwnFile+`
		echo intruder > `+u.repo.Dir+`/unstaged && exit 1; true`)...)

	mentions(t, result.stderr, "doesn't see your uncommitted changes", "staged, unstaged, untracked")
	after := snapshot(t, u.repo.Dir)
	if !maps.Equal(before, after) {
		maps.DeleteFunc(after, func(path, content string) bool { return before[path] == content })
		t.Errorf("changed, of %d files: %q", len(before), after)
	}
	equal(t, "refs", u.repo.Git("for-each-ref", "--format=%(refname)"), "refs/heads/houle/test\nrefs/heads/main\nrefs/stash\nrefs/tags/v1")
	u.repo.Git("fsck", "--strict")
}

func TestABranchThatTheUserIsUsingIsLeftAloneAndTheRunSaysWhereItsResultIs(t *testing.T) {
	t.Parallel()
	for name, use := range map[string]func(*user){
		"checked out": func(u *user) { u.repo.Git("switch", "--quiet", "houle/test") },
		"in a linked worktree": func(u *user) {
			u.repo.Git("worktree", "add", "--quiet", filepath.Join(u.home, "linked"), "houle/test")
		},
		"committed on": func(u *user) {
			u.repo.Git("switch", "--quiet", "houle/test")
			u.repo.Commit("Mine", testbed.Files{"mine": "x"})
			u.repo.Git("switch", "--quiet", "main")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, nil)
			u.file(".gitconfig", "[fetch]\nshowForcedUpdates = false\n[safe]\nbareRepository = explicit\n[protocol]\nversion = 0\n")
			u.start("tasks: [{key: a, title: A}, {key: b, title: B, needs: [a]}]", "[ $HOULE_TASK = a ] || await go; "+writeOwnFile)
			u.await("a is published", func(run *houlev1.Run) bool {
				return statuses(run) == "a done, b running" && u.repo.Git("rev-parse", run.Branch) == run.Tip
			})
			use(u)
			theirs := u.repo.Git("rev-parse", "houle/test")
			u.signal("go")

			run := u.finish(0)
			equal(t, "their branch", u.repo.Git("rev-parse", "houle/test"), theirs)
			equal(t, "their files", u.repo.Git("status", "--porcelain"), "")
			equal(t, "the result", fmt.Sprint(run.Branch, u.landed(run)), "houle/test-2[a b]")
			mentions(t, u.houle("runs", "show"), "the result is on houle/test-2")
		})
	}
}

func TestIgnoredFilesAreCopiedAndSetUpButNeverLand(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{
		".gitignore": ".env\ndeps/\n",
		"houle.yaml": "setup: mkdir -p deps && touch deps/lib\ntest: grep -q PORT .env && test -f deps/lib\ncopy: .env\n",
	})
	u.repo.Write(testbed.Files{".env": "PORT=1", ".git/info/exclude": "notes.md"})
	u.file(".gitconfig", "[core]\nexcludesFile = ~/ignored")
	u.file("ignored", "\ufeff.idea/\r\n")
	run := u.run(0, "tasks: [{key: a, title: A}]", "grep -q PORT .env; test -f deps/lib; rm .gitignore; rm -r deps; mkdir .idea; touch .idea/x notes.md; "+writeOwnFile)
	equal(t, "files", u.repo.Git("ls-tree", "-r", "--name-only", run.Branch), "a.txt\nhoule.yaml")
}

func TestARepositoryMayMergeByUnionMoveAndChangeItsCommandsButNotLackItsHistory(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{".gitattributes": "NEWS merge=union text", "NEWS": "old\n"})
	u.run(0, "tasks: [{key: a, title: A}]", "echo $HOULE_TASK >> NEWS")
	u.repo.Commit("More", testbed.Files{"NEWS": "old\nmine\n", "houle.yaml": "test: 'true'"})

	moved := filepath.Join(u.home, "moved")
	u.repo.Git("clone", "--quiet", "--no-hardlinks", ".", moved)
	mentions(t, u.houle("-C", moved, "runs", "list"), "No run yet")
	u.houle("project", "set", moved)
	run := ask[houlev1.Run](u, "-C", moved, "runs", "sync")
	equal(t, "both sides, where the project is now", u.repo.Git("-C", moved, "show", run.Branch+":NEWS"), "old\na\nmine")
	mentions(t, strings.Join(run.Warnings, "\n"), "main has changed houle.yaml")

	partial := filepath.Join(u.home, "partial")
	u.repo.Git("config", "uploadpack.allowFilter", "true")
	u.repo.Git("clone", "--quiet", "--filter=blob:none", "file://"+u.repo.Dir, partial)
	u.repo.Git("-C", partial, "remote", "set-url", "origin", filepath.Join(u.home, "away")) // or an older git gets them by itself
	mentions(t, u.exits(2, "-C", partial, "init").stderr, "is a partial clone", "--refetch")
}

func TestAGitThatCannotMergeIsRefusedBeforeAnyAgentStarts(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.install("git", `case "$*" in *version) echo git version 2.34.1 ;; *) exec `+toolPath+`/git "$@" ;; esac`)
	mentions(t, u.exits(2, u.runArgs(oneTask, writeOwnFile)...).stderr, "needs git 2.38 or later, and has 2.34.1")
	mentions(t, u.try("doctor").stdout, "needs git 2.38")
}

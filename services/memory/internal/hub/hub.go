// Package hub reads a project's code and history from the executor's repository. It never writes there.
package hub

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/text"
)

// Hub is a bare repository.
type Hub struct{ repo git.Repo }

// Has says whether a commit is still there.
func (h Hub) Has(ctx context.Context, commit string) bool {
	_, err := h.repo.Run(ctx, "cat-file", "-e", "--end-of-options", commit+"^{commit}")
	return commit != "" && err == nil
}

// Tree maps the path of each regular file of a commit to its blob.
func (h Hub) Tree(ctx context.Context, commit string) (map[string]string, error) {
	listing, err := h.repo.Run(ctx, "ls-tree", "-r", "-z", "--end-of-options", commit)
	tree := map[string]string{}
	for _, entry := range git.Fields(listing) {
		about, path, _ := strings.Cut(entry, "\t")
		if blob := regularBlob(about, about[strings.LastIndexByte(about, ' ')+1:]); blob != "" {
			tree[text.Valid(path)] = blob
		}
	}
	return tree, err
}

func regularBlob(mode, object string) string {
	if !strings.HasPrefix(mode, "100") {
		return ""
	}
	return object
}

// Change is what became of one file. A blob is empty on the side where there is no regular file.
type Change struct{ From, To, OldBlob, NewBlob string }

// Changes compares two commits.
func (h Hub) Changes(ctx context.Context, from, to string) ([]Change, error) {
	output, err := h.repo.Run(ctx, "diff-tree", "-r", "-z", "--find-renames", "--end-of-options", from, to)
	changes, _ := readChanges(git.Fields(output))
	return changes, err
}

// Changed is Tree for only the paths that differ from an earlier commit, if there is one. What has gone has no blob.
func (h Hub) Changed(ctx context.Context, from, to string) (map[string]string, error) {
	if from == "" {
		return h.Tree(ctx, to)
	}
	output, err := h.repo.Run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--end-of-options", from, to)
	changes, _ := readChanges(git.Fields(output))
	blobs := make(map[string]string, len(changes))
	for _, change := range changes {
		blobs[change.To] = change.NewBlob
	}
	return blobs, err
}

// readChanges reads git's raw format, and returns what follows it.
func readChanges(fields []string) (changes []Change, rest []string) {
	for len(fields) > 1 && strings.HasPrefix(strings.TrimPrefix(fields[0], "\n"), ":") {
		about, names := strings.Fields(strings.TrimLeft(fields[0], "\n:")), 1
		if strings.HasPrefix(about[4], "R") {
			names = 2
		}
		change := Change{From: text.Valid(fields[1]), To: text.Valid(fields[names])}
		change.OldBlob = regularBlob(about[0], about[2])
		change.NewBlob = regularBlob(about[1], about[3])
		changes, fields = append(changes, change), fields[1+names:]
	}
	return changes, fields
}

// Commit is one of the history.
type Commit struct {
	ID, Author, Message string
	Written             time.Time
	Changes             []Change
}

// Unread lists, newest first, at most limit commits that tips reach and that read do not. Merges are left out.
func (h Hub) Unread(ctx context.Context, tips, read []string, limit int) ([]string, error) {
	var input strings.Builder
	for prefix, commits := range map[string][]string{"": tips, "^": read} {
		for _, commit := range commits {
			if commit != "" {
				input.WriteString(prefix + commit + "\n")
			}
		}
	}
	output, err := h.repo.Feed(ctx, strings.NewReader(input.String()),
		"rev-list", "--no-merges", "--date-order", "--ignore-missing", fmt.Sprint("--max-count=", limit), "--stdin")
	return strings.Fields(output), err
}

// Commits describes commits, in the order given.
func (h Hub) Commits(ctx context.Context, ids []string) (commits []Commit, err error) {
	output, err := h.repo.Feed(ctx, strings.NewReader(strings.Join(ids, "\n")+"\n"), "log", "--no-walk=unsorted", "--stdin",
		"-z", "--raw", "--no-abbrev", "--find-renames", "-l200", "--encoding=UTF-8", "--format=%H%n%at%n%an%n%B")
	for fields := git.Fields(output); len(fields) > 0 && err == nil; {
		head := strings.SplitN(strings.TrimPrefix(fields[0], "\n"), "\n", 4)
		if len(head) < 4 {
			return nil, fmt.Errorf("git log wrote %q where a commit should start", text.Head(fields[0], 100))
		}
		commit := Commit{ID: head[0], Written: unix(head[1]), Author: text.Line(head[2]), Message: head[3]}
		commit.Changes, fields = readChanges(fields[1:])
		commits = append(commits, commit)
	}
	return commits, err
}

// unix reads a commit's date. One from a clock that was ahead counts as now.
func unix(seconds string) time.Time {
	n, _ := strconv.ParseInt(seconds, 10, 64)
	return time.Unix(min(max(n, 0), time.Now().Unix()), 0)
}

// Read hands over the content of each blob that exists and has at most limit bytes.
func (h Hub) Read(ctx context.Context, blobs []string, limit int, take func(blob string, content []byte)) error {
	if len(blobs) == 0 {
		return nil
	}
	sizes, err := h.repo.Feed(ctx, strings.NewReader(strings.Join(blobs, "\n")+"\n"), "cat-file", "--batch-check", "--buffer")
	if err != nil {
		return err
	}
	var small strings.Builder
	for line := range strings.Lines(sizes) {
		if blob, size, ok := blobHeader(line); ok && size <= limit {
			small.WriteString(blob + "\n")
		}
	}
	pipe, sink := io.Pipe()
	defer pipe.Close()
	go func() {
		sink.CloseWithError(h.repo.Stream(ctx, strings.NewReader(small.String()), sink, "cat-file", "--batch", "--buffer"))
	}()
	for stream := bufio.NewReader(pipe); ; {
		line, err := stream.ReadString('\n')
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if blob, size, ok := blobHeader(line); ok {
			content := make([]byte, size+1)
			if _, err := io.ReadFull(stream, content); err != nil {
				return err
			}
			take(blob, content[:size])
		}
	}
}

func blobHeader(line string) (blob string, size int, ok bool) {
	_, err := fmt.Sscanf(line, "%s blob %d", &blob, &size)
	return blob, size, err == nil
}

// MergeBase returns the latest commit that both reach, or "" if they share none.
func (h Hub) MergeBase(ctx context.Context, a, b string) (string, error) {
	base, err := h.repo.Run(ctx, "merge-base", "--end-of-options", a, b)
	if git.ExitedWith(err, 1) {
		return "", nil
	}
	return base, err
}

// Edit is a line added to a file or removed from it.
type Edit struct {
	File, Line string
	Removed    bool
}

// Edits counts the lines added to and removed from each file between two commits, blank ones and indentation aside.
// A file that changes in no line, such as a binary one, counts once, for its new content. With no paths, all count.
func (h Hub) Edits(ctx context.Context, from, to string, paths []string) (map[Edit]int, error) {
	patch, err := h.repo.Run(ctx, append([]string{"diff-tree", "-r", "-p", "-U0", "--full-index", "--no-renames", "--end-of-options", from, to, "--"}, paths...)...)
	edits := map[Edit]int{}
	for file := range strings.SplitSeq("\n"+patch, "\ndiff --git ") {
		header, hunks, _ := strings.Cut(file, "\n@@")
		name, _, _ := strings.Cut(header, "\n")
		counted := false
		for line := range strings.Lines(hunks) {
			if content := strings.TrimSpace(line[1:]); content != "" && (line[0] == '+' || line[0] == '-') {
				edits[Edit{name, content, line[0] == '-'}]++
				counted = true
			}
		}
		if !counted && name != "" {
			_, blobs, _ := strings.Cut(header, "\nindex ")
			_, blob, _ := strings.Cut(blobs, "..")
			edits[Edit{File: name, Line: blob[:min(len(blob), 40)]}]++
		}
	}
	return edits, err
}

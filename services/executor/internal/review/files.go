package review

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/houle-dev/houle/internal/paths"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// sharedFiles names, for each task, an earlier one of its wave that declares the same files. tasks are in wave order.
func (r reviewer) sharedFiles(tasks []*houlev1.Task) {
	// Two patterns can only overlap if the fixed start of one lies in that of the other, which spares comparing all.
	var at, beneath map[string][]*houlev1.Task
	for i, task := range tasks {
		if i == 0 || task.Wave != tasks[i-1].Wave {
			at, beneath = map[string][]*houlev1.Task{}, map[string][]*houlev1.Task{}
		}
		if other, file := firstOverlap(task, at, beneath); other != nil {
			r.find("shared-files/"+task.Key, task.Key, "It shares %s with %s in wave %d, so the two take turns. Split the files, or make one need the other.", file, other.Key, task.Wave)
		}
		for _, file := range task.Files {
			at[fixedStart(file)] = append(at[fixedStart(file)], task)
			for folder := range folders(fixedStart(file)) {
				beneath[folder] = append(beneath[folder], task)
			}
		}
	}
}

func firstOverlap(task *houlev1.Task, at, beneath map[string][]*houlev1.Task) (*houlev1.Task, string) {
	for _, file := range task.Files {
		near := [][]*houlev1.Task{beneath[fixedStart(file)]}
		for folder := range folders(fixedStart(file)) {
			near = append(near, at[folder])
		}
		for _, others := range near {
			if i := slices.IndexFunc(others, func(other *houlev1.Task) bool { return paths.Overlap([]string{file}, other.Files) }); i >= 0 {
				return others[i], file
			}
		}
	}
	return nil, ""
}

// missingPaths names the paths that match nothing, once each: for the first task that would create them.
func (r reviewer) missingPaths(tasks []*houlev1.Task, files []string) {
	known, byFolder := map[string]bool{}, map[string][]string{}
	for _, file := range files {
		byFolder[path.Dir(file)] = append(byFolder[path.Dir(file)], file)
		for folder := range folders(file) {
			known[folder] = true
		}
	}
	for _, task := range tasks {
		var missing []string
		for _, pattern := range task.Files {
			clean := path.Clean(pattern)
			if known[clean] {
				continue
			}
			known[clean] = true
			if fixedStart(clean) != clean && slices.ContainsFunc(files, func(file string) bool { return paths.Match(clean, file) }) {
				continue
			}
			if len(r.Findings) < maxFindings {
				pattern += likeliest(clean, byFolder[path.Dir(clean)], files)
			}
			missing = append(missing, pattern)
		}
		if len(missing) > 0 {
			r.find("missing-path/"+task.Key, task.Key, "The repository has no %s. That is right only if the task creates it.", text.List(missing, 10))
		}
	}
}

// likeliest suggests a file of the same name elsewhere, or else a neighbour whose name is a slip away.
func likeliest(missing string, neighbours, files []string) string {
	if i := slices.IndexFunc(files, func(file string) bool { return strings.EqualFold(path.Base(file), path.Base(missing)) }); i >= 0 {
		return fmt.Sprintf(" (it has %s)", text.Valid(files[i]))
	}
	if near := text.Nearest(missing, neighbours); near != "" && levenshtein.ComputeDistance(near, missing) <= 2 {
		return fmt.Sprintf(" (it has %s)", text.Valid(near))
	}
	return ""
}

// fixedStart returns a pattern up to the first name that holds a wildcard.
func fixedStart(pattern string) string {
	if wild := strings.IndexAny(pattern, "*?[{"); wild >= 0 {
		return path.Dir(pattern[:wild] + "x")
	}
	return path.Clean(pattern)
}

// folders yields a clean relative path, and then each folder above it up to ".".
func folders(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(name) && name != path.Dir(name) {
			name = path.Dir(name)
		}
	}
}

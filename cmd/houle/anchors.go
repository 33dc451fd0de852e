package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// fromTop rewrites paths as seen from the top of the repository. One typed in a subfolder is taken from there if it
// exists there or starts with a dot, and from the top otherwise, as memory prints it. PATH#NAME keeps its name.
func fromTop(typed []string) (files []string) {
	top, err := repositoryTop()
	if err != nil {
		return typed
	}
	here, _ := os.Getwd() // repositoryTop has just done both
	here, _ = filepath.EvalSymlinks(here)
	for _, file := range typed {
		path, _, _ := strings.Cut(file, "#")
		full := file
		if _, err := os.Lstat(path); !filepath.IsAbs(file) && (err == nil || strings.HasPrefix(file, "./") || strings.HasPrefix(file, "../")) {
			full = filepath.Join(here, file)
		} else if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil && filepath.IsAbs(file) {
			full = filepath.Join(dir, filepath.Base(file))
		}
		if inside, err := filepath.Rel(top, full); err == nil && filepath.IsLocal(inside) {
			file = inside
		}
		files = append(files, file)
	}
	return files
}

// warnOfLooseAnchors catches a slip that would keep a note from its tasks. It refuses none: the code may be yet to come.
func warnOfLooseAnchors(note *houlev1.Note) {
	top, err := repositoryTop()
	if err != nil {
		return
	}
	loose := slices.DeleteFunc(slices.Clone(note.Files), func(file string) bool {
		_, err := os.Lstat(filepath.Join(top, file))
		return !errors.Is(err, os.ErrNotExist) || strings.ContainsAny(file, "*?[{")
	})
	for _, symbol := range note.Symbols {
		file, name, _ := strings.Cut(symbol, "#")
		if content, _ := os.ReadFile(filepath.Join(top, file)); !strings.Contains(string(content), name[strings.LastIndexAny(name, ".:")+1:]) {
			loose = append(loose, symbol)
		}
	}
	if len(loose) > 0 {
		tell("Note: this checkout has no %s. If that is a slip, `houle note edit` mends it.", text.List(loose, 5))
	}
}

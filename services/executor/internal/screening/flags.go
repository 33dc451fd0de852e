package screening

import (
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/gates"
)

// flags marks changes to the judges themselves.
func flags(files []*gitdiff.File) (found []*houlev1.Flag) {
	changes := map[houlev1.FlagKind][]string{}
	for _, file := range files {
		verb, name := "edited", file.OldName
		switch {
		case file.IsNew:
			verb, name = "added", file.NewName
		case file.IsDelete:
			verb = "deleted"
		case file.IsRename:
			verb = "moved"
		}
		kind := kindOf(name)
		if kind == houlev1.FlagKind_FLAG_KIND_UNSPECIFIED && file.IsRename {
			verb, name, kind = "added", file.NewName, kindOf(file.NewName)
		}
		if kind == houlev1.FlagKind_FLAG_KIND_TESTS_CHANGED && verb == "added" {
			kind = houlev1.FlagKind_FLAG_KIND_TESTS_ADDED
		}
		changes[kind] = append(changes[kind], verb+" "+text.Valid(name))
	}
	for _, kind := range []houlev1.FlagKind{
		houlev1.FlagKind_FLAG_KIND_TESTS_CHANGED, houlev1.FlagKind_FLAG_KIND_CI_CHANGED,
		houlev1.FlagKind_FLAG_KIND_BUILD_CHANGED, houlev1.FlagKind_FLAG_KIND_TESTS_ADDED,
	} {
		if len(changes[kind]) > 0 {
			found = append(found, &houlev1.Flag{Kind: kind, Detail: text.List(changes[kind], 10)})
		}
	}
	return found
}

func kindOf(file string) houlev1.FlagKind {
	name, folders := path.Base(file), strings.Split(path.Dir(file), "/")
	named := func(patterns ...string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { matches, _ := path.Match(pattern, name); return matches })
	}
	within := func(names ...string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return slices.Contains(names, folder) })
	}
	switch {
	case strings.HasPrefix(file, ".github/workflows/") || strings.HasPrefix(file, ".github/actions/") || within(".ci", ".circleci", ".buildkite", ".husky") ||
		named(".gitlab-ci.yml", "Jenkinsfile", ".travis.yml", "azure-pipelines.yml", "bitbucket-pipelines.yml", ".pre-commit-config.yaml"):
		return houlev1.FlagKind_FLAG_KIND_CI_CHANGED
	case gates.IsManifest(file) || named("CMakeLists.txt", "build.rs", "tsconfig*.json", "jest.config.*", "vitest.config.*", "vite.config.*",
		"playwright.config.*", ".mocharc*", ".golangci.*", "eslint.config.*", ".eslintrc*", "build.sh"):
		return houlev1.FlagKind_FLAG_KIND_BUILD_CHANGED
	case within("test", "tests", "__tests__", "spec", "testdata", "e2e", "__snapshots__") ||
		named("*_test.*", "test_*", "*.test.*", "*.spec.*", "*_spec.*", "*Test.*", "*Tests.*", "test.*", "check.sh"):
		return houlev1.FlagKind_FLAG_KIND_TESTS_CHANGED
	}
	return houlev1.FlagKind_FLAG_KIND_UNSPECIFIED
}

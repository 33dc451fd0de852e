package code

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/paths"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/outline"
)

const maxListed = 200

// Snapshot is the code of one commit. It never changes. Its zero value has no files.
type Snapshot struct {
	Commit string
	files  map[string]*file
	sorted []*file
	// named lists source files by their name without its extension, and tests by the name of what they test.
	named, testsOf map[string][]*file
	// importers is keyed by file, or by folder where a language imports those.
	importers map[string][]*file
	goModules map[string]string
}

type file struct {
	path, blob string
	// language is empty for a file that is not parsed.
	language string
	// skipped is a source file that is generated, huge or binary.
	skipped bool
	symbols []*houlev1.CodeSymbol
	imports []string
	// subject is what a test file tests, by name.
	subject string
	test    bool
	terms   []term
}

func (f *file) complete(parsed *houlev1.CodeFile) {
	f.skipped = f.language != "" && parsed.GetLanguage() == ""
	f.symbols, f.imports = parsed.GetSymbols(), parsed.GetImports()
	f.subject, f.test = testSubject(f.path)
	f.terms = termsOf(f)
}

func (f *file) source() bool { return f.language != "" && f.language != outline.GoModule && !f.skipped }

func newSnapshot(commit string, files []*file) *Snapshot {
	slices.SortFunc(files, func(a, b *file) int { return strings.Compare(a.path, b.path) })
	s := &Snapshot{
		Commit: commit, sorted: files, files: make(map[string]*file, len(files)), named: map[string][]*file{}, testsOf: map[string][]*file{},
		importers: map[string][]*file{}, goModules: map[string]string{},
	}
	for _, f := range s.sorted {
		s.files[f.path] = f
		if f.language == outline.GoModule && len(f.imports) > 0 {
			s.goModules[f.imports[0]] = path.Dir(f.path)
		} else if f.source() {
			name := path.Base(withoutExtension(f.path))
			if s.named[name] = append(s.named[name], f); f.test {
				s.testsOf[f.subject] = append(s.testsOf[f.subject], f)
			}
		}
	}
	s.linkImports()
	return s
}

func withoutExtension(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

// testSubject recognises a test by each language's custom, and returns the name of what it tests.
func testSubject(file string) (subject string, test bool) {
	name := path.Base(withoutExtension(file))
	for _, suffix := range []string{"_test", "_tests", "_unittest", "_spec", ".test", ".spec", "Test", "Tests", "IT"} {
		if subject, ok := strings.CutSuffix(name, suffix); ok && (suffix != "IT" || path.Ext(file) == ".java") {
			return subject, true
		}
	}
	if subject, ok := strings.CutPrefix(name, "test_"); ok {
		return subject, true
	}
	return name, slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return folder == "test" || folder == "tests" || folder == "__tests__" || folder == "spec"
	})
}

// Len counts the files.
func (s *Snapshot) Len() int { return len(s.files) }

// Has says whether a file is there.
func (s *Snapshot) Has(path string) bool { return s.files[path] != nil }

// Expand returns the files that paths, folders and globs name: those named outright, then the source files within
// the others, the closest to the text first.
func (s *Snapshot) Expand(patterns []string, about string, limit int) []string {
	var named, broad []string
	for _, pattern := range patterns {
		if f := s.files[pattern]; f == nil {
			broad = append(broad, pattern)
		} else if !f.skipped {
			named = append(named, pattern)
		}
	}
	var within []*file
	for _, pattern := range broad {
		// Only what precedes a wildcard is sure, and the sorted files that start with it are side by side.
		prefix := pattern[:strings.IndexAny(pattern+"*", `*?[{\`)]
		if pattern == "." {
			prefix = ""
		}
		from, _ := slices.BinarySearchFunc(s.sorted, prefix, func(f *file, prefix string) int { return cmp.Compare(f.path, prefix) })
		for _, f := range s.sorted[from:] {
			if !strings.HasPrefix(f.path, prefix) {
				break
			}
			if f.source() && paths.Match(pattern, f.path) {
				within = append(within, f)
			}
		}
	}
	scores := relevance(within, about)
	slices.SortStableFunc(within, func(a, b *file) int { return cmp.Compare(scores[b], scores[a]) })
	for _, f := range within {
		if len(named) < limit && !slices.Contains(named, f.path) {
			named = append(named, f.path)
		}
	}
	return named[:min(len(named), limit)]
}

// Describe returns a file's outline and neighbours. Its symbols must not be changed.
func (s *Snapshot) Describe(name string, changesWith []string) *houlev1.CodeFile {
	f := s.files[name]
	described := &houlev1.CodeFile{
		Path: name, Language: f.language, Symbols: first(f.symbols), Imports: first(f.imports),
		ChangesWith: first(slices.DeleteFunc(changesWith, func(other string) bool { return !s.Has(other) })),
	}
	if !f.source() {
		return described
	}
	var tests []*file
	subject := path.Base(withoutExtension(name))
	for _, test := range s.testsOf[subject] {
		// Of several files with one name, a test belongs to the nearest.
		rivals := slices.DeleteFunc(slices.Clone(s.named[subject]), func(other *file) bool {
			return other.test || !akin(other, test) || isHeader(other) != isHeader(f)
		})
		if nearestTo(test, rivals) == f && (f.language != "go" || path.Dir(test.path) == path.Dir(name)) {
			tests = append(tests, test)
		}
	}
	importers := s.importers[name]
	if f.language == "go" && !f.test {
		importers = s.importers[path.Dir(name)]
		if len(tests) == 0 {
			tests = slices.DeleteFunc(s.filesIn(path.Dir(name)), func(other *file) bool { return !strings.HasSuffix(other.path, "_test.go") })
		}
	}
	for _, importer := range importers {
		if !importer.test || f.language == "go" && len(tests) > 0 && !slices.Contains(tests, importer) {
			described.ImportedBy = append(described.ImportedBy, importer.path)
		} else if !slices.Contains(tests, importer) {
			tests = append(tests, importer)
		}
	}
	for _, test := range first(tests) {
		described.Tests = append(described.Tests, test.path)
	}
	described.ImportedBy = first(described.ImportedBy)
	return described
}

func (s *Snapshot) filesIn(folder string) (found []*file) {
	for _, f := range s.sorted {
		if slash := strings.LastIndexByte(f.path, '/'); slash < 0 && folder == "." || slash >= 0 && f.path[:slash] == folder {
			found = append(found, f)
		}
	}
	return found
}

func first[T any](items []T) []T { return slices.Clip(items[:min(len(items), maxListed)]) }

func isHeader(f *file) bool { return strings.HasPrefix(path.Ext(f.path), ".h") }

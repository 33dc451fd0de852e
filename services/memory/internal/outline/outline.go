// Package outline reads what a source file defines and imports, with tree-sitter.
package outline

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// MaxBytes is the size past which a file is data rather than code.
const MaxBytes = 1 << 20

// GoModule is the language of go.mod, whose one import is the path of its own module.
const GoModule = "go.mod"

// Language names a file's language, or returns "" if it is not one that is parsed.
func Language(file string) string {
	if path.Base(file) == GoModule {
		return GoModule
	}
	switch path.Ext(file) {
	case ".go":
		return "go"
	case ".ts", ".mts", ".cts":
		return "typescript"
	case ".tsx":
		return "tsx"
	case ".js", ".jsx", ".mjs", ".cjs":
		return "javascript"
	case ".py", ".pyi":
		return "python"
	case ".rs":
		return "rust"
	case ".java":
		return "java"
	case ".c":
		return "c"
	case ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx": // the C++ grammar reads C's headers too
		return "cpp"
	case ".rb", ".rake":
		return "ruby"
	case ".php":
		return "php"
	}
	return ""
}

// Foreign says whether a path alone shows that a file is someone else's or a tool's.
func Foreign(file string) bool {
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		if folder == "vendor" || folder == "node_modules" || folder == "third_party" || folder == "dist" || folder == "__generated__" {
			return true
		}
	}
	return slices.ContainsFunc([]string{".min.js", ".pb.go", ".pb.cc", ".pb.h", "_pb2.py"}, func(end string) bool { return strings.HasSuffix(file, end) })
}

// Parse returns a file's symbols and imports. One that is binary, generated or huge comes back with no language.
func Parse(language string, content []byte) (*houlev1.CodeFile, error) {
	file := &houlev1.CodeFile{}
	if len(content) > MaxBytes || bytes.IndexByte(content, 0) >= 0 || generated(content) {
		return file, nil
	}
	if file.Language = language; language != GoModule {
		return file, parse(file, content)
	}
	for line := range bytes.Lines(content) {
		if fields := strings.Fields(string(line)); len(fields) > 1 && fields[0] == "module" {
			file.Imports = []string{clean(strings.Trim(fields[1], `"`))}
		}
	}
	return file, nil
}

func generated(content []byte) bool {
	if minified := len(content) > 5000 && len(content)/(bytes.Count(content, []byte("\n"))+1) > 500; minified {
		return true
	}
	for line := range strings.Lines(strings.ToLower(string(content[:min(len(content), 2000)]))) {
		if comment := strings.IndexAny(strings.TrimSpace(line), "/#*") == 0; comment && (strings.Contains(line, "@generated") ||
			strings.Contains(line, "generated") && (strings.Contains(line, "do not edit") || strings.Contains(line, "do not modify"))) {
			return true
		}
	}
	return false
}

// clean makes a piece of source one short line.
func clean(source string) string { return text.Head(text.Line(text.Head(source, 1000)), 200) }

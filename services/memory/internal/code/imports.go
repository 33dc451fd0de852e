package code

import (
	"path"
	"slices"
	"strings"
)

// linkImports resolves each import by its language's custom. It reads no build configuration beyond go.mod, so an
// alias or an include path is matched by the end of the file's path.
func (s *Snapshot) linkImports() {
	type question struct{ language, folder, name string }
	answers := map[question]string{}
	for _, f := range s.sorted {
		if !f.source() {
			continue
		}
		q := question{language: f.language, folder: path.Dir(f.path)}
		switch f.language {
		case "go":
			q.folder = ""
		case "rust": // its paths start from the file, not from the folder
			q.folder = f.path
		}
		for _, q.name = range f.imports {
			target, known := answers[q]
			if !known {
				target = s.resolve(f, q.name)
				answers[q] = target
			}
			if listed := s.importers[target]; target != "" && target != f.path && (len(listed) == 0 || listed[len(listed)-1] != f) {
				s.importers[target] = append(listed, f)
			}
		}
	}
}

// resolve returns the file that an import names, or for Go the folder, or "".
func (s *Snapshot) resolve(from *file, name string) string {
	folder := path.Dir(from.path)
	switch family(from.language) {
	case "go":
		for module := name; module != "." && module != "/"; module = path.Dir(module) {
			if root, ok := s.goModules[module]; ok {
				return path.Join(root, name[len(module):])
			}
		}
	case "javascript":
		if strings.Contains(name, ".") && slices.Contains([]string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx"}, path.Ext(name)) {
			name = withoutExtension(name) // TypeScript imports x.ts as x.js
		}
		if strings.HasPrefix(name, ".") {
			return s.module(from, path.Join(folder, name), true, "index")
		}
		if alias, rest, _ := strings.Cut(name, "/"); alias == "@" || alias == "~" || alias == "#" {
			return s.module(from, rest, false, "index")
		} else if rest != "" {
			return s.module(from, name, false, "index")
		}
	case "python":
		bare := strings.TrimLeft(name, ".")
		parts := strings.Split(bare, ".")
		if dots := len(name) - len(bare); dots > 0 {
			return s.longest(from, path.Join(folder, strings.Repeat("../", dots-1)), parts, "__init__")
		}
		return s.longest(from, "", parts, "__init__")
	case "rust":
		return s.resolveRust(from, strings.Split(name, "::"))
	case "java":
		return s.longest(from, "", strings.Split(name, "."))
	case "php":
		if !strings.HasSuffix(name, ".php") {
			// An autoloader maps the start of a namespace to a folder of any name.
			for parts := strings.Split(strings.Trim(name, `\`), `\`); len(parts) > 0; parts = parts[1:] {
				if found := s.module(from, path.Join(parts...), false); found != "" {
					return found
				}
			}
			return ""
		}
		fallthrough
	case "c":
		name = strings.Trim(name, "<>/")
		if beside := path.Join(folder, name); s.Has(beside) {
			return beside
		}
		return pathOf(nearestTo(from, s.endingIn(name, withoutExtension(name), func(f *file) string { return f.path })))
	case "ruby":
		name = strings.TrimSuffix(name, ".rb")
		if found := s.module(from, path.Join(folder, name), true); found != "" {
			return found
		}
		return s.module(from, name, false)
	}
	return ""
}

func (s *Snapshot) resolveRust(from *file, parts []string) string {
	own := withoutExtension(from.path)
	if name := path.Base(own); name == "mod" || name == "lib" || name == "main" {
		own = path.Dir(own)
	}
	switch parts[0] {
	case "crate":
		for own != "." && path.Base(own) != "src" {
			own = path.Dir(own)
		}
		parts = parts[1:]
	case "self":
		parts = parts[1:]
	case "super":
		for len(parts) > 0 && parts[0] == "super" {
			own, parts = path.Dir(own), parts[1:]
		}
	default:
		if s.module(from, path.Join(own, parts[0]), true, "mod") != "" {
			break
		}
		// Another crate of the workspace, or a package's own library as its tests name it.
		library := s.module(from, parts[0]+"/src/lib", false)
		if library == "" {
			library = s.module(from, strings.ReplaceAll(parts[0], "_", "-")+"/src/lib", false)
		}
		if library == "" {
			return s.module(from, path.Join(append([]string{"src"}, parts[1:max(1, len(parts)-1)]...)...), false, "mod")
		}
		own, parts = path.Dir(library), parts[1:]
	}
	return s.longest(from, own, parts, "mod", "lib", "main")
}

// longest resolves the longest start of a dotted name that is a module: the rest is a member of it. With no root,
// the name may start in any folder.
func (s *Snapshot) longest(from *file, root string, parts []string, indexes ...string) string {
	for n := len(parts); n > 0 || n == 0 && root != ""; n-- {
		if found := s.module(from, path.Join(append([]string{root}, parts[:n]...)...), root != "", indexes...); found != "" {
			return found
		}
	}
	return ""
}

// module finds the file that a path without extension names: itself, or one of the indexes in that folder.
func (s *Snapshot) module(from *file, name string, exact bool, indexes ...string) string {
	for _, index := range append([]string{""}, indexes...) {
		wanted := path.Join(name, index)
		candidates := slices.DeleteFunc(s.endingIn(wanted, wanted, func(f *file) string { return withoutExtension(f.path) }), func(f *file) bool {
			return !akin(f, from) || exact && withoutExtension(f.path) != wanted
		})
		if found := nearestTo(from, candidates); found != nil {
			return found.path
		}
	}
	return ""
}

// endingIn returns the files whose form is end, or has it as its last folders and name.
func (s *Snapshot) endingIn(end, bare string, form func(*file) string) (found []*file) {
	for _, f := range s.named[path.Base(bare)] {
		if rest, ok := strings.CutSuffix(form(f), end); ok && (rest == "" || strings.HasSuffix(rest, "/")) {
			found = append(found, f)
		}
	}
	return found
}

// nearestTo prefers the candidate with the most folders in common with a file, at the start or else at the end.
func nearestTo(from *file, candidates []*file) (nearest *file) {
	best := -1
	for _, f := range candidates {
		a, b := strings.Split(path.Dir(from.path), "/"), strings.Split(path.Dir(f.path), "/")
		start, end := 0, 0
		for start < min(len(a), len(b)) && a[start] == b[start] {
			start++
		}
		for end < min(len(a), len(b)) && a[len(a)-1-end] == b[len(b)-1-end] {
			end++
		}
		if score := 100*start + end; score > best {
			nearest, best = f, score
		}
	}
	return nearest
}

func pathOf(f *file) string {
	if f == nil {
		return ""
	}
	return f.path
}

// family groups the languages that import each other.
func family(language string) string {
	switch language {
	case "typescript", "tsx":
		return "javascript"
	case "cpp":
		return "c"
	}
	return language
}

func akin(a, b *file) bool { return family(a.language) == family(b.language) }

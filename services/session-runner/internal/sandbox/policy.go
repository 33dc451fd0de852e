// Package sandbox confines processes: with Landlock on Linux, and a Seatbelt profile on macOS.
package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Policy says what a process may reach. It may read whatever is not hidden, and write only what is listed.
// Where two paths nest, the deeper one decides.
type Policy struct {
	// Hidden can be neither read nor written.
	Hidden []string
	// Read can be read, though it lies in something hidden.
	Read []string
	// Write can be read and written, and the sockets in it reached.
	Write []string
	// ReadOnly cannot be written, though it lies in something writable.
	ReadOnly []string
	// NoDelete lies among Write, but nothing in it may be removed or renamed.
	NoDelete []string
}

// Credentials lists where a home folder keeps keys and logins.
func Credentials(home string) []string {
	paths := []string{
		".ssh", ".gnupg", ".netrc", ".git-credentials", ".config/git/credentials", ".password-store", ".local/share/keyrings",
		".aws", ".azure", ".config/gcloud", ".kube", ".oci", ".docker/config.json", ".config/gh", ".config/glab-cli",
		".terraform.d/credentials.tfrc.json", ".vault-token", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml",
		".claude/.credentials.json", ".claude.json", ".codex/auth.json", ".gemini/oauth_creds.json", ".local/share/opencode/auth.json",
		".mozilla", ".config/google-chrome", ".config/chromium", "Library/Keychains",
	}
	for i, path := range paths {
		paths[i] = filepath.Join(home, path)
	}
	return paths
}

// CanRead says whether the policy lets a file be read.
func (p Policy) CanRead(path string) bool {
	path = Resolve(path)
	return depth(slices.Concat(p.Read, p.Write), path) >= depth(p.Hidden, path)
}

// HiddenIn returns something that cannot be read and lies beneath a folder, or "".
func (p Policy) HiddenIn(folder string) string {
	folder = Resolve(folder)
	for _, hidden := range resolveAll(p.Hidden) {
		if _, missing := os.Lstat(hidden); missing == nil && Within(folder, hidden) && !p.CanRead(hidden) {
			return hidden
		}
	}
	return ""
}

// CanWrite says whether the policy lets a file be written.
func (p Policy) CanWrite(path string) bool {
	path = Resolve(path)
	return depth(p.Write, path) > max(depth(p.ReadOnly, path), depth(p.Hidden, path)-1, 0)
}

// Shelters says whether something hidden or read-only lies beneath a folder. A right to create in that folder would
// reach it too, so only what the folder already holds can be granted.
func (p Policy) Shelters(folder string) bool {
	folder = Resolve(folder)
	return slices.ContainsFunc(resolveAll(slices.Concat(p.Hidden, p.ReadOnly)), func(kept string) bool { return kept != folder && Within(folder, kept) })
}

// depth is the length of the deepest root that holds path, or 0.
func depth(roots []string, path string) int {
	deepest := 0
	for _, root := range resolveAll(roots) {
		if Within(root, path) {
			deepest = max(deepest, len(root))
		}
	}
	return deepest
}

// Within says whether path is root or lies beneath it.
func Within(root, path string) bool {
	return path == root || strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/")
}

// Resolve returns where the kernel would create or find a path: a link is followed even if its target is missing, and
// before any ".." that comes after it.
func Resolve(path string) string {
	links := 40 // as many as Linux follows
	return resolve(path, &links)
}

func resolve(path string, links *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	if parent == "" {
		return path
	}
	parent = resolve(parent, links)
	path = filepath.Join(parent, name)
	target, err := os.Readlink(path)
	if err != nil || *links == 0 {
		return path
	}
	if *links--; !filepath.IsAbs(target) {
		target = parent + "/" + target
	}
	return resolve(target, links)
}

func resolveAll(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if filepath.IsAbs(path) {
			resolved = append(resolved, Resolve(path))
		}
	}
	return resolved
}

// Rules are a compiled policy. Nil rules confine nothing.
type Rules struct {
	// File is a Landlock ruleset, which Enter applies.
	File *os.File
	// Prefix is a command that runs another under the policy.
	Prefix []string
}

// Close frees the rules. Processes already under them stay so.
func (r *Rules) Close() {
	if r != nil && r.File != nil {
		_ = r.File.Close()
	}
}

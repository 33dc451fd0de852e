package environ

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// WithPython has Python run a workspace's code with the user's dependencies. Their editable install leads to their
// own checkout, which a check would otherwise judge in the workspace's place.
func (v Variables) WithPython(workspace, checkout string) Variables {
	if venv := filepath.Join(checkout, ".venv"); checkout != "" && v["VIRTUAL_ENV"] == "" && existing(venv+"/pyvenv.cfg") != "" {
		v = v.With(Variables{"PATH": venv + "/bin:" + v["PATH"]})
	}
	var roots []string
	for _, pattern := range []string{"pyproject.toml", "setup.py", "*/pyproject.toml", "*/setup.py", "packages/*/pyproject.toml"} {
		manifests, _ := fs.Glob(os.DirFS(workspace), pattern)
		for _, manifest := range manifests {
			root := filepath.Join(workspace, path.Dir(manifest))
			if source := existing(root + "/src"); source != "" {
				root = source
			}
			if !slices.Contains(roots, root) {
				roots = append(roots, root)
			}
		}
	}
	for _, entry := range filepath.SplitList(v["PYTHONPATH"]) {
		if within, err := filepath.Rel(checkout, entry); err == nil && filepath.IsLocal(within) && !strings.Contains(within, "site-packages") {
			entry = filepath.Join(workspace, within)
		}
		roots = append(roots, entry)
	}
	// Bytecode that git doesn't ignore would land with the work.
	return v.With(Variables{"PYTHONPATH": strings.Join(roots, ":"), "PYTHONDONTWRITEBYTECODE": "1"})
}

package environ

import (
	"cmp"
	"os"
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
	for _, root := range slices.Concat([]string{workspace}, folders(workspace), folders(filepath.Join(workspace, "packages"))) {
		if existing(root+"/pyproject.toml") != "" || existing(root+"/setup.py") != "" {
			roots = append(roots, cmp.Or(existing(root+"/src"), root))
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

func folders(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

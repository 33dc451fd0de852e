package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// RemoveAll is os.RemoveAll, even where a job has taken the permissions away.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	unlock(path)
	return os.RemoveAll(path)
}

// Free removes a folder, and returns how many bytes it held.
func Free(dir string) int64 {
	held := size(dir)
	if RemoveAll(dir) != nil {
		return 0
	}
	return held
}

func size(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// unlock gives the owner back the right to read each file and change each folder.
func unlock(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return nil
		}
		needed := fs.FileMode(0o400)
		if entry.IsDir() {
			needed = 0o700
		}
		if info, err := entry.Info(); err == nil && info.Mode()&needed != needed {
			_ = os.Chmod(path, info.Mode()|needed)
		}
		return nil
	})
}

// writeFiles writes into a folder that no job has touched. A name that ends in a slash is a folder.
func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(dir+"/"+name), 0o755); err != nil {
			return err
		}
		if !strings.HasSuffix(name, "/") {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// skeleton is the least that git takes for a repository able to hold commit. Writing it is far quicker than git init.
func skeleton(commit, coreSettings string) map[string]string {
	format := "[core]\n\trepositoryformatversion = 0\n"
	if isSHA256(commit) {
		format = "[extensions]\n\tobjectformat = sha256\n[core]\n\trepositoryformatversion = 1\n"
	}
	return map[string]string{"HEAD": "ref: refs/heads/" + branch + "\n", "config": format + "\t" + coreSettings + "\n", "objects/": "", "refs/": ""}
}

func isSHA256(commit string) bool { return len(commit) == 64 }

func names(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

package testbed

import (
	"os"
	"path/filepath"
)

// Tool returns a path in the folder where the scripts install what tests need.
func Tool(path string) string {
	cache, _ := os.UserCacheDir()
	return filepath.Join(cache, "houle-tools", path)
}

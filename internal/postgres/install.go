package postgres

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

const oldestVersion = 15

var versionNumber = regexp.MustCompile(`\d+`)

// FindPrograms returns the folder of an installed Postgres: of that major version, or with 0 of any that will do.
func FindPrograms(version int) (string, error) {
	for _, dir := range installFolders() {
		output, err := exec.Command(filepath.Join(dir, "postgres"), "--version").Output()
		if err != nil {
			continue
		}
		found, _ := strconv.Atoi(string(versionNumber.Find(output)))
		if found == version || version == 0 && found >= oldestVersion {
			return dir, nil
		}
	}
	if version != 0 {
		return "", fmt.Errorf("Houle's data needs Postgres %d, which is not installed: install it, or name its bin folder in HOULE_POSTGRES_BIN", version)
	}
	return "", errors.New("Postgres 15 or later is not installed: run `sudo apt-get install postgresql`, or name its bin folder in HOULE_POSTGRES_BIN")
}

func installFolders() []string {
	if dir := os.Getenv("HOULE_POSTGRES_BIN"); dir != "" {
		return []string{dir}
	}
	var dirs []string
	if initdb, err := exec.LookPath("initdb"); err == nil {
		dirs = append(dirs, filepath.Dir(initdb))
	}
	cache, _ := os.UserCacheDir()
	for _, pattern := range []string{
		filepath.Join(cache, "houle-tools/postgres/bin"), // where scripts/start installs it
		"/usr/lib/postgresql/*/bin",
		"/usr/pgsql-*/bin",
		"/opt/homebrew/opt/postgresql@*/bin",
		"/usr/local/opt/postgresql@*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
	} {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches)
		dirs = append(dirs, matches...)
	}
	return dirs
}

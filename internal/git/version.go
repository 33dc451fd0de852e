package git

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
)

// Upgrade is the remedy for a git that is too old.
const Upgrade = "Install a newer one (on Ubuntu 22.04, from ppa:git-core/ppa), then restart Houle with `houle down`."

// TooOld says what is wrong with a version such as "2.34.1", or returns "". Merging with no checkout needs 2.38.
func TooOld(version string) string {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major > 2 || major == 2 && minor >= 38 {
		return ""
	}
	return "Houle needs git 2.38 or later, and has " + version + "."
}

var suits atomic.Bool

// OwnTooOld is TooOld for the git that this package runs.
func OwnTooOld(ctx context.Context) string {
	if suits.Load() {
		return ""
	}
	said, err := Repo{Dir: "/"}.Run(ctx, "version") // if it cannot run, the next command says so
	problem := TooOld(strings.TrimPrefix(said, "git version "))
	suits.Store(err == nil && problem == "")
	return problem
}

// Package local finds, starts and stops the server of one home folder.
package local

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/houle-dev/houle/internal/ids"
)

// Home is the folder that holds all of one instance's state.
type Home string

// FindHome returns $HOULE_HOME, or else Houle's folder in the user's state directory.
func FindHome() (Home, error) {
	dir := os.Getenv("HOULE_HOME")
	if dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("neither HOME nor HOULE_HOME is set: set HOULE_HOME to the folder for Houle's state")
		}
		dir = filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(user, ".local", "state")), "houle")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// Private returns a path in the part of the home that no job may read.
func (h Home) Private(name ...string) string {
	return filepath.Join(append([]string{string(h), "private"}, name...)...)
}

// Workspaces is where jobs run.
func (h Home) Workspaces() string { return filepath.Join(string(h), "workspaces") }

// Log is the file that a server started in the background writes to.
func (h Home) Log() string { return h.Private("server.log") }

// Folder returns a private folder, creating it if need be.
func (h Home) Folder(name ...string) (string, error) {
	// Others may pass through but not list: under root, Postgres may have to run as another user.
	if err := os.MkdirAll(h.Private(), 0o711); err != nil {
		return "", err
	}
	return h.Private(name...), os.MkdirAll(h.Private(name...), 0o700)
}

// Token returns the owner's token: HOULE_OWNER_TOKEN, or else one that is made on first use.
func (h Home) Token() (string, error) {
	if token := os.Getenv("HOULE_OWNER_TOKEN"); token != "" {
		return token, nil
	}
	path := h.Private("token")
	token, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(token)), err
	}
	// A link appears whole or not at all, and the first of several processes wins.
	if err := h.install(path, []byte(ids.Secret("owner")), os.Link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return h.Token()
}

// install writes content under a temporary name, then puts it at path.
func (h Home) install(path string, content []byte, put func(from, to string) error) error {
	dir, err := h.Folder()
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return put(draft.Name(), path)
}

package agent

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// maxFileBytes bounds what is read back from a folder that an agent writes.
const maxFileBytes = 256 << 20

// Home is the folder of an agent's private state, which is kept for a resume. The agent writes there too, so no
// method follows a link that leads outside.
type Home string

// Path returns the path of something in it.
func (h Home) Path(name ...string) string { return filepath.Join(string(h), filepath.Join(name...)) }

// Has says whether any file matches a pattern.
func (h Home) Has(pattern string) bool {
	found, _ := filepath.Glob(h.Path(pattern))
	return len(found) > 0
}

// Read returns a regular file's content.
func (h Home) Read(name string) ([]byte, error) {
	root, err := os.OpenRoot(string(h))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have been made a pipe
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New(name + " is not a regular file")
	}
	return io.ReadAll(io.LimitReader(file, maxFileBytes))
}

// replace puts whatever create makes in a name's place, at once.
func (h Home) replace(name string, create func(root *os.Root, draft string) error) error {
	root, err := os.OpenRoot(string(h))
	if err != nil {
		return err
	}
	defer root.Close()
	draft := name + ".houle"
	if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.RemoveAll(draft)); err != nil {
		return err
	}
	if err := create(root, draft); err != nil {
		return err
	}
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		_ = root.RemoveAll(name) // or else the rename says why not
	}
	return root.Rename(draft, name)
}

// Write replaces a file.
func (h Home) Write(name string, content []byte) error {
	return h.replace(name, func(root *os.Root, draft string) error { return root.WriteFile(draft, content, 0o600) })
}

// WriteJSON replaces a file with a value.
func (h Home) WriteJSON(name string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return h.Write(name, encoded)
}

// Link makes a name lead to a target.
func (h Home) Link(name, target string) error {
	return h.replace(name, func(root *os.Root, draft string) error { return root.Symlink(target, draft) })
}

// Borrow links into one of its folders those of the names that exist in one of the user's.
func (h Home) Borrow(folder, from string, names ...string) (err error) {
	for _, name := range names {
		if _, missing := os.Stat(filepath.Join(from, name)); missing == nil {
			err = errors.Join(err, h.Link(filepath.Join(folder, name), filepath.Join(from, name)))
		}
	}
	return err
}

// Mirror borrows all that one of the user's folders holds, apart from one name.
func (h Home) Mirror(folder, from, except string) error {
	entries, _ := os.ReadDir(from) // the user may have no such folder
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return h.Borrow(folder, from, slices.DeleteFunc(names, func(name string) bool { return name == except })...)
}

// Settings returns one of the user's settings files, or an empty object if it is missing or cannot be understood.
func Settings(path string, unmarshal func([]byte, any) error) Object {
	settings := Object{}
	if content, err := os.ReadFile(path); err != nil || unmarshal(content, &settings) != nil || settings == nil {
		return Object{}
	}
	return settings
}

// OwnServers returns the MCP servers under a key of the user's settings. Only a session that they attend gets them:
// those servers act with the user's accounts, beyond the reach of any policy.
func (l *Launch) OwnServers(settings Object, key string) Object {
	if servers, found := settings[key].(Object); found && l.Policy.Attended {
		delete(servers, ServerName)
		return servers
	}
	return Object{}
}

// Package plugins holds the rules of plugins: what a folder must hold, and the names that agents see.
package plugins

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/handwritten"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	manifestName = "houle-plugin.yaml"
	maxParts     = 20
)

type manifest struct {
	ID, Name, Version, Description string
	Servers                        []struct{ ID, Command string }
	Panels                         []struct{ ID, Title, Module string }
}

// Read returns the plugin that a folder's files make, or says what is wrong with them.
func Read(files []*houlev1.PluginFile) (*houlev1.Plugin, error) {
	contents, digest, err := index(files)
	if err != nil {
		return nil, err
	}
	source, found := contents[manifestName]
	if !found {
		return nil, rpc.Invalid("A plugin is a folder with %s at its top, and this one has none.", manifestName)
	}
	var m manifest
	if err := handwritten.Settings(manifestName, source, &m, "id name version description servers command panels title module"); err != nil {
		return nil, err
	}
	plugin := &houlev1.Plugin{Id: m.ID, Name: cmp.Or(m.Name, m.ID), Version: m.Version, Description: m.Description, Digest: digest}
	var serverIDs, panelIDs []string
	for _, server := range m.Servers {
		if strings.TrimSpace(server.Command) == "" {
			return nil, rpc.Invalid("%s: the server %q needs a command.", manifestName, server.ID)
		}
		plugin.Servers, serverIDs = append(plugin.Servers, &houlev1.PluginServer{Id: server.ID, Command: server.Command, Name: ServerName(m.ID, server.ID)}), append(serverIDs, server.ID)
	}
	for _, panel := range m.Panels {
		if _, found := contents[path.Clean(panel.Module)]; !found || path.Dir(path.Clean(panel.Module)) == "." {
			return nil, rpc.Invalid("%s: the panel %q has the module %q, which must be a file in a folder of its own, such as panel/index.js.", manifestName, panel.ID, panel.Module)
		}
		plugin.Panels, panelIDs = append(plugin.Panels, &houlev1.PluginPanel{Id: panel.ID, Title: cmp.Or(panel.Title, panel.ID), Module: path.Clean(panel.Module)}), append(panelIDs, panel.ID)
	}
	if err := cmp.Or(checkIDs("the plugin", m.ID), checkIDs("a server", serverIDs...), checkIDs("a panel", panelIDs...)); err != nil {
		return nil, err
	}
	plugin.Skills, err = skills(files)
	return plugin, err
}

func index(files []*houlev1.PluginFile) (contents map[string][]byte, digest string, err error) {
	slices.SortFunc(files, func(a, b *houlev1.PluginFile) int { return cmp.Compare(a.Path, b.Path) })
	contents, sum, size := map[string][]byte{}, sha256.New(), 0
	for _, file := range files {
		if _, repeated := contents[file.Path]; repeated || !fs.ValidPath(file.Path) || file.Path == "." {
			return nil, "", rpc.Invalid("%q is not the path of one file within the plugin.", file.Path)
		}
		contents[file.Path], size = file.Content, size+len(file.Content)
		fmt.Fprintf(sum, "%q %t %d\n%s", file.Path, file.Executable, len(file.Content), file.Content)
	}
	if size > houlev1.MaxPluginBytes || len(files) > houlev1.MaxPluginFiles {
		return nil, "", houlev1.ErrPluginTooLarge
	}
	return contents, fmt.Sprintf("%x", sum.Sum(nil)[:12]), nil
}

func checkIDs(what string, ids ...string) error {
	if len(ids) > maxParts {
		return rpc.Invalid("%s: a plugin may have %d servers and %[2]d panels.", manifestName, maxParts)
	}
	valid := regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{0,199}$`)
	for i, id := range ids {
		if !valid.MatchString(id) || slices.Contains(ids[:i], id) {
			return rpc.Invalid("%s: %s has the id %q, and needs one of its own, made of letters, digits, \".\", \"_\" and \"-\".", manifestName, what, id)
		}
	}
	return nil
}

// skills finds each skills/NAME/SKILL.md.
func skills(files []*houlev1.PluginFile) (found []*houlev1.PluginSkill, err error) {
	for _, file := range files {
		if matches, _ := path.Match("skills/*/SKILL.md", file.Path); !matches {
			continue
		}
		var front struct{ Name, Description string }
		if _, err := handwritten.FrontMatter(file.Content, &front); err != nil {
			return nil, handwritten.Refuse(file.Path, err)
		} else if front.Description == "" {
			return nil, rpc.Invalid("%s needs a description, which says when to use it.", file.Path)
		}
		found = append(found, &houlev1.PluginSkill{
			Name: text.Line(cmp.Or(front.Name, path.Base(path.Dir(file.Path)))), Description: text.Head(text.Line(front.Description), 1024), Path: file.Path,
		})
	}
	return found, nil
}

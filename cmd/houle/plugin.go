package main

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func pluginCommand() *cobra.Command {
	return group("plugin", "Add MCP servers, skills and panels",
		&cobra.Command{Use: "install FOLDER", Short: "Install a copy of a plugin's folder, or replace an earlier one", Args: cobra.ExactArgs(1), RunE: withServer(installPlugin)},
		&cobra.Command{Use: "list", Short: "List the installed plugins", Args: cobra.NoArgs, RunE: inProject(listPlugins)},
		pluginSwitchCommand("enable", "Give a plugin to this project's new sessions", true),
		pluginSwitchCommand("disable", "Take a plugin from this project; its storage stays", false),
		&cobra.Command{Use: "remove PLUGIN", Short: "Remove a plugin, and its storage in every project", Args: cobra.ExactArgs(1), RunE: withServer(removePlugin)},
	)
}

func installPlugin(ctx context.Context, c *client, args []string) error {
	files, err := readPlugin(args[0])
	if err != nil {
		return err
	}
	plugin, err := houlev1.NewPluginServiceClient(c.conn).InstallPlugin(ctx, &houlev1.InstallPluginRequest{Files: files})
	if err != nil {
		return err
	}
	return show(plugin, func() {
		say("Installed %s: %s. Give it to a project with `houle plugin enable %[1]s`.", plugin.Id, pluginParts(plugin))
	})
}

// readPlugin follows links, but none that leads out of the folder: the plugin's author chose them.
func readPlugin(folder string) (files []*houlev1.PluginFile, err error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, rpc.Invalid("A plugin is a folder: %v.", err)
	}
	defer root.Close()
	room := int64(houlev1.MaxPluginBytes)
	err = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		} else if err != nil || entry.IsDir() {
			return err
		}
		info, err := root.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return rpc.Invalid("%s is neither a file nor a link to one within the plugin.", filepath.Join(folder, path))
		}
		if room -= info.Size(); room < 0 || len(files) == houlev1.MaxPluginFiles {
			return houlev1.ErrPluginTooLarge
		}
		content, err := root.ReadFile(path)
		files = append(files, &houlev1.PluginFile{Path: path, Content: content, Executable: info.Mode()&0o100 != 0})
		return err
	})
	return files, err
}

func pluginParts(plugin *houlev1.Plugin) string {
	return strings.Join([]string{text.Count(len(plugin.Servers), "server"), text.Count(len(plugin.Skills), "skill"), text.Count(len(plugin.Panels), "panel")}, ", ")
}

func listPlugins(ctx context.Context, c *client, _ []string) error {
	listed, err := houlev1.NewPluginServiceClient(c.conn).ListPlugins(ctx, &houlev1.ListPluginsRequest{ProjectId: c.project.Id})
	if err != nil {
		return err
	}
	return show(listed, func() {
		var table screen.Table
		for _, plugin := range listed.Plugins {
			state := screen.Dim.Of("disabled")
			if plugin.Enabled {
				state = screen.Green.Of("enabled")
			}
			table.Add(screen.Bold.Of("%s", plugin.Id), screen.Dim.Of("%s", plugin.Version), state, screen.Dim.Of("%s", pluginParts(plugin)), screen.Plain.Of("%s", plugin.Description))
		}
		if table.Print(); len(table) == 0 {
			say("No plugin yet. Install one with `houle plugin install FOLDER`.")
		}
	})
}

func pluginSwitchCommand(verb, summary string, enabled bool) *cobra.Command {
	return &cobra.Command{Use: verb + " PLUGIN", Short: summary, Args: cobra.ExactArgs(1), RunE: inProject(func(ctx context.Context, c *client, args []string) error {
		plugin, err := houlev1.NewPluginServiceClient(c.conn).SetPluginEnabled(ctx, &houlev1.SetPluginEnabledRequest{ProjectId: c.project.Id, PluginId: args[0], Enabled: enabled})
		if err != nil {
			return err
		}
		return show(plugin, func() { say("%s is %sd in %s.", plugin.Id, verb, c.project.Name) })
	})}
}

func removePlugin(ctx context.Context, c *client, args []string) error {
	plugin, err := houlev1.NewPluginServiceClient(c.conn).RemovePlugin(ctx, &houlev1.RemovePluginRequest{PluginId: args[0]})
	if err != nil {
		return err
	}
	return show(plugin, func() { say("Removed %s.", plugin.Id) })
}

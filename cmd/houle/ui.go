package main

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func uiCommand() *cobra.Command {
	command := &cobra.Command{Use: "ui", Short: "Open the app, signed in", Args: cobra.NoArgs}
	ownWindow := command.Flags().Bool("app", false, "open it in a window of its own, with Chrome, Chromium, Edge or Brave")
	printOnly := command.Flags().Bool("print", false, "only print the link, as --json does")
	command.RunE = withServer(func(ctx context.Context, c *client, _ []string) error {
		page := "/"
		if _, err := repositoryTop(); err == nil {
			project, err := c.findProject(ctx)
			if err != nil {
				return err
			}
			page = "/p/" + project.Id
		}
		link, err := c.gateway.CreateSignInLink(ctx, &houlev1.CreateSignInLinkRequest{Path: page})
		if err != nil {
			return err
		}
		link.Url = c.url + link.Url
		if asJSON || *printOnly || !openBrowser(link.Url, *ownWindow) {
			tell("This link signs one browser in to the app, within ten minutes. `houle ui` makes another.")
			return show(link, func() { say("%s", link.Url) })
		}
		say("The app is at %s. If no window opened, use:\n%s", c.url, link.Url)
		return nil
	})
	return command
}

// openBrowser says whether it started one.
func openBrowser(url string, ownWindow bool) bool {
	start := func(program string, args ...string) bool {
		browser := exec.Command(program, args...)
		browser.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // it outlives this terminal
		return browser.Start() == nil
	}
	isMac, chosen := runtime.GOOS == "darwin", os.Getenv("BROWSER")
	if !isMac && cmp.Or(chosen, os.Getenv("DISPLAY"), os.Getenv("WAYLAND_DISPLAY")) == "" {
		return false
	}
	if ownWindow {
		for _, program := range []string{"google-chrome", "chromium", "chromium-browser", "microsoft-edge", "brave-browser",
			"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge"} {
			if start(program, "--app="+url) {
				return true
			}
		}
		tell("A window of its own needs Chrome, Chromium, Edge or Brave, and none is on PATH. Opening a tab instead.")
	}
	if isMac {
		return start(cmp.Or(chosen, "open"), url)
	}
	return start(cmp.Or(chosen, "xdg-open"), url)
}

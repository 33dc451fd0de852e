package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/scripted"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func (u *user) installPinboard() {
	example, _ := filepath.Abs("../examples/pinboard")
	mentions(u.t, u.houle("plugin", "install", example), "1 server, 1 skill, 1 panel")
	u.houle("plugin", "enable", "pinboard")
}

// pinboardTool returns the example's tool whose name starts so, as the model was offered it.
func pinboardTool(r *scripted.Request, start string) string {
	return regexp.MustCompile(`\S*pinboard_tools_[0-9a-f]{16}[_.]+` + start + `\S*`).FindString(strings.Join(r.Tools, " "))
}

// usesThePinboard has an agent read the example plugin's skill, and call both of its tools.
func usesThePinboard(u *user, kind agentKind) {
	u.installPinboard()
	model := u.hire("worker", kind, func(r *scripted.Request) reply {
		told := r.System
		for _, message := range r.Messages {
			told += message.Text
		}
		return r.After("Write the file",
			reply{Shell: "cat " + regexp.MustCompile(`/\S+/pin-open-questions/SKILL.md`).FindString(told) + " && " + writeOwnFile},
			reply{Tool: pinboardTool(r, "pin"), Arguments: object{"text": "Tabs or spaces?"}},
			reply{Tool: pinboardTool(r, "read_what"), Arguments: object{}}, reply{Text: "Done."})
	})
	u.runWith(0, "worker", oneTask, "--retries", "0")
	mentions(u.t, model.Requests()[len(model.Requests())-1].Latest(), "Tabs or spaces?")
	mentions(u.t, u.logs("a"), "Read the pins first", "Pinned.")
	for _, name := range model.Requests()[0].Tools {
		if len(name) > 64 {
			u.t.Errorf("the tool name %s is too long for some providers", name)
		}
	}
	equal(u.t, "processes left", u.sessionProcesses(), 0)
}

func TestAPluginGivesItsToolsSkillsAndStorageOnlyWhereItIsEnabled(t *testing.T) {
	t.Parallel()
	u := newAgentUser(t, nil)
	u.repo.Write(testbed.Files{"broken/houle-plugin.yaml": `id: broken
servers:
- {id: dies, command: 'touch $HOULE_WORKSPACE/stray here ` + u.home + `/stray; cat ` + u.state + `/private/token; echo no luck >&2; exit 7'}`})
	u.houle("plugin", "install", "broken")
	u.houle("plugin", "enable", "broken")
	usesThePinboard(u, builtIn)
	logs := u.logs("a")
	mentions(t, logs, "The server dies of the plugin broken failed", "exited with 7", "no luck")
	equal(t, "denials", strings.Count(logs, "Permission denied"), 4)

	u.houle("down")
	project := ask[houlev1.Run](u, "runs", "show").ProjectId
	plugins := houlev1.NewPluginServiceClient(u.dial())
	stored := func(plugin string) ([]*houlev1.PluginValue, error) {
		page, err := plugins.ListPluginValues(t.Context(), &houlev1.ListPluginValuesRequest{ProjectId: project, PluginId: plugin})
		return page.GetValues(), err
	}
	pins, _ := stored("pinboard")
	others, _ := stored("broken")
	equal(t, "after a restart", pins[0].Value+strings.Repeat("!", len(others)), "Tabs or spaces?")
	panel, err := plugins.GetPanelFiles(t.Context(), &houlev1.GetPanelFilesRequest{ProjectId: project, PluginId: "pinboard", PanelId: "pins"})
	testbed.Must(t, err)
	equal(t, "the panel's files", len(panel.Files), 1)

	u.houle("plugin", "disable", "pinboard")
	mentions(t, u.houle("plugin", "list"), "disabled")
	model := u.hire("plain", builtIn, func(*scripted.Request) reply { return reply{Text: "Hello."} })
	u.chat(0, "plain", "Hello")
	equal(t, "its tool", pinboardTool(model.Requests()[0], "pin"), "")
	u.run(0, "title: Agent\ntasks: [{key: b, title: B}]", "houle plugin enable pinboard && exit 1; "+writeOwnFile, "--retries", "0")

	u.houle("plugin", "remove", "pinboard")
	u.installPinboard()
	pins, err = stored("pinboard")
	testbed.Must(t, err)
	equal(t, "pins after a removal", len(pins), 0)
	testbed.Must(t, os.Symlink(u.file("private", ""), filepath.Join(u.repo.Dir, "broken", "link")))
	mentions(t, u.exits(2, "plugin", "install", "broken").stderr, "broken/link is neither a file nor a link to one within")
}

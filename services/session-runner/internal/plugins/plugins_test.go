package plugins

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestAServersNameIsItsStemAndTheDigestOfBothIDs(t *testing.T) {
	// printf 'Acme.Pinboard\0tools' | sha256sum
	if got := ServerName("Acme.Pinboard", "tools"); got != "acme_pinboard_t_845f6be9714df233" {
		t.Error(got)
	}
}

func TestWholeToolNamesFitEveryProviderAndNeverClash(t *testing.T) {
	random, fits := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`^mcp__[a-z0-9]+(_[a-z0-9]+)+__[\w-]+$`)
	word := func() string {
		word := strings.Repeat("same-long-start.", random.IntN(6))
		for range 1 + random.IntN(3) {
			word += []string{"a", "B", "_", ".", "é", "-", " ", "1"}[random.IntN(8)]
		}
		return word
	}
	owners := map[string][3]string{}
	for range 20_000 {
		owner := [3]string{word(), word(), word()}
		server := ServerName(owner[0], owner[1])
		whole := "mcp__" + server + "__" + ToolName(server, owner[2])
		if other, seen := owners[whole]; len(whole) > 64 || !fits.MatchString(whole) || seen && other != owner {
			t.Fatalf("%q and %q give %s", owner, other, whole)
		}
		owners[whole] = owner
	}
}

func TestABadPluginIsRefusedWithItsCause(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"has none":                         {"README.md": ""},
		`:2: There is no setting "server"`: {manifestName: "id: a\nserver: x"},
		"the plugin has the id":            {manifestName: "name: A"},
		`a server has the id "s"`:          {manifestName: "id: a\nservers: [{id: s, command: x}, {id: s, command: y}]"},
		"needs a command":                  {manifestName: "id: a\nservers: [{id: s}]"},
		`the module "../index.js"`:         {manifestName: "id: a\npanels: [{id: p, module: ../index.js}]"},
		"within the plugin":                {manifestName: "id: a", "../escape": ""},
		"skills/s/SKILL.md: A SKILL.md":    {manifestName: "id: a", "skills/s/SKILL.md": "# No front matter"},
		"which is the limit":               {manifestName: "id: a", "big": strings.Repeat("x", houlev1.MaxPluginBytes)},
		"a 1.10 Use: it":                   {manifestName: "\uFEFFid: a\r\nversion: 1.10\r\n", "skills/s/SKILL.md": "\uFEFF---\r\ndescription: 'Use: it'\r\n---\r\nBody"},
	} {
		var folder []*houlev1.PluginFile
		for path, content := range files {
			folder = append(folder, &houlev1.PluginFile{Path: path, Content: []byte(content)})
		}
		var got string
		if plugin, err := Read(folder); err != nil {
			got = rpc.Message(err)
		} else {
			got = plugin.Name + " " + plugin.Version + " " + plugin.Skills[0].Description
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

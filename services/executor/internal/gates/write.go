package gates

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const preamble = `# The commands that judge every change. Houle reads this file from the commit that a run starts from.
# What it leaves out is detected, and an empty string turns a command off.
`

const postscript = `
# lint: npm run lint          # never detected
# copy: [.env]                # ignored files that a workspace needs; never committed
# commit: "feat: {title}"     # a landed commit's message, with {title}, {key}, {plan} and {author}
# hooks: false                # land without the repository's pre-commit and commit-msg hooks
`

// Write returns a houle.yaml that sets gates.
func Write(gates []*houlev1.Gate) (string, error) {
	var top yaml.MapSlice
	var areas []yaml.MapSlice
	for _, gate := range gates {
		settings := &top
		if dir := gate.Check.Dir; dir != "" {
			if len(areas) == 0 || areas[len(areas)-1][0].Value != dir {
				areas = append(areas, yaml.MapSlice{{Key: "dir", Value: dir}})
			}
			settings = &areas[len(areas)-1]
		}
		set(settings, houlev1.Word(gate.Check.Kind), gate.Check.Command)
	}
	if len(areas) > 0 {
		top = append(top, yaml.MapItem{Key: "areas", Value: areas})
	}
	if len(top) == 0 {
		return preamble + "\n# setup: npm ci\n# build: npm run build\n# test: npm test" + postscript, nil
	}
	encoded, err := yaml.MarshalWithOptions(top, yaml.IndentSequence(true))
	return strings.Join([]string{preamble, string(encoded)}, "\n") + postscript, err
}

// set joins the commands of a folder that has several tool chains.
func set(settings *yaml.MapSlice, kind, command string) {
	for i, setting := range *settings {
		if setting.Key == kind {
			(*settings)[i].Value = fmt.Sprint(setting.Value, " && ", command)
			return
		}
	}
	*settings = append(*settings, yaml.MapItem{Key: kind, Value: command})
}

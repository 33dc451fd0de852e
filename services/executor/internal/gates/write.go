package gates

import (
	"strings"

	"go.yaml.in/yaml/v3"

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
	if len(gates) == 0 {
		return preamble + "\n# setup: npm ci\n# build: npm run build\n# test: npm test" + postscript, nil
	}
	var settings file
	for _, gate := range gates {
		commands := &settings.Commands
		if dir := gate.Check.Dir; dir != "" {
			if len(settings.Areas) == 0 || settings.Areas[len(settings.Areas)-1].Dir != dir {
				settings.Areas = append(settings.Areas, area{Dir: dir})
			}
			commands = &settings.Areas[len(settings.Areas)-1].Commands
		}
		command := map[houlev1.CheckKind]**string{Setup: &commands.Setup, Build: &commands.Build, Lint: &commands.Lint, Test: &commands.Test}[gate.Check.Kind]
		if *command == nil {
			*command = new(gate.Check.Command)
		} else { // the folder has several tool chains
			**command += " && " + gate.Check.Command
		}
	}
	var encoded strings.Builder
	encoder := yaml.NewEncoder(&encoded)
	encoder.SetIndent(2)
	err := encoder.Encode(settings)
	return preamble + "\n" + encoded.String() + postscript, err
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func profileCommand() *cobra.Command {
	return group("profile", "Say which program, model and account an agent uses",
		&cobra.Command{Use: "list", Short: "List the profiles", Args: cobra.NoArgs, RunE: withServer(listProfiles)},
		setProfileCommand(),
		&cobra.Command{Use: "remove NAME", Short: "Remove a profile, or reset a preset", Args: cobra.ExactArgs(1), RunE: withServer(func(ctx context.Context, c *client, args []string) error {
			removed, err := c.agents.DeleteProfile(ctx, &houlev1.DeleteProfileRequest{Name: args[0]})
			return showLine(removed, err, "Removed the profile %s.", args[0])
		})},
	)
}

func listProfiles(ctx context.Context, c *client, _ []string) error {
	listed, err := c.agents.ListProfiles(ctx, &houlev1.ListProfilesRequest{})
	if err != nil {
		return err
	}
	return show(listed, func() {
		table := screen.Table{{"NAME", "ADAPTER", "MODEL", "EFFORT", "FROM", "KEY"}}
		for _, p := range listed.Profiles {
			if p.InheritKey {
				p.Secret = "(the shell's)"
			}
			table.Add(p.Name, houlev1.Word(p.Adapter), p.Model, p.Effort, p.Provider+p.Endpoint+p.ModelFile, p.Secret)
		}
		table.Print()
	})
}

func setProfileCommand() *cobra.Command {
	given := &houlev1.Profile{}
	command := &cobra.Command{
		Use: "set NAME", Short: "Create a profile, or change some of one", Args: cobra.ExactArgs(1),
		Example: "  houle profile set claude --model sonnet --effort high\n  houle profile set local --adapter builtin --endpoint http://localhost:11434/v1 --model qwen3",
	}
	command.RunE = withServer(func(ctx context.Context, c *client, args []string) (err error) {
		listed, err := c.agents.ListProfiles(ctx, &houlev1.ListProfilesRequest{})
		if err != nil {
			return err
		}
		profile := &houlev1.Profile{Name: args[0]}
		if i := slices.IndexFunc(listed.Profiles, func(p *houlev1.Profile) bool { return p.Name == args[0] }); i >= 0 {
			profile = listed.Profiles[i]
		} else if given.Adapter == houlev1.Adapter_ADAPTER_UNSPECIFIED {
			return rpc.Invalid("A new profile needs --adapter: claude, codex, opencode, gemini, acp, builtin or command.")
		}
		if given.ModelFile != "" {
			given.ModelFile, _ = filepath.Abs(given.ModelFile) // a failure leaves it empty, which the server refuses
		}
		if given.Secret != "" || given.InheritKey { // one way of paying replaces the other
			profile.Secret, profile.InheritKey = "", false
		}
		applyFlags(command, profile, given)
		stored, err := c.agents.PutProfile(ctx, &houlev1.PutProfileRequest{Profile: profile})
		return showLine(stored, err, "Stored the profile %s. Sessions take it from their next start.", args[0])
	})
	flags := command.Flags()
	flags.Var(enumFlag(&given.Adapter), "adapter", "claude, codex, opencode, gemini, acp, builtin or command")
	flags.StringVar(&given.Command, "command", "", "for acp and command, the shell command; for the others, the program's path")
	flags.StringVar(&given.Model, "model", "", "any name; houle models lists some")
	flags.StringVar(&given.Effort, "effort", "", "reasoning effort, such as low, medium or high")
	flags.StringVar(&given.Provider, "provider", "", "for OpenCode, a cloud provider")
	flags.StringVar(&given.Endpoint, "endpoint", "", "the `URL` of the model's API")
	flags.StringVar(&given.ModelFile, "model-file", "", "a GGUF `file`, which llama-server is started for")
	flags.StringVar(&given.Secret, "secret", "", "pay with the API key in the secret of this `name`")
	flags.BoolVar(&given.InheritKey, "inherit-key", false, "pay with the API key in the shell that starts the work")
	flags.Func("retries", "how many `times` the agent repeats a request that its provider failed", setCount(&given.Retries))
	flags.Func("price", "`INPUT,OUTPUT[,CACHED]` in dollars for a million tokens, if the agent reports no cost", func(typed string) (err error) {
		given.Price, err = parsePrice(typed)
		return err
	})
	flags.Func("confinement", "houle, agent (its own sandbox) or none", func(typed string) error {
		if typed == "houle" {
			return nil
		}
		return enumFlag(&given.Confinement).Set(typed)
	})
	return command
}

// parsePrice returns nil for "", which clears a price.
func parsePrice(typed string) (*houlev1.Price, error) {
	if typed == "" {
		return nil, nil
	}
	parts, price := strings.Split(typed, ","), &houlev1.Price{}
	if len(parts) == 3 {
		price.Cached = new(float64)
	} else if len(parts) != 2 {
		return nil, errors.New("give two or three amounts, such as 1.25,10,0.125")
	}
	for i, into := range []*float64{&price.Input, &price.Output, price.Cached}[:len(parts)] {
		amount, err := strconv.ParseFloat(strings.Trim(parts[i], "$ "), 64)
		if *into = amount; err != nil {
			return nil, fmt.Errorf("%q is not an amount", parts[i])
		}
	}
	return price, nil
}

func modelsCommand() *cobra.Command {
	request := &houlev1.ListModelsRequest{}
	command := &cobra.Command{Use: "models PROFILE", Short: "List the models that a profile might use", Args: cobra.ExactArgs(1)}
	command.RunE = withServer(func(ctx context.Context, c *client, args []string) error {
		request.Profile, request.Environment = args[0], shellEnvironment()
		catalogue, err := c.agents.ListModels(ctx, request)
		if err != nil {
			return err
		}
		for _, warning := range catalogue.Warnings {
			tell("%s", warning)
		}
		return show(catalogue, func() {
			table := screen.Table{{"MODEL", "SOURCE", "WITH THE INSTALLED PROGRAM"}}
			for _, model := range catalogue.Models {
				table.Add(model.Id, houlev1.Word(model.Source), houlev1.Word(model.Compatibility))
			}
			table.Print()
			say("\nAny other name works too. Efforts: %s.", cmp.Or(strings.Join(catalogue.Efforts, ", "), "the agent's own"))
			if len(catalogue.Providers) > 0 {
				say("Providers: %s.", strings.Join(catalogue.Providers, ", "))
			}
		})
	})
	command.Flags().StringVar(&request.Provider, "provider", "", "for OpenCode, list this provider's")
	return command
}

package roster

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

// profiles are the four presets, or what was stored under their names, and then the others by name.
type profiles []*houlev1.Profile

func presets() (all profiles) {
	for _, adapter := range adapters.Presets {
		all = append(all, &houlev1.Profile{Name: adapters.Of(adapter).Program, Adapter: adapter})
	}
	return all
}

func (r *Roster) profiles(ctx context.Context) (profiles, error) {
	rows, err := r.DB.ProfilesList(ctx)
	all := presets()
	for _, body := range rows {
		stored := store.Decode[houlev1.Profile](body)
		if i := slices.Index(all.names(), stored.Name); i >= 0 {
			all[i] = stored
		} else {
			all = append(all, stored)
		}
	}
	slices.SortFunc(all[len(adapters.Presets):], func(a, b *houlev1.Profile) int { return cmp.Compare(a.Name, b.Name) })
	return all, err
}

func (all profiles) names() (names []string) {
	for _, profile := range all {
		names = append(names, profile.Name)
	}
	return names
}

func (all profiles) find(name string) *houlev1.Profile {
	if i := slices.Index(all.names(), name); i >= 0 {
		return all[i]
	}
	return nil
}

// available leaves out the presets whose program is not installed.
func (r *Roster) available(all profiles, shell environ.Variables) profiles {
	return slices.DeleteFunc(slices.Clone(all), func(profile *houlev1.Profile) bool {
		_, missing := adapters.Find(profile, shell)
		return missing != nil && presets().find(profile.Name) != nil && (r.Local || !r.Offered(profile.Adapter))
	})
}

func noProfile(name string) error {
	return rpc.NotFound("There is no profile %q. `houle profile list` shows them.", text.Head(name, 100))
}

func (r *Roster) ListProfiles(ctx context.Context, _ *houlev1.ListProfilesRequest) (*houlev1.ListProfilesResponse, error) {
	all, err := r.profiles(ctx)
	return &houlev1.ListProfilesResponse{Profiles: all}, err
}

func (r *Roster) PutProfile(ctx context.Context, request *houlev1.PutProfileRequest) (*houlev1.Profile, error) {
	all, err := r.profiles(ctx)
	if err != nil {
		return nil, err
	}
	profile := request.Profile
	if err := cmp.Or(keepOneSource(profile, all.find(profile.Name)), checkProfile(profile)); err != nil {
		return nil, err
	}
	err = r.DB.ProfilePut(ctx, store.ProfilePutParams{
		Name: profile.Name, Body: store.Encode(profile), Provider: profile.Provider, Endpoint: profile.Endpoint, ModelFile: profile.ModelFile, Secret: profile.Secret,
	})
	if violatesForeignKey(err) {
		return nil, rpc.Invalid("There is no secret %q. Store it first: houle secret set %[1]s", text.Head(profile.Secret, 100))
	}
	r.changed("", profile.Name)
	return profile, err
}

// keepOneSource clears the sources of models that a profile had before, if it is given a new one.
func keepOneSource(profile, before *houlev1.Profile) error {
	sources := map[*string]string{&profile.Provider: before.GetProvider(), &profile.Endpoint: before.GetEndpoint(), &profile.ModelFile: before.GetModelFile()}
	chosen := 0
	for source, was := range sources {
		if *source != "" && *source != was {
			chosen++
		}
	}
	if chosen > 1 {
		return rpc.Invalid("A profile has one of a provider, an endpoint and a model file, never two.")
	}
	for source, was := range sources {
		if chosen == 1 && *source == was {
			*source = ""
		}
	}
	return nil
}

func checkProfile(p *houlev1.Profile) error {
	driver, is := adapters.Of(p.Adapter), func(kinds ...houlev1.Adapter) bool { return slices.Contains(kinds, p.Adapter) }
	const openCode, builtIn, acp, command = houlev1.Adapter_ADAPTER_OPENCODE, houlev1.Adapter_ADAPTER_BUILTIN, houlev1.Adapter_ADAPTER_ACP, houlev1.Adapter_ADAPTER_COMMAND
	switch {
	case p.Name == commandName:
		return rpc.Invalid("The name %q stands for --agent-cmd. Choose another.", commandName)
	case is(acp, command) && strings.TrimSpace(p.Command) == "":
		return rpc.Invalid("%s needs the command that starts it.", driver.Title)
	case is(builtIn) && p.Endpoint == "" && p.ModelFile == "":
		return rpc.Invalid("The built-in agent needs an endpoint, such as http://localhost:11434/v1, or a model file.")
	case is(builtIn, openCode) && p.Endpoint != "" && p.Model == "":
		return rpc.Invalid("Name the model to ask that endpoint for.")
	case p.Provider != "" && !is(openCode):
		return rpc.Invalid("Only OpenCode has a choice of providers. For %s, give an endpoint.", driver.Title)
	case p.Provider != "" && p.Model == "":
		return rpc.Invalid("Name one of that provider's models. `houle models opencode --provider %s` lists them.", p.Provider)
	case is(openCode) && p.Endpoint == "" && p.Provider == "" && !strings.Contains(p.Model, "/") && (p.Secret != "" || p.InheritKey):
		return rpc.Invalid("Name the provider whose key that is.")
	case p.ModelFile != "" && !is(builtIn, openCode, acp, command):
		return rpc.Invalid("A model file suits the built-in agent and OpenCode, not %s.", driver.Title)
	case p.Secret != "" && p.InheritKey:
		return rpc.Invalid("A profile pays with a secret or with the shell's key, not both.")
	case p.Confinement == houlev1.Confinement_CONFINEMENT_AGENT && !driver.OwnSandbox:
		return rpc.Invalid("%s has no sandbox of its own that can take Houle's policy. Claude Code and Codex do.", driver.Title)
	}
	return nil
}

func (r *Roster) DeleteProfile(ctx context.Context, request *houlev1.DeleteProfileRequest) (*houlev1.Profile, error) {
	if users, err := r.DB.ProfileUsers(ctx, request.Name); err != nil {
		return nil, err
	} else if len(users) > 0 && presets().find(request.Name) == nil {
		return nil, rpc.Refused("The profile %s is used by %s. Give them another, or remove them first.", request.Name, text.List(users, 5))
	}
	body, err := r.DB.ProfileDelete(ctx, request.Name)
	if err != nil {
		return nil, rpc.OrNotFound(err, "No profile %q is stored. `houle profile list` shows them.", text.Head(request.Name, 100))
	}
	r.changed("", request.Name)
	// Its name was also an agent's, in any project.
	projects, err := r.DB.ConversationsOfProfile(ctx, request.Name)
	for _, projectID := range projects {
		err = cmp.Or(err, r.Dismiss(ctx, projectID, request.Name))
	}
	return store.Decode[houlev1.Profile](body), err
}

// secret returns a secret's value, or "" for no name.
func (r *Roster) secret(ctx context.Context, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	sealed, err := r.DB.SecretGet(ctx, name)
	if err != nil {
		return "", err
	}
	value, err := r.Vault.Unseal("secret "+name, sealed)
	if err != nil {
		return "", rpc.Refused("The secret %s cannot be decrypted, since the session-runner's key file has changed. Store it again: houle secret set %[1]s", name)
	}
	return string(value), nil
}

func (r *Roster) ListSecrets(ctx context.Context, _ *houlev1.ListSecretsRequest) (*houlev1.ListSecretsResponse, error) {
	rows, err := r.DB.SecretsList(ctx)
	response := &houlev1.ListSecretsResponse{}
	for _, row := range rows {
		response.Secrets = append(response.Secrets, &houlev1.Secret{Name: row.Name, UpdatedAt: timestamppb.New(row.UpdatedAt)})
	}
	return response, err
}

func (r *Roster) PutSecret(ctx context.Context, request *houlev1.PutSecretRequest) (*houlev1.Secret, error) {
	value := strings.TrimSpace(request.Value)
	if value == "" || value != text.Line(value) {
		return nil, rpc.Invalid("An API key is one line of printable text.")
	}
	defer r.changed("", "")
	at, err := r.DB.SecretPut(ctx, request.Name, r.Vault.Seal("secret "+request.Name, []byte(value)))
	return &houlev1.Secret{Name: request.Name, UpdatedAt: timestamppb.New(at)}, err
}

func (r *Roster) DeleteSecret(ctx context.Context, request *houlev1.DeleteSecretRequest) (*houlev1.Secret, error) {
	defer r.changed("", "")
	at, err := r.DB.SecretDelete(ctx, request.Name)
	if violatesForeignKey(err) {
		return nil, rpc.Refused("A profile pays with the secret %s. Change that first: `houle profile list` shows which.", request.Name)
	}
	return &houlev1.Secret{Name: request.Name, UpdatedAt: timestamppb.New(at)}, rpc.OrNotFound(err, "There is no secret %q.", text.Head(request.Name, 100))
}

package roster

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters"
	"github.com/houle-dev/houle/services/session-runner/internal/catalogue"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
)

// probeTimeout is for all of a diagnosis or a catalogue, however many programs are asked.
const probeTimeout = 30 * time.Second

func (r *Roster) Diagnose(ctx context.Context, request *houlev1.DiagnoseRequest) (*houlev1.Diagnosis, error) {
	shell := orOwn(request.Environment).Keep(nil)
	all, err := r.profiles(ctx)
	if err != nil {
		return nil, err
	}
	defaults, err := r.Permissions(ctx, request.ProjectId)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, fmt.Errorf("it had not answered after %s", probeTimeout))
	defer cancel()
	checkups := append([]*houlev1.Checkup{{Name: "git"}, confinement(defaults)}, make([]*houlev1.Checkup, len(all))...)
	var probing sync.WaitGroup
	probing.Go(func() { r.checkGit(ctx, checkups[0], shell) })
	for i, profile := range all {
		probing.Go(func() { checkups[2+i] = r.checkProfile(ctx, profile, defaults, shell) })
	}
	probing.Wait()
	only, _ := onlyOne(r.available(all, shell)) // with none or several, the checkups say so
	return &houlev1.Diagnosis{Checkups: checkups, DefaultAgent: only}, nil
}

func (r *Roster) version(ctx context.Context, checkup *houlev1.Checkup, shell environ.Variables) bool {
	said, err := r.Prober.Output(ctx, shell, checkup.Path, "--version")
	if checkup.Version = regexp.MustCompile(`\d+\.\d+(\.\d+)?`).FindString(said); err != nil {
		checkup.Health, checkup.Detail, checkup.Remedy = houlev1.Health_HEALTH_BROKEN, fmt.Sprintf("`%s --version` failed: %v", checkup.Path, err), "Install it again."
	}
	return err == nil
}

func (r *Roster) checkGit(ctx context.Context, checkup *houlev1.Checkup, shell environ.Variables) {
	if checkup.Path = shell.Find("git"); checkup.Path == "" {
		checkup.Health, checkup.Detail, checkup.Remedy = houlev1.Health_HEALTH_BROKEN, "git is not on PATH.", "Install it with your system's packages."
	} else if r.version(ctx, checkup, shell) {
		checkup.Health, checkup.Detail = houlev1.Health_HEALTH_GOOD, "git "+checkup.Version
		if problem := git.TooOld(checkup.Version); problem != "" {
			checkup.Health, checkup.Detail, checkup.Remedy = houlev1.Health_HEALTH_BROKEN, problem, git.Upgrade
		}
	}
}

func confinement(defaults *houlev1.Permissions) *houlev1.Checkup {
	checkup := &houlev1.Checkup{Name: "confinement", Health: houlev1.Health_HEALTH_GOOD}
	inForce, err := sandbox.Describe()
	switch checkup.Detail = inForce; {
	case defaults.Unconfined:
		checkup.Health, checkup.Detail, checkup.Remedy = houlev1.Health_HEALTH_WARNING, "This project's jobs run unconfined.", "To confine them: houle revoke --unconfined"
	case err != nil:
		checkup.Health, checkup.Detail = houlev1.Health_HEALTH_BROKEN, fmt.Sprintf("No job can start: %v.", err)
		checkup.Remedy = "Use a newer kernel, or let this project's jobs run unconfined: houle grant --unconfined"
	}
	return checkup
}

func (r *Roster) checkProfile(ctx context.Context, profile *houlev1.Profile, defaults *houlev1.Permissions, shell environ.Variables) (checkup *houlev1.Checkup) {
	driver := adapters.Of(profile.Adapter)
	checkup = &houlev1.Checkup{Name: profile.Name, Health: houlev1.Health_HEALTH_GOOD}
	// Each of these errors is a cause, then a remedy.
	fail := func(health houlev1.Health, err error) *houlev1.Checkup {
		cause, remedy, _ := strings.Cut(rpc.Message(err), ". ")
		checkup.Health, checkup.Detail, checkup.Remedy = health, strings.TrimSuffix(cause, ".")+".", remedy
		return checkup
	}
	var err error
	if checkup.Path, err = adapters.Find(profile, shell); err != nil && !r.Local && r.Offered(profile.Adapter) {
		checkup.Detail = driver.Title + " is on a worker."
		return checkup
	} else if err != nil && presets().find(profile.Name) != nil {
		return fail(houlev1.Health_HEALTH_ABSENT, err)
	} else if checkup.Path != "" && !r.version(ctx, checkup, shell) {
		return checkup
	}
	key, err := r.secret(ctx, profile.Secret)
	account, unready := ready(profile, key, shell)
	if err := cmp.Or(err, unready, enforceable(profile, defaults, nil)); err != nil {
		return fail(houlev1.Health_HEALTH_BROKEN, err)
	}
	confined := map[houlev1.Confinement]string{houlev1.Confinement_CONFINEMENT_AGENT: ", in its own sandbox", houlev1.Confinement_CONFINEMENT_NONE: ", unconfined"}
	checkup.Detail = fmt.Sprintf("%s%s, paid by %s.", strings.TrimSpace(driver.Title+" "+checkup.Version), confined[profile.Confinement], account.Words)
	if checkup.Version != "" && catalogue.Older(checkup.Version, driver.Tested) {
		checkup.Health, checkup.Remedy = houlev1.Health_HEALTH_WARNING, fmt.Sprintf("Houle is tested with %s. To update: npm install -g %s", driver.Tested, driver.Package)
	}
	return checkup
}

func (r *Roster) ListModels(ctx context.Context, request *houlev1.ListModelsRequest) (*houlev1.ModelCatalogue, error) {
	all, err := r.profiles(ctx)
	profile := all.find(request.Profile)
	if err != nil || profile == nil {
		return nil, cmp.Or(err, noProfile(request.Profile))
	}
	if request.Provider != "" {
		profile.Provider, profile.Endpoint, profile.Model = request.Provider, "", ""
	}
	key, err := r.secret(ctx, profile.Secret)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return catalogue.List(ctx, r.Prober, profile, key, orOwn(request.Environment).Keep(nil)), nil
}

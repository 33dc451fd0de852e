package checkout

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/keyed"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// A project that was registered by its URL has a private mirror for a checkout. The mirror alone holds the
// credential: it is fetched before a commit is read, and a branch that it is given is pushed.

const mirrorSuffix = ".houle-mirror"

// mirrors is locked by folder, since two fetches would fight over the refs.
var mirrors keyed.Mutex

// Folder returns where a project's checkout is: at its path, or for a URL in a mirror under root.
func Folder(root, location string) string {
	if !git.IsURL(location) {
		return location
	}
	return filepath.Join(root, fmt.Sprintf("%.8x", sha256.Sum256([]byte(location)))+mirrorSuffix)
}

// IsMirror says whether a checkout's folder is a mirror, with no files of a person's.
func IsMirror(dir string) bool { return strings.HasSuffix(dir, mirrorSuffix) }

func (c Checkout) remote(ctx context.Context, args ...string) (string, error) {
	c.repo.Env = git.NetworkEnv()
	return c.repo.Run(ctx, args...)
}

// Mirror makes or updates the mirror of a URL. With no credential, the one that it has stays. One that the remote
// refuses is not kept.
func Mirror(ctx context.Context, root, location string, credential *houlev1.GitCredential) error {
	if parsed, err := url.Parse(location); err == nil && parsed.User != nil {
		if _, has := parsed.User.Password(); has || strings.HasPrefix(parsed.Scheme, "http") {
			return rpc.Invalid("Every member sees a project's URL, so leave the login out of it, and give it with --username and --password-stdin.")
		}
	}
	c := At(Folder(root, location))
	defer mirrors.Lock(c.repo.Dir)()
	_, absent := os.Stat(filepath.Join(c.repo.Dir, "FETCH_HEAD"))
	err := cmp.Or(os.MkdirAll(c.repo.Dir, 0o700), c.configure(ctx, location))
	undo := func() {}
	if err == nil && (credential != nil || absent != nil) {
		undo, err = c.storeCredential(credential)
	}
	if err == nil {
		err = c.followDefaultBranch(ctx)
	}
	if err != nil && absent != nil {
		_ = os.RemoveAll(c.repo.Dir)
	} else if err != nil {
		undo()
	}
	return err
}

func (c Checkout) configure(ctx context.Context, location string) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--bare", "--template="},
		{"config", "--", "remote.origin.url", location},
		{"config", "--replace-all", "remote.origin.fetch", "+refs/heads/*:refs/heads/*"},
		{"config", "--add", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"},
		{"config", "include.path", "credential"},
	} {
		if _, err := c.repo.Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// storeCredential writes files, since anyone on the machine can read a command's arguments.
func (c Checkout) storeCredential(credential *houlev1.GitCredential) (undo func(), err error) {
	ssh, settings := "ssh -o BatchMode=yes -o ConnectTimeout=30 -o ServerAliveInterval=20", ""
	if credential.GetSshKey() != "" { // git runs it in the mirror
		ssh += " -i ssh-key -o IdentitiesOnly=yes -o UserKnownHostsFile=known-hosts -o StrictHostKeyChecking=accept-new"
	}
	if credential.GetPassword() != "" {
		login := base64.StdEncoding.EncodeToString([]byte(cmp.Or(credential.Username, "git") + ":" + credential.Password))
		settings = "[http]\nfollowRedirects = false\nextraHeader = Authorization: Basic " + login + "\n"
	}
	before := map[string][]byte{}
	for name, content := range map[string]string{"credential": settings + "[core]\nsshCommand = " + ssh + "\n", "ssh-key": credential.GetSshKey() + "\n"} {
		path := filepath.Join(c.repo.Dir, name)
		before[path], _ = os.ReadFile(path)
		err = errors.Join(err, renameio.WriteFile(path, []byte(content), 0o600))
	}
	return func() {
		for path, content := range before {
			_ = renameio.WriteFile(path, content, 0o600) // the caller is already failing
		}
	}, err
}

func (c Checkout) followDefaultBranch(ctx context.Context) error {
	listed, err := c.remote(ctx, "ls-remote", "--symref", "origin", "HEAD")
	if err != nil {
		return c.unreachable(ctx, err)
	}
	if rest, found := strings.CutPrefix(listed, "ref: refs/heads/"); found {
		name, _, _ := strings.Cut(rest, "\t")
		for ref, folder := range map[string]string{"HEAD": "refs/heads/", "refs/remotes/origin/HEAD": "refs/remotes/origin/"} {
			if _, err := c.repo.Run(ctx, "symbolic-ref", ref, folder+name); err != nil {
				return err
			}
		}
	}
	return c.fetch(ctx)
}

func (c Checkout) fetch(ctx context.Context) error {
	_, err := c.remote(ctx, "fetch", "--quiet", "--prune", "--no-auto-maintenance", "--no-recurse-submodules", "origin")
	return c.unreachable(ctx, err)
}

// refresh brings a mirror up to date. A person's own checkout is as they left it.
func (c Checkout) refresh(ctx context.Context) error {
	if !IsMirror(c.repo.Dir) {
		return nil
	}
	defer mirrors.Lock(c.repo.Dir)()
	return c.fetch(ctx)
}

func (c Checkout) unreachable(ctx context.Context, err error) error {
	if failure, ok := errors.AsType[*git.Error](err); ok && !rpc.IsDiskFull(err) {
		return rpc.Refused("%s cannot be read: %s\nCheck the address, and its credential: `houle project add` and `houle project set` take --password-stdin or --ssh-key.", c.Name(ctx), failure.Stderr)
	}
	return err
}

// Name is what people call the repository: its folder, or its URL.
func (c Checkout) Name(ctx context.Context) string {
	if !IsMirror(c.repo.Dir) {
		return c.repo.Dir
	}
	location, _ := c.repo.Run(ctx, "config", "remote.origin.url")
	return cmp.Or(location, "The project's remote")
}

// push never forces, so what someone else pushed to the branch stays.
func (c Checkout) push(ctx context.Context, hub, commit, branch string) error {
	defer mirrors.Lock(c.repo.Dir)()
	if err := c.repo.FetchFromHub(ctx, hub, "", "+"+commit+":refs/houle/outgoing"); err != nil {
		return err
	}
	report, err := c.remote(ctx, "push", "--porcelain", "--no-follow-tags", "origin", commit+":refs/heads/"+branch)
	if err == nil {
		_, err = c.repo.Run(ctx, "update-ref", "refs/heads/"+branch, commit)
	} else if strings.Contains(report, "\t[rejected]") {
		return cmp.Or(c.fetch(ctx), fmt.Errorf("%w: %w", ErrBranchInUse, err))
	}
	return err
}

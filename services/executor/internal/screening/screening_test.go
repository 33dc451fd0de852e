package screening

import (
	"fmt"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/testbed"
	"github.com/houle-dev/houle/services/executor/internal/hub"
)

// token has the shape of a GitHub token. It is built here so that no scanner finds one in this file.
var token = "ghp" + "_" + "x7Kq2Lm9Zr4Tn8Vb1Cd6Fg3Hj5Ps0Wy8Ae2U"

func TestOnlyWhatAChangeAddsIsFound(t *testing.T) {
	old := strings.Repeat("padding\n", 20) + "old = " + token + "\n"
	repo := testbed.NewRepo(t, testbed.Files{"fixture": old, "edited": "one\ntwo\n", "tracked.pem": "public"})
	repo.Git("mv", "fixture", "moved fixture")
	repo.Commit("Change", testbed.Files{
		"edited": "one\ntwo\nthree\nkey = " + token + "\n", "tracked.pem": "renewed", "title.md": "Title\n=======\n",
		"a b/\"é\"\n.txt": "<<<<<<< ours\r\n", "deploy/.env.production": "", ".env.example": "", "prod.env": "", "home/.aws/credentials": "",
		"environment.go": "", "ID_RSA": "", "id_rsa.pub": "", "image.bin": "\x00\x01",
	})
	project := hub.Hub{Repo: git.Repo{Dir: repo.Dir}}
	change, err := Screen(t.Context(), project, "HEAD^", "HEAD", nil)
	testbed.Must(t, err)
	var found, fingerprints []string
	for _, finding := range change.Findings {
		found, fingerprints = append(found, fmt.Sprintf("%q:%d %s", finding.Path, finding.Line, finding.Rule)), append(fingerprints, finding.Fingerprint)
	}
	want := `"ID_RSA":0 sensitive file, "a b/\"é\"\n.txt":1 conflict marker, "deploy/.env.production":0 sensitive file, "edited":4 github-pat, ` +
		`"home/.aws/credentials":0 sensitive file, "prod.env":0 sensitive file`
	if got := strings.Join(found, ", "); got != want || len(change.Files) != 14 || strings.Contains(Describe(change.Findings), token[:10]) {
		t.Errorf("got  %s\nwant %s\nin %q", got, want, change.Files)
	}
	if allowed, err := Screen(t.Context(), project, "HEAD^", "HEAD", fingerprints[1:]); err != nil || len(allowed.Findings) != 1 {
		t.Errorf("with all but one allowed: %v, %v", allowed.Findings, err)
	}
}

func TestASecretIsFoundInAFileThatGitTakesForBinary(t *testing.T) {
	repo := testbed.NewRepo(t, nil)
	repo.Commit("Change", testbed.Files{"settings.db": "\x00\x01 key = " + token + "\n"})
	change, err := Screen(t.Context(), hub.Hub{Repo: git.Repo{Dir: repo.Dir}}, "HEAD^", "HEAD", nil)
	if err != nil || len(change.Findings) != 1 {
		t.Errorf("%v, %v", change.Findings, err)
	}
}

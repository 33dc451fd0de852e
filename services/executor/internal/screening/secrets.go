package screening

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/zricethezav/gitleaks/v8/detect"
	"github.com/zricethezav/gitleaks/v8/report"

	"github.com/houle-dev/houle/internal/text"
)

// detector compiles gitleaks' own rules on first use. Nothing in a repository configures it, and a "gitleaks:allow"
// comment counts for nothing, since an agent could write either.
var detector = sync.OnceValue(func() *detect.Detector {
	detector, err := detect.NewDetectorDefaultConfig()
	if err != nil {
		panic(err) // the rules are compiled in
	}
	detector.IgnoreGitleaksAllow = true
	return detector
})

// Prepare gets the rules ready, so that the first landing need not wait for them.
func Prepare() { detector() }

func secretsIn(ctx context.Context, file, content string) []report.Finding {
	if content == "" {
		return nil
	}
	return detector().DetectContext(ctx, detect.Fragment{Raw: content, FilePath: file}) //nolint:staticcheck // its successor is not in this major version's API
}

// Redact hides the secrets in an agent's words.
func Redact(ctx context.Context, words string) string {
	for _, secret := range secretsIn(ctx, "message", words) {
		words = strings.ReplaceAll(words, secret.Secret, redacted(secret.Secret))
	}
	return words
}

// redacted keeps just enough to tell what kind of secret it is.
func redacted(secret string) string {
	return strings.TrimSuffix(text.Head(secret, min(4, len(secret)/8)), "…") + "********"
}

// isSensitive says whether a file's name marks it as holding credentials.
func isSensitive(file string) bool {
	file = "/" + strings.ToLower(file)
	name, extension := path.Base(file), path.Ext(file)
	if name == ".env" || strings.HasPrefix(name, ".env.") || extension == ".env" {
		return !slices.ContainsFunc(strings.Split(name, "."), func(part string) bool {
			return slices.Contains([]string{"example", "sample", "template", "dist", "defaults"}, part)
		})
	}
	return slices.Contains([]string{".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".kdbx", ".ppk", ".tfstate"}, extension) ||
		slices.ContainsFunc([]string{
			"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", ".pgpass", ".pypirc", ".htpasswd", ".git-credentials", "credentials.json",
			".credentials.json", ".aws/credentials", ".docker/config.json", ".kube/config", ".codex/auth.json",
		}, func(known string) bool { return strings.HasSuffix(file, "/"+known) }) ||
		strings.Contains(file+"/", "/.git/") // git itself never records one, and refuses to check it out
}

package login

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
)

func TestTheUserAlwaysHoldsTheLatestLogin(t *testing.T) {
	random, own := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	original, secret, folder := filepath.Join(own, "auth.json"), filepath.Join(own, "secret.json"), agent.Home(t.TempDir()+"/shared")
	write := func(path, content string) { testbed.Must(t, os.WriteFile(path, []byte(content), 0o600)) }
	token := func(number int) string { return fmt.Sprintf(`{"refresh_token": "token-%d"}`, number) }
	testbed.Must(t, os.Mkdir(string(folder), 0o700))
	write(secret, token(-1))
	latest, shared := token(0), folder.Path("auth.json")
	write(original, latest)
	for step := 1; step <= 300; step++ {
		testbed.Must(t, (&Keeper{}).align(original, folder, func(...string) {})) // a new keeper, as after a crash
		if got, _ := os.ReadFile(original); string(got) != latest {
			t.Fatalf("at step %d the user has %s, want %s", step, got, latest)
		}
		if got, _ := os.ReadFile(shared); string(got) != latest && string(got) != "{" {
			t.Fatalf("at step %d the sessions have %s, want %s", step, got, latest)
		}
		switch random.IntN(7) {
		case 0, 1:
			latest = token(step)
			write(shared, latest)
		case 2:
			latest = token(step)
			write(original, latest)
		case 3: // both refresh
			latest = token(step)
			write(shared, token(-step))
			write(original, latest)
		case 4:
			write(shared, []string{"{", "{}", `{"refresh_token": ""}`}[random.IntN(3)])
		case 5:
			testbed.Must(t, os.Remove(shared))
		case 6:
			testbed.Must(t, folder.Link("auth.json", secret))
		}
	}
}

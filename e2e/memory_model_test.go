//go:build full

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// withModel gives the user's server the default embedding model, or the one that HOULE_EMBEDDINGS names. It is
// downloaded once, into the cache of whoever runs the tests.
func (u *user) withModel() *user {
	models := testbed.Tool("models")
	testbed.Must(u.t, os.MkdirAll(models, 0o755))
	testbed.Must(u.t, os.MkdirAll(filepath.Join(u.home, ".cache", "houle"), 0o755))
	testbed.Must(u.t, os.Symlink(models, filepath.Join(u.home, ".cache", "houle", "models")))
	for _, name := range []string{"HOULE_EMBEDDINGS", "HF_ENDPOINT", "HTTPS_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"} {
		u.env = append(u.env, name+"="+os.Getenv(name))
	}
	return u
}

// importNotes stores notes, and waits until all have their vector.
func (u *user) importNotes(notes []map[string]any) {
	var lines strings.Builder
	for _, note := range notes {
		testbed.Must(u.t, json.NewEncoder(&lines).Encode(note))
	}
	// Embedding thousands of notes outlasts the time that the harness gives a command.
	if output, err := u.command(u.t.Context(), "note", "import", u.file("notes.jsonl", lines.String()), "--wait").CombinedOutput(); err != nil {
		u.t.Fatalf("%v: %s", err, output)
	}
	if status := ask[houlev1.MemoryStatus](u, "memory"); status.Embedded != status.Notes {
		u.t.Fatal("recall is", status.Recall.Summary)
	}
}

// sayings are model-written: a note, the same thing in other English words, and in French.
var sayings = []struct{ note, paraphrase, french string }{
	{"Passwords are hashed with bcrypt before being stored", "how do we protect login credentials", "comment les mots de passe sont-ils protégés"},
	{"The nightly job deletes accounts that have been inactive for a year", "automatic removal of dormant users", "suppression des comptes inutilisés"},
	{"Uploaded pictures are shrunk to 800 pixels wide", "resizing photos", "redimensionner les images envoyées"},
	{"Prices are kept in cents, never as floating point", "storing money amounts", "stockage des montants en argent"},
	{"Emails are sent from a queue so that the request returns quickly", "asynchronous mail delivery", "envoi des courriels en arrière-plan"},
	{"All dates are saved in UTC and converted for display", "timezone handling", "gestion des fuseaux horaires"},
	{"The client waits longer after each failed attempt", "exponential backoff on retries", "attendre avant de réessayer après un échec"},
	{"A customer may cancel an order until it has shipped", "can buyers withdraw their purchase", "annuler une commande avant l'expédition"},
	{"Each API key may make 100 calls a minute", "request rate limiting", "limite du nombre d'appels"},
	{"The database is copied to another region every hour", "backups for disaster recovery", "sauvegarde de la base de données"},
	{"Screen readers need a label on every button", "accessibility for blind people", "accessibilité pour les aveugles"},
	{"Search results are cached for five minutes", "why are queries returning stale data", "durée de conservation des résultats de recherche"},
}

// recallSayings returns the share of the paraphrases, and of the French queries, whose note comes first.
func recallSayings(u *user, flags ...string) (paraphrases, french float64) {
	first := func(query, note string) float64 {
		hits := ask[houlev1.RecallResponse](u, slices.Concat([]string{"recall", query}, flags)...).Hits
		if len(hits) == 0 || hits[0].Title != note {
			u.t.Logf("%q %v does not bring %q first", query, flags, note)
			return 0
		}
		return 1 / float64(len(sayings))
	}
	for _, saying := range sayings {
		paraphrases, french = paraphrases+first(saying.paraphrase, saying.note), french+first(saying.french, saying.note)
	}
	return paraphrases, french
}

func userWithSayings(t testing.TB) *user {
	u := newUser(t, nil).withModel()
	var notes []map[string]any
	for _, saying := range sayings {
		notes = append(notes, map[string]any{"kind": "guideline", "title": saying.note})
	}
	u.importNotes(notes)
	return u
}

func TestTheRealModelFindsParaphrasesAndFrench(t *testing.T) {
	t.Parallel()
	u := userWithSayings(t)
	mentions(t, u.houle("status"), "by words, meaning, files and links")
	if paraphrases, french := recallSayings(u); paraphrases < 0.45 || french < 0.9 {
		t.Errorf("the right note came first for %.2f of the paraphrases and %.2f of the French queries", paraphrases, french)
	}
	for _, query := range []string{"resizing photos", "redimensionner les images envoyées"} {
		equal(t, "hits by words alone", len(ask[houlev1.RecallResponse](u, "recall", query, "--without", "meaning").Hits), 0)
		hit := ask[houlev1.RecallResponse](u, "recall", query).Hits[0]
		mentions(t, hit.Title+"\n"+hit.Why, "Uploaded pictures", "meaning: ")
	}
}

// BenchmarkRecallByMeaning compares models: set HOULE_EMBEDDINGS to the folder of each.
func BenchmarkRecallByMeaning(b *testing.B) {
	paraphrases, french := recallSayings(userWithSayings(b))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(paraphrases, "paraphrases")
	b.ReportMetric(french, "french")
}

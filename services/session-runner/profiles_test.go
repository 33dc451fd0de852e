package sessionrunner_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestTheDatabaseRefusesAProviderBesideAnEndpoint(t *testing.T) {
	r := newRig(t, nil)
	profile := &houlev1.Profile{Name: "mixed", Adapter: houlev1.Adapter_ADAPTER_OPENCODE, Provider: "groq", Model: "m"}
	_, err := houlev1.NewAgentServiceClient(r.conn).PutProfile(t.Context(), &houlev1.PutProfileRequest{Profile: profile})
	r.must(err)
	database, err := pgx.Connect(t.Context(), r.env.DatabaseURL)
	r.must(err)
	defer database.Close(t.Context())
	if _, err := database.Exec(t.Context(), "UPDATE session_runner.profiles SET endpoint = 'http://localhost'"); err == nil || !strings.Contains(err.Error(), "one_source_of_models") {
		t.Errorf("got %v, want the constraint's refusal", err)
	}
}

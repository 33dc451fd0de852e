package postgres_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestReplicasThatStartTogetherMigrateOnce(t *testing.T) {
	url, files := testbed.Database(t), fstest.MapFS{
		"migrations/1_table.sql": {Data: []byte("-- +goose Up\nCREATE TABLE counted (n integer);")},
		"migrations/2_row.sql":   {Data: []byte("-- +goose Up\nSELECT pg_sleep(0.05);\nINSERT INTO counted VALUES (1);")},
	}
	var starting errgroup.Group
	for _, schema := range []string{"a", "a", "a", "b", "b", "b"} {
		starting.Go(func() error {
			pool, err := postgres.Open(t.Context(), url, schema, files)
			if err != nil {
				return err
			}
			defer pool.Close()
			var rows int
			if err = pool.QueryRow(t.Context(), "SELECT count(*) FROM counted").Scan(&rows); rows != 1 {
				t.Errorf("schema %s has %d rows", schema, rows)
			}
			return err
		})
	}
	testbed.Must(t, starting.Wait())
}

func TestALockLeftByAPowerCutIsIgnoredThoughItsProcessIdIsInUse(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "houle-pg-") // which Postgres's own user can reach
	testbed.Must(t, err)
	defer os.RemoveAll(dir)
	server, err := postgres.Start(t.Context(), dir)
	testbed.Must(t, err)
	stranger := exec.CommandContext(t.Context(), "sleep", "600")
	testbed.Must(t, stranger.Start())
	t.Cleanup(func() { _ = stranger.Wait() })
	locks, _ := filepath.Glob(dir + "/.s.PGSQL.*.lock")
	left := map[string]string{}
	for _, lock := range append(locks, dir+"/data/postmaster.pid") {
		content, err := os.ReadFile(lock)
		testbed.Must(t, err)
		_, rest, _ := strings.Cut(string(content), "\n")
		left[lock] = fmt.Sprint(stranger.Process.Pid, "\n", rest)
	}
	server.Stop()
	for lock, content := range left {
		testbed.Must(t, os.WriteFile(lock, []byte(content), 0o644))
	}

	server, err = postgres.Start(t.Context(), dir)
	testbed.Must(t, err)
	server.Stop()
}

func TestAServerWithNoConnectionToSpareIsWorthAskingAgain(t *testing.T) {
	url := testbed.Database(t)
	conn, err := pgx.Connect(t.Context(), url)
	testbed.Must(t, err)
	defer conn.Close(t.Context())
	role := ids.New("role")
	_, err = conn.Exec(t.Context(), "CREATE ROLE "+role+" LOGIN PASSWORD 'made-up' CONNECTION LIMIT 0")
	testbed.Must(t, err)
	config := conn.Config()
	config.User, config.Password = role, "made-up"
	if _, err = pgx.ConnectConfig(t.Context(), config); !postgres.IsUnavailable(err) {
		t.Errorf("%v is taken as final", err)
	}
}

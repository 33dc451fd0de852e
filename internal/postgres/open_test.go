package postgres_test

import (
	"testing"
	"testing/fstest"

	"golang.org/x/sync/errgroup"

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

package backup

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"
)

// tablesQuery lists a schema's tables, each after those that it refers to, with the columns that can be written.
const tablesQuery = `
WITH RECURSIVE depths (oid, depth) AS (
    SELECT oid, 0 FROM pg_class WHERE relnamespace = $1::text::regnamespace AND relkind = 'r' AND relname <> 'goose_db_version'
  UNION
    SELECT conrelid, depth + 1 FROM pg_constraint JOIN depths ON confrelid = depths.oid
    WHERE contype = 'f' AND conrelid <> confrelid AND depth < 20
)
SELECT relname::text, ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum)
FROM depths JOIN pg_class USING (oid) GROUP BY oid, relname ORDER BY max(depth), relname`

type table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

// schema is one service's tables, at one version of its migrations.
type schema struct {
	Name    string  `json:"name"`
	Version int64   `json:"version"`
	Tables  []table `json:"tables"`
}

func describe(ctx context.Context, tx pgx.Tx, name string) (s schema, err error) {
	s.Name = name
	if err := tx.QueryRow(ctx, "SELECT max(version_id) FROM "+s.quote("goose_db_version")).Scan(&s.Version); err != nil {
		return s, fmt.Errorf("read the %s schema: %w", name, err)
	}
	rows, _ := tx.Query(ctx, tablesQuery, name)
	s.Tables, err = pgx.CollectRows(rows, pgx.RowToStructByPos[table])
	return s, err
}

func (s schema) quote(table string) string { return pgx.Identifier{s.Name, table}.Sanitize() }

func (s schema) copyOf(t table) string {
	var columns []string
	for _, column := range t.Columns {
		columns = append(columns, pgx.Identifier{column}.Sanitize())
	}
	return fmt.Sprintf("COPY %s (%s)", s.quote(t.Name), strings.Join(columns, ", "))
}

func (s schema) dump(ctx context.Context, tx pgx.Tx, t table, to io.Writer) (rows int64, err error) {
	tag, err := tx.Conn().PgConn().CopyTo(ctx, to, s.copyOf(t)+" TO STDOUT")
	return tag.RowsAffected(), err
}

// load replaces a table's rows, those that migrations insert included, and moves its counters past them.
func (s schema) load(ctx context.Context, tx pgx.Tx, t table, from io.Reader) (int64, error) {
	if _, err := tx.Exec(ctx, "DELETE FROM "+s.quote(t.Name)); err != nil {
		return 0, err
	}
	tag, err := tx.Conn().PgConn().CopyFrom(ctx, from, s.copyOf(t)+" FROM STDIN")
	for _, column := range t.Columns {
		var sequence *string
		if err == nil {
			err = tx.QueryRow(ctx, "SELECT pg_get_serial_sequence($1, $2)", s.quote(t.Name), column).Scan(&sequence)
		}
		if sequence != nil {
			_, err = tx.Exec(ctx, fmt.Sprintf("SELECT setval($1::text::regclass, max(%s)) FROM %s", pgx.Identifier{column}.Sanitize(), s.quote(t.Name)), *sequence)
		}
	}
	return tag.RowsAffected(), err
}

package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Restore fills an instance that is stopped and, unless replace is set, has no project. A damaged archive changes nothing.
func (i Instance) Restore(ctx context.Context, file string, replace bool) (*houlev1.Backup, error) {
	archive, err := zip.OpenReader(file)
	if errors.Is(err, zip.ErrFormat) {
		return nil, rpc.Invalid("%s is not a whole backup: it is cut short, or `houle backup` did not write it.", file)
	} else if err != nil {
		return nil, rpc.Invalid("The backup cannot be read: %v.", err)
	}
	defer archive.Close()
	manifest, err := i.inspect(ctx, archive)
	if err != nil {
		return nil, rpc.Invalid("%s cannot be restored: %v.", file, err)
	}
	conn, err := pgx.Connect(ctx, i.DatabaseURL)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	if err := mayFill(ctx, conn, replace); err != nil {
		return nil, err
	}
	// The rows come last and all at once, so a restore that is interrupted leaves no project, and can be repeated.
	for _, s := range manifest {
		if _, err := conn.Exec(ctx, "DROP SCHEMA IF EXISTS "+pgx.Identifier{s.Name}.Sanitize()+" CASCADE"); err != nil {
			return nil, err
		}
		if err := postgres.MigrateTo(ctx, i.DatabaseURL, s.Name, i.Schemas[s.Name], s.Version); err != nil {
			return nil, err
		}
	}
	summary := &houlev1.Backup{File: file}
	if summary.Files, err = i.restoreFiles(archive); err != nil {
		return nil, err
	}
	return summary, pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		for _, s := range manifest {
			for _, t := range s.Tables {
				entry, err := archive.Open(path.Join("rows", s.Name, t.Name))
				if err != nil {
					return err
				}
				rows, err := s.load(ctx, tx, t, entry)
				if summary.Rows += int32(rows); errors.Join(err, entry.Close()) != nil {
					return fmt.Errorf("restore %s.%s: %w", s.Name, t.Name, err)
				}
			}
		}
		return nil
	})
}

// inspect reads the whole archive, which checks its sums, and returns its manifest.
func (i Instance) inspect(ctx context.Context, archive *zip.ReadCloser) (manifest []schema, err error) {
	content, err := fs.ReadFile(archive, manifestName)
	if err != nil || json.Unmarshal(content, &manifest) != nil {
		return nil, errors.New("`houle backup` did not write it")
	}
	for _, s := range manifest {
		if migrations, known := i.Schemas[s.Name]; !known || s.Version > postgres.Latest(migrations) {
			return nil, fmt.Errorf("a newer Houle wrote its %s schema, so upgrade this one", s.Name)
		}
	}
	for _, file := range archive.File {
		entry, err := file.Open()
		if err == nil {
			_, err = io.Copy(io.Discard, entry)
			err = errors.Join(err, entry.Close(), ctx.Err())
		}
		if err != nil {
			return nil, fmt.Errorf("%s is damaged (%w)", file.Name, err)
		}
	}
	return manifest, nil
}

func mayFill(ctx context.Context, conn *pgx.Conn, replace bool) error {
	var services, projects int
	err := conn.QueryRow(ctx, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'houle %'").Scan(&services)
	if err != nil {
		return err
	}
	_ = conn.QueryRow(ctx, "SELECT count(*) FROM planner.projects").Scan(&projects) // a new database has no such table
	switch {
	case services > 0:
		return rpc.Refused("Houle's services are using this database. Stop them all, restore, then start them.")
	case projects > 0 && !replace:
		return rpc.Refused("This instance already has projects, which a restore would erase. Back it up, then pass --replace.")
	}
	return nil
}

func (i Instance) restoreFiles(archive *zip.ReadCloser) (count int32, err error) {
	for _, folder := range i.Folders {
		// The folder itself stays, since it may be a volume.
		entries, _ := os.ReadDir(filepath.Join(i.Root, folder))
		for _, entry := range entries {
			if err := os.RemoveAll(filepath.Join(i.Root, folder, entry.Name())); err != nil {
				return 0, err
			}
		}
	}
	for _, file := range archive.File {
		name, _ := strings.CutPrefix(file.Name, "files/")
		if folder, _, _ := strings.Cut(path.Clean(name), "/"); name == file.Name || !slices.Contains(i.Folders, folder) {
			continue
		}
		if file.Mode().IsDir() {
			err = os.MkdirAll(filepath.Join(i.Root, name), 0o700)
		} else {
			count, err = count+1, extract(file, filepath.Join(i.Root, name))
		}
		if err != nil {
			return 0, err
		}
	}
	return count, nil
}

func extract(file *zip.File, path string) error {
	from, err := file.Open()
	if err != nil {
		return err
	}
	defer from.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, file.Mode().Perm()&0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Sync(), to.Close())
}

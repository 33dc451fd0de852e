// Package backup writes an instance's database and files to one zip archive, and reads them back. Rows travel in
// COPY's text form, so the two sides need not have the same version of Postgres, nor any of its programs.
package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const manifestName = "houle-backup.json"

// Instance is all that a backup holds.
type Instance struct {
	DatabaseURL string
	// Schemas maps each schema's name to its migrations.
	Schemas map[string]fs.FS
	// Folders are within Root.
	Root    string
	Folders []string
}

// Write is safe while the instance runs. Rows are of one moment, and the files, which only grow, of a later one.
func (i Instance) Write(ctx context.Context, path string) (summary *houlev1.Backup, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, rpc.Invalid("%s is not a file. Name the one to write, such as houle.zip.", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".houle-backup-")
	if err != nil {
		return nil, rpc.Invalid("No file can be written in %s: %v.", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	archive, summary := zip.NewWriter(draft), &houlev1.Backup{File: path}
	if summary.Rows, err = i.writeRows(ctx, archive); err != nil {
		return nil, err
	}
	// A ref is copied before the objects that it leads to, so it never names one that is missing.
	for _, objects := range []bool{false, true} {
		for _, folder := range i.Folders {
			if err := i.writeFiles(ctx, archive, folder, objects, summary); err != nil {
				return nil, err
			}
		}
	}
	if err := errors.Join(archive.Close(), draft.Sync()); err != nil {
		return nil, err
	}
	return summary, os.Rename(draft.Name(), path)
}

func (i Instance) writeRows(ctx context.Context, archive *zip.Writer) (total int32, err error) {
	conn, err := pgx.Connect(ctx, i.DatabaseURL)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	if err != nil {
		return 0, err
	}
	var manifest []schema
	for _, name := range slices.Sorted(maps.Keys(i.Schemas)) {
		s, err := describe(ctx, tx, name)
		if err != nil {
			return 0, err
		}
		for _, t := range s.Tables {
			entry, err := archive.Create(path.Join("rows", s.Name, t.Name))
			if err != nil {
				return 0, err
			}
			rows, err := s.dump(ctx, tx, t, entry)
			if total += int32(rows); err != nil {
				return 0, err
			}
		}
		manifest = append(manifest, s)
	}
	entry, err := archive.Create(manifestName)
	if err != nil {
		return 0, err
	}
	return total, json.NewEncoder(entry).Encode(manifest)
}

func (i Instance) writeFiles(ctx context.Context, archive *zip.Writer, folder string, objects bool, summary *houlev1.Backup) error {
	root := os.DirFS(i.Root)
	return fs.WalkDir(root, folder, func(name string, entry fs.DirEntry, err error) error {
		if name == folder && err != nil {
			return fmt.Errorf("%w: a backup must run where the executor's and the session-runner's folders are", err)
		}
		if err == nil && strings.Contains(name, "/objects/") == objects && !isScratch(name) && (entry.IsDir() || entry.Type().IsRegular()) {
			if err = addFile(archive, root, name); err == nil && !entry.IsDir() {
				summary.Files++
			}
		}
		if errors.Is(err, fs.ErrNotExist) && !isScratch(name) && strings.Contains(name, ".git/") {
			return fmt.Errorf("%s went while it was being copied, as happens during `houle gc`: try again", name)
		} else if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return errors.Join(err, ctx.Err())
	})
}

// isScratch recognises what a running git leaves for a moment, and the executor's reserve of disk space.
func isScratch(name string) bool {
	return strings.HasSuffix(name, ".lock") || strings.Contains(name, "/objects/") && strings.Contains(name, "/tmp_") || name == "executor/reserve"
}

func addFile(archive *zip.Writer, root fs.FS, name string) error {
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: "files/" + name, Modified: info.ModTime()} // stored as they are: git has compressed them
	if header.SetMode(info.Mode()); info.IsDir() {
		header.Name += "/"
	}
	entry, err := archive.CreateHeader(header)
	if err == nil && !info.IsDir() {
		_, err = io.Copy(entry, file)
	}
	return err
}

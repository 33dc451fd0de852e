// Package code knows a commit's files: what they define, what they import, who imports them, and their tests.
package code

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/chores"
	"github.com/houle-dev/houle/services/memory/internal/hub"
	"github.com/houle-dev/houle/services/memory/internal/outline"
	"github.com/houle-dev/houle/services/memory/internal/store"
)

const (
	// kept is enough snapshots for the user's commit and the tips of a few runs. They share their unchanged files.
	kept  = 6
	batch = 250
)

// Indexer makes snapshots. Each blob is parsed once, ever: its outline is stored.
type Indexer struct {
	*chores.Queue
	queries *store.Queries
	hubs    *hub.Copies

	mu       sync.Mutex
	projects map[string]*project
}

type project struct {
	// building is a lock that a caller can stop waiting for.
	building  chan struct{}
	snapshots []*Snapshot // the latest used last
	hub       string
	wanted    []string
	used      time.Time
}

// NewIndexer returns an indexer, whose background work Run does.
func NewIndexer(queries *store.Queries, hubs *hub.Copies) *Indexer {
	x := &Indexer{queries: queries, hubs: hubs, projects: map[string]*project{}}
	x.Queue = chores.New("indexing code", x.buildWanted)
	return x
}

func (x *Indexer) with(projectID string, act func(*project)) *project {
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.projects[projectID]
	if p == nil {
		p = &project{building: make(chan struct{}, 1)}
		x.projects[projectID] = p
	}
	p.used = time.Now()
	act(p)
	return p
}

// Forget frees the snapshots of projects that nothing has used since then.
func (x *Indexer) Forget(since time.Time) {
	x.mu.Lock()
	defer x.mu.Unlock()
	maps.DeleteFunc(x.projects, func(_ string, p *project) bool { return p.used.Before(since) })
}

// nearest returns the snapshot of a commit, or else the latest one used, which may be empty.
func (p *project) nearest(commit string) *Snapshot {
	if i := slices.IndexFunc(p.snapshots, func(s *Snapshot) bool { return s.Commit == commit }); i >= 0 {
		found := p.snapshots[i]
		p.snapshots = append(slices.Delete(p.snapshots, i, i+1), found)
	}
	if len(p.snapshots) == 0 {
		return &Snapshot{}
	}
	return p.snapshots[len(p.snapshots)-1]
}

// Nearest returns at once the best snapshot there is for a commit, and has the exact one made in the background.
func (x *Indexer) Nearest(projectID, hubPath, commit string) (snapshot *Snapshot) {
	x.with(projectID, func(p *project) {
		if snapshot = p.nearest(commit); snapshot.Commit != commit && commit != "" && hubPath != "" {
			if !slices.Contains(p.wanted, commit) {
				p.hub, p.wanted = hubPath, append(p.wanted[max(0, len(p.wanted)-2):], commit)
			}
			x.Add(projectID)
		}
	})
	return snapshot
}

func (x *Indexer) buildWanted(ctx context.Context, projectID string, progress func(string)) error {
	var hubPath string
	var wanted []string
	x.with(projectID, func(p *project) { hubPath, wanted, p.wanted = p.hub, p.wanted, nil })
	for _, commit := range wanted {
		if _, err := x.Exact(ctx, projectID, hubPath, commit, progress); err != nil {
			return err
		}
	}
	return nil
}

// Exact returns a commit's snapshot, making it if need be.
func (x *Indexer) Exact(ctx context.Context, projectID, hubPath, commit string, progress func(string)) (*Snapshot, error) {
	var base *Snapshot
	look := func(p *project) { base = p.nearest(commit) }
	p := x.with(projectID, look)
	if base.Commit == commit {
		return base, nil
	}
	select {
	case p.building <- struct{}{}:
		defer func() { <-p.building }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if x.with(projectID, look); base.Commit == commit {
		return base, nil
	}
	source, err := x.hubs.Open(ctx, projectID, hubPath, commit)
	if err != nil {
		return nil, err
	}
	snapshot, err := x.build(ctx, projectID, source, base, commit, progress)
	if err == nil {
		x.with(projectID, func(p *project) {
			p.snapshots = append(slices.Delete(p.snapshots, 0, max(0, len(p.snapshots)+1-kept)), snapshot)
		})
	}
	return snapshot, err
}

func (x *Indexer) build(ctx context.Context, projectID string, source hub.Hub, base *Snapshot, commit string, progress func(string)) (*Snapshot, error) {
	changed, err := changedBlobs(ctx, source, base.Commit, commit)
	if err != nil && base.Commit != "" { // the hub may have been restored to before the base
		return x.build(ctx, projectID, source, &Snapshot{}, commit, progress)
	} else if err != nil {
		return nil, err
	}
	var fresh []*file
	for path, blob := range changed {
		if blob != "" && !outline.Foreign(path) {
			fresh = append(fresh, &file{path: path, blob: blob, language: outline.Language(path)})
		}
	}
	for done := 0; done < len(fresh); done += batch {
		progress(fmt.Sprintf("%d of %d files", done, len(fresh)))
		if err := x.outline(ctx, projectID, source, fresh[done:min(done+batch, len(fresh))]); err != nil {
			return nil, err
		}
	}
	unchanged := slices.DeleteFunc(slices.Clone(base.sorted), func(f *file) bool {
		_, found := changed[f.path]
		return found
	})
	return newSnapshot(commit, append(unchanged, fresh...)), nil
}

// changedBlobs returns the blob of each path that differs from an earlier commit, if there is one. What has gone has none.
func changedBlobs(ctx context.Context, source hub.Hub, from, to string) (map[string]string, error) {
	if from == "" {
		return source.Tree(ctx, to)
	}
	changes, err := source.Changes(ctx, from, to)
	blobs := make(map[string]string, len(changes))
	for _, change := range changes {
		blobs[change.From] = ""
		blobs[change.To] = change.NewBlob
	}
	return blobs, err
}

func (f *file) key() string { return f.blob + " " + f.language + " " + outline.Version }

// outline completes files, from the store or by parsing them.
func (x *Indexer) outline(ctx context.Context, projectID string, source hub.Hub, files []*file) error {
	missing, outlines := map[string]*file{}, map[string]*houlev1.CodeFile{}
	for _, f := range files {
		if f.language != "" {
			missing[f.key()] = f
		}
	}
	if len(missing) > 0 {
		rows, err := x.queries.OutlinesGet(ctx, projectID, slices.Collect(maps.Keys(missing)))
		for _, row := range rows {
			outlines[row.Blob] = &houlev1.CodeFile{}
			err = cmp.Or(err, proto.Unmarshal(row.Body, outlines[row.Blob]))
			delete(missing, row.Blob)
		}
		if err != nil {
			return err
		}
	}
	parsed, err := parseAll(ctx, source, missing)
	if err != nil {
		return err
	}
	maps.Copy(outlines, parsed)
	for _, f := range files {
		f.complete(outlines[f.key()])
	}
	return x.save(ctx, projectID, parsed)
}

func parseAll(ctx context.Context, source hub.Hub, files map[string]*file) (map[string]*houlev1.CodeFile, error) {
	byBlob, parsed := map[string][]*file{}, map[string]*houlev1.CodeFile{}
	for _, f := range files {
		byBlob[f.blob] = append(byBlob[f.blob], f)
	}
	var mu sync.Mutex
	var parsers errgroup.Group
	parsers.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	err := source.Read(ctx, slices.Collect(maps.Keys(byBlob)), outline.MaxBytes, func(blob string, content []byte) {
		for _, f := range byBlob[blob] {
			parsers.Go(func() error {
				result, err := outline.Parse(f.language, content)
				mu.Lock()
				defer mu.Unlock()
				parsed[f.key()] = result
				return err
			})
		}
	})
	return parsed, cmp.Or(parsers.Wait(), err)
}

func (x *Indexer) save(ctx context.Context, projectID string, outlines map[string]*houlev1.CodeFile) error {
	if len(outlines) == 0 {
		return nil
	}
	keys := slices.Sorted(maps.Keys(outlines)) // replicas that insert in one order cannot deadlock
	bodies := make([][]byte, len(keys))
	for i, key := range keys {
		var err error
		if bodies[i], err = (proto.MarshalOptions{}).MarshalAppend([]byte{}, outlines[key]); err != nil {
			return err
		}
	}
	return x.queries.OutlinesPut(ctx, projectID, keys, bodies)
}

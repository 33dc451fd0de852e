package recall

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/paths"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/notes"
)

const wildcards = "*?[{"

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, wildcards) }

// covering returns the slots of the notes on a file, on a folder above it, or on a glob that matches it.
func (x *Index) covering(file string) []int32 {
	slots := slices.Clone(x.files[file])
	for dir := file; dir != "." && dir != "/"; {
		dir = path.Dir(dir)
		slots = append(slots, x.files[dir]...)
	}
	for _, glob := range x.globs {
		if paths.Match(glob, file) {
			slots = append(slots, x.files[glob]...)
		}
	}
	return slots
}

// anchored adds, for a folder or a glob, the notes on the files within it.
func (x *Index) anchored(pattern string) []int32 {
	slots := x.covering(pattern)
	if x.folders[pattern] || isGlob(pattern) {
		prefix := strings.TrimPrefix(pattern[:strings.IndexAny(pattern+"*", wildcards)], ".")
		for file, within := range x.files {
			if strings.HasPrefix(strings.TrimPrefix(file, "."), prefix) && paths.Match(pattern, file) {
				slots = append(slots, within...)
			}
		}
	}
	slices.Sort(slots)
	return slices.Compact(slots)
}

// On returns the notes on a path, folder or glob.
func (x *Index) On(pattern string) (found []*houlev1.Note) {
	for _, slot := range x.anchored(pattern) {
		if note := x.entries[slot].note; note != nil {
			found = append(found, note)
		}
	}
	return found
}

// matchFiles scores closeness to files, each of which has a share. A rarely touched file says more than a busy one,
// and a note on few files more than a sweeping one. Of a file's history, the latest counts the most.
func (s *search) matchFiles(shares map[string]float32, weight float32) {
	files := slices.Sorted(maps.Keys(shares))
	lists, total := make([][]int32, len(files)), float32(0)
	for i, file := range files {
		lists[i] = slices.DeleteFunc(s.anchored(file), func(slot int32) bool { return !s.visible(&s.entries[slot]) })
		if len(lists[i]) > 0 {
			shares[file] *= pow(s.rarity(len(lists[i])), s.FileRarity)
			total += shares[file]
		}
	}
	for i, file := range files {
		slices.SortFunc(lists[i], func(a, b int32) int {
			return cmp.Or(cmp.Compare(s.entries[b].created, s.entries[a].created), cmp.Compare(b, a))
		})
		share, newer := weight*shares[file]/total, float32(0)
		for _, slot := range lists[i] {
			e, closeness := &s.entries[slot], float32(1)
			if e.lasting {
				// Knowledge about one of a task's files matters however many others the task has.
				s.signals[slot].files = max(s.signals[slot].files, weight*max(0.6, shares[file]/total))
				continue
			}
			if s.uses(houlev1.RecallStage_RECALL_STAGE_RECENCY) {
				closeness = s.FileFloor + (1-s.FileFloor)/(1+newer/s.FileDepth)
			}
			s.signals[slot].files += share * closeness / (1 + float32(e.files)/s.Sweep)
			newer++
		}
	}
}

// impliedFiles returns the files that the best matches so far agree on.
func (s *search) impliedFiles() map[string]float32 {
	votes := map[string]float32{}
	for _, hit := range s.best(int(s.Voters), s.seed) {
		files := notes.Paths(s.entries[hit.slot].note)
		for _, file := range files {
			votes[file] += pow(hit.score, s.VotePower) / float32(len(files))
		}
	}
	for _, file := range ranked(votes)[min(len(votes), int(s.Voted)):] {
		delete(votes, file)
	}
	return votes
}

// ChangesWith returns the files that were in at least two, and a fifth, of a file's latest commits.
func (x *Index) ChangesWith(file string) []string {
	const latest, sweeping = 100, 30
	slots := slices.Clone(x.files[file])
	slices.SortFunc(slots, func(a, b int32) int { return cmp.Compare(x.entries[b].created, x.entries[a].created) })
	together, commits := map[string]float32{}, float32(0)
	for _, slot := range slots {
		if note := x.entries[slot].note; note.GetOrigin().GetCommit() != "" && !notes.Retired(note) && len(note.Files) <= sweeping {
			for _, other := range note.Files {
				together[other]++
			}
			if commits++; commits == latest {
				break
			}
		}
	}
	maps.DeleteFunc(together, func(other string, count float32) bool { return other == file || count < max(2, commits/5) })
	return ranked(together)
}

func ranked(scores map[string]float32) []string {
	return slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
}

func pow(x, y float32) float32 { return float32(math.Pow(float64(x), float64(y))) }

package recall

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/paths"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/words"
)

const (
	wildcards = "*?[{"
	// maxNamesakes is exceeded by names such as index.ts, which say nothing about where a file came from.
	maxNamesakes = 6
)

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

// matchFiles scores closeness to files, each of which has a share. Of a file's history, the latest notes count the
// most, with the one that brought the file and those that opened a burst of work on it.
func (s *search) matchFiles(shares map[string]float32) {
	files := slices.Sorted(maps.Keys(shares))
	lists, total := make([][]int32, len(files)), float32(0)
	for i, file := range files {
		if lists[i] = s.history(file); len(lists[i]) > 0 {
			shares[file] *= s.rarity(len(lists[i])) // a rarely touched file says more than a busy one
			total += shares[file]
		}
	}
	for i, file := range files {
		s.matchNamesakes(file, shares[file]/max(total, 1))
		share, newer := shares[file]/total, float32(0)
		for j, slot := range lists[i] {
			e, closeness := &s.entries[slot], float32(1)
			if e.lasting {
				// Knowledge about one of a task's files matters, however many others the task has.
				s.signals[slot].files = max(s.signals[slot].files, knowledgeCloseness*(1+share)/2)
				continue
			}
			if s.uses(houlev1.RecallStage_RECALL_STAGE_RECENCY) {
				closeness = fileFloor + (1-fileFloor)/(1+newer/fileDepth)
			}
			if older := float32(len(lists[i]) - 1 - j); older == 0 {
				closeness = max(closeness, firstCloseness)
			} else {
				closeness += earlyCloseness / (1 + older)
			}
			if j+1 < len(lists[i]) {
				quiet := days(e.created - s.entries[lists[i][j+1]].created)
				closeness *= 1 + openingWeight*quiet/(quiet+openingDays)
			}
			s.signals[slot].files += share * closeness * e.substance
			newer += e.substance
		}
	}
}

// matchNamesakes gives a little to the history of files of the same name, from which code is often moved or copied.
func (s *search) matchNamesakes(file string, share float32) {
	if namesakes := s.named[path.Base(file)]; len(namesakes) <= maxNamesakes && len(s.Files) > 0 {
		for _, other := range namesakes {
			for _, slot := range s.files[other] {
				if e := &s.entries[slot]; other != file && !e.lasting && s.visible(e) {
					s.signals[slot].files += share * namesakeCloseness * e.substance
				}
			}
		}
	}
}

// substance guesses how much of its files a piece of history explains: less if it mended or
// removed, and little if it swept through many.
func substance(note *houlev1.Note, files int) float32 {
	weight := 1 / (1 + pow(float32(files)/sweepingFiles, sweepPower))
	for word := range words.Split(note.Title) {
		switch word {
		case "fix", "fixes", "fixed", "remove", "removed", "delete", "revert", "typo", "corrige", "correction", "supprime":
			return weight * mendingWeight
		}
	}
	return weight
}

func days(microseconds int64) float32 {
	return float32(max(microseconds, 0)) / float32(24*time.Hour/time.Microsecond)
}

// history returns the visible notes on a path, newest first, then those on the path that it seems to have moved
// from: the file of the same name that was last heard of when this one was first.
func (s *search) history(file string) []int32 {
	own := s.newestFirst(s.anchored(file))
	born := s.now
	if direct := s.newestFirst(slices.Clone(s.files[file])); len(direct) > 0 {
		born = s.entries[direct[len(direct)-1]].created
	}
	var former []int32
	if namesakes := s.named[path.Base(file)]; len(namesakes) <= maxNamesakes {
		for _, other := range namesakes {
			theirs := s.newestFirst(slices.Clone(s.files[other]))
			if other == file || len(theirs) == 0 {
				continue
			}
			if last := s.entries[theirs[0]].created; last <= born && (former == nil || last > s.entries[former[0]].created) {
				former = theirs
			}
		}
	}
	return append(own, slices.DeleteFunc(former, func(slot int32) bool { return s.entries[slot].lasting || s.entries[slot].created == born })...)
}

func (s *search) newestFirst(slots []int32) []int32 {
	slots = slices.DeleteFunc(slots, func(slot int32) bool { return !s.visible(&s.entries[slot]) })
	slices.SortFunc(slots, func(a, b int32) int {
		return cmp.Or(cmp.Compare(s.entries[b].created, s.entries[a].created), cmp.Compare(b, a))
	})
	return slots
}

// implyFiles lets the best matches of a query that names no files vote for some, and favours the history of those.
// Knowledge, and notes on no file, are favoured as much as the best match is, so the vote never buries them.
func (s *search) implyFiles() {
	s.fuse()
	votes, best := map[string]float32{}, s.best(voters, s.seed)
	for _, voter := range best {
		files := notes.Paths(s.entries[voter.slot].note)
		for _, file := range files {
			votes[file] += voter.score * voter.score / float32(len(files))
		}
	}
	s.implied = ranked(votes)
	s.implied = s.implied[:min(len(votes), elected)]
	maps.DeleteFunc(votes, func(file string, _ float32) bool { return !slices.Contains(s.implied, file) })
	if len(votes) == 0 {
		return
	}
	s.matchFiles(votes)
	most := float32(1e-6)
	for _, voter := range best {
		if !s.entries[voter.slot].lasting {
			most = max(most, s.signals[voter.slot].files)
		}
	}
	for slot := range s.signals {
		if e := &s.entries[slot]; e.lasting || e.files == 0 {
			s.signals[slot].files = most
		}
		s.signals[slot].files = min(s.signals[slot].files/most, 2)
	}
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

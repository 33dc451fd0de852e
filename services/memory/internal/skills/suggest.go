package skills

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/recall"
	"github.com/houle-dev/houle/services/memory/internal/words"
)

const (
	// strong is reached by a link made on purpose, or by five uses together.
	strong                         = 0.55
	smallest, largest, suggestions = 3, 20, 20
)

// Suggest drafts a skill from each cluster of strongly linked knowledge that no skill was drawn from yet.
func Suggest(index *recall.Index, existing map[string]*houlev1.Skill) (drafts []*houlev1.Skill) {
	taken := map[string]bool{}
	for _, skill := range existing {
		for _, id := range skill.NoteIds {
			taken[id] = true
		}
	}
	take := func(note *houlev1.Note) bool {
		if note == nil || len(note.Links) == 0 || taken[note.Id] || notes.Retired(note) || note.Origin.GetCommit() != "" || note.Episode != nil {
			return false
		}
		taken[note.Id] = true
		return true
	}
	var clusters [][]*houlev1.Note
	for seed := range index.All() {
		if !take(seed) {
			continue
		}
		cluster := []*houlev1.Note{seed}
		for i := 0; i < len(cluster); i++ {
			for _, link := range cluster[i].Links {
				other := index.Get(link.NoteId)
				if len(cluster) < largest && link.Weight >= strong && link.Kind != houlev1.NoteLinkKind_NOTE_LINK_KIND_DUPLICATE && take(other) {
					cluster = append(cluster, other)
				}
			}
		}
		if len(cluster) >= smallest {
			clusters = append(clusters, cluster)
		}
	}
	slices.SortStableFunc(clusters, func(a, b []*houlev1.Note) int { return len(b) - len(a) })
	for _, cluster := range clusters[:min(len(clusters), suggestions)] {
		skill := draft(cluster)
		if existing[skill.Name] != nil || slices.ContainsFunc(drafts, func(other *houlev1.Skill) bool { return other.Name == skill.Name }) {
			skill.Name += "-" + strings.TrimPrefix(cluster[0].Id, "note_")[:4]
		}
		drafts = append(drafts, skill)
	}
	return drafts
}

func draft(cluster []*houlev1.Note) *houlev1.Skill {
	skill := &houlev1.Skill{Kind: houlev1.SkillKind_SKILL_KIND_REFERENCE}
	titleWords, files, tags := map[string]int{}, map[string]int{}, map[string]int{}
	var titles, sections []string
	for _, note := range cluster {
		for word := range words.Split(note.Title) {
			if len(word) > 2 && len(word) <= 16 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" {
				titleWords[word]++
			}
		}
		for _, file := range notes.Paths(note) {
			files[file]++
		}
		for _, tag := range note.Tags {
			tags[tag]++
		}
		skill.NoteIds, titles = append(skill.NoteIds, note.Id), append(titles, text.Head(note.Title, 200))
		sections = append(sections, strings.TrimSpace("## "+note.Title+"\n\n"+text.Head(note.Text, 8000)))
	}
	skill.Name = cmp.Or(strings.Join(commonest(titleWords, 3), "-"), "notes")
	skill.Description, skill.Instructions = "What the project knows about: "+text.List(titles, 3), strings.Join(sections, "\n\n")
	skill.Files, skill.Tags = commonest(files, 10), commonest(tags, 10)
	return skill
}

func commonest(counts map[string]int, most int) []string {
	ranked := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return ranked[:min(len(ranked), most)]
}

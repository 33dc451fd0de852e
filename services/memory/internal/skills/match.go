package skills

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/paths"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/words"
)

const (
	maxMatched = 3
	// near is the cosine from which a description is about the same thing as a task.
	near = 0.45
)

// Task is what skills are chosen for.
type Task struct {
	Text  string
	Files []string
	// Persona and Skills are assigned by name.
	Persona string
	Skills  []string
	// Closeness is the cosine between the task and a skill's Passage, or 0 if that is unknown.
	Closeness func(*houlev1.Skill) float32
}

// Passage is the text that gives a skill its meaning.
func Passage(skill *houlev1.Skill) string {
	return strings.ReplaceAll(skill.Name, "-", " ") + ": " + skill.Description
}

// Choose returns the assigned skills, then the best that match, with one persona at most. It also returns the
// assigned names that do not exist.
func Choose(all map[string]*houlev1.Skill, task Task) (chosen []*houlev1.Skill, missing []string) {
	for _, name := range append([]string{task.Persona}, task.Skills...) {
		if skill := all[name]; skill == nil && name != "" {
			missing = append(missing, name)
		} else if skill != nil && !slices.Contains(chosen, skill) {
			chosen = append(chosen, skill)
		}
	}
	if len(all) == len(chosen) {
		return chosen, missing
	}
	said, scores := words.Terms(task.Text), map[*houlev1.Skill]float32{}
	for _, skill := range all {
		if score := fit(skill, task, said); score > 0 && !slices.Contains(chosen, skill) {
			scores[skill] = score
		}
	}
	room := map[bool]int{false: maxMatched}
	if task.Persona == "" {
		room[true] = 1
	}
	for _, skill := range slices.SortedFunc(maps.Keys(scores), func(a, b *houlev1.Skill) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a.Name, b.Name))
	}) {
		if persona := skill.Kind == houlev1.SkillKind_SKILL_KIND_PERSONA; room[persona] > 0 {
			room[persona]--
			chosen = append(chosen, skill)
		}
	}
	return chosen, missing
}

func fit(skill *houlev1.Skill, task Task, said map[string]bool) (score float32) {
	for _, pattern := range skill.Files {
		if slices.ContainsFunc(task.Files, func(file string) bool { return paths.Match(pattern, file) || paths.Match(file, pattern) }) {
			score = 1
		}
	}
	for _, tag := range append([]string{skill.Name}, skill.Tags...) {
		if shared, total := overlap(tag, said); total > 0 && shared == total {
			score += 0.8
		}
	}
	if shared, total := overlap(skill.Description, said); shared >= 2 && 5*shared >= 2*min(total, 10) {
		score += 0.5
	}
	if closeness := task.Closeness(skill); closeness >= near {
		score += closeness
	}
	return score
}

func overlap(phrase string, said map[string]bool) (shared, total int) {
	terms := words.Terms(phrase)
	for term := range terms {
		if said[term] {
			shared++
		}
	}
	return shared, len(terms)
}

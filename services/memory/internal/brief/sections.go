package brief

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/recall"
)

func hitNotes(hits []recall.Hit, except []*houlev1.Note) (found []*houlev1.Note) {
	for _, hit := range hits {
		if !slices.Contains(except, hit.Note) {
			found = append(found, hit.Note)
		}
	}
	return found
}

func contextSection(context string, total int) *section {
	s := &section{heading: "Project context"}
	if context = strings.TrimSpace(text.Printable(context)); context != "" {
		s.items = []*item{{forms: cuts(context, "houle context show", total/4, total/2)}}
	}
	return s
}

// cuts returns a text cut to each size that it exceeds, saying where the rest is, and then whole.
func cuts(whole, command string, sizes ...int) (forms []string) {
	for _, size := range sizes {
		if cut := fmt.Sprintf("%s\n(`%s` has the rest.)\n", text.Head(whole, size), command); len(cut) < len(whole) {
			forms = append(forms, cut)
		}
	}
	return append(forms, whole+"\n")
}

func skillSection(heading string, skills []*houlev1.Skill, personas bool, missing []string) *section {
	s := &section{heading: heading}
	for _, skill := range skills {
		if personas != (skill.Kind == houlev1.SkillKind_SKILL_KIND_PERSONA) {
			continue
		}
		head, command := fmt.Sprintf("### %s\n%s\n", skill.Name, text.Line(skill.Description)), "houle skill show "+skill.Name
		forms := cuts(text.Printable(skill.Instructions), command, 0, 1500)
		for i, form := range forms {
			forms[i] = head + strings.TrimPrefix(form, "…\n")
		}
		s.items = append(s.items, &item{forms: forms})
	}
	if len(missing) > 0 {
		s.items = append(s.items, &item{forms: []string{"Assigned, but not in this project: " + text.Line(text.List(missing, 10)) + ".\n"}})
	}
	return s
}

func noteSection(heading string, listed []*houlev1.Note, now time.Time) *section {
	s := &section{heading: heading, lead: reference}
	for _, note := range listed {
		head := fmt.Sprintf("- **%s** (%s)\n", text.Head(note.Title, 200), strings.Join(labels(note, now), "; "))
		if note.Review != "" {
			head += "  Needs review: " + text.Line(note.Review) + "\n"
		}
		forms, body := []string{head}, note.Text
		if len(note.Alternatives) > 0 {
			body = strings.TrimSpace(body + "\nTurned down: " + strings.Join(note.Alternatives, "; "))
		}
		if body != "" {
			lengths := cuts(body, "houle note show "+note.Id, 400, 2000)
			if !notes.Lasting(note) {
				lengths = lengths[:1]
			}
			for _, length := range lengths {
				forms = append(forms, head+quote(length))
			}
		}
		s.items = append(s.items, &item{forms: forms, noteID: note.Id})
	}
	return s
}

func labels(note *houlev1.Note, now time.Time) []string {
	labels := []string{houlev1.Word(note.Kind) + " " + note.Id, note.CreatedAt.AsTime().Format(time.DateOnly)}
	if anchors := slices.Concat(note.Symbols, note.Files); len(anchors) > 0 {
		labels = append(labels, text.Head(text.Line(text.List(anchors, 3)), 200))
	}
	for _, label := range []struct {
		name  string
		holds bool
	}{
		{"critical", note.Importance == houlev1.Priority_PRIORITY_CRITICAL},
		{"only proposed", note.Status == houlev1.NoteStatus_NOTE_STATUS_PROPOSED},
		{"written by an agent", note.ByAgent},
		{"from unmerged work", note.Unmerged},
		{"long unused", notes.Lasting(note) && notes.Stale(note, now)},
	} {
		if label.holds {
			labels = append(labels, label.name)
		}
	}
	return labels
}

// quote keeps recalled text from passing for a heading or an instruction of the brief itself.
func quote(body string) string {
	var out strings.Builder
	for line := range strings.FieldsFuncSeq(text.Printable(body), func(r rune) bool { return r == '\n' || r == '\u2028' || r == '\u2029' }) {
		out.WriteString("  > " + line + "\n")
	}
	return out.String()
}

package brief

import (
	"strings"

	"github.com/houle-dev/houle/internal/text"
)

// join makes paragraphs of the parts that are not empty.
func join(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part = strings.Trim(part, " \n"); part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, "\n\n")
}

func section(title, body string) string {
	if strings.TrimSpace(body) == "" {
		return ""
	}
	return "## " + title + "\n\n" + body
}

func bullets(items []string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("- " + indent(item) + "\n")
	}
	return list.String()
}

func indent(lines string) string { return strings.ReplaceAll(strings.TrimSpace(lines), "\n", "\n   ") }

// quote sets a tool's output apart, so that nothing in it reads as part of the brief.
func quote(lines string) string {
	return "> " + strings.ReplaceAll(text.Printable(lines), "\n", "\n> ")
}

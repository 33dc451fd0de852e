package handwritten

import (
	"regexp"
	"strconv"
	"strings"
)

// FrontMatter decodes the YAML at the top of a SKILL.md, and returns the Markdown that follows it.
func FrontMatter(content []byte, into any) (body string, err error) {
	source, err := Text(content)
	if err != nil {
		return "", err
	}
	parts := regexp.MustCompile(`(?ms)\A(\s*---[ \t]*\n.*?)^---[ \t]*$`).FindStringSubmatch(source)
	if parts == nil {
		return "", FaultAt(0, "A SKILL.md starts with its name and description between two lines of ---.")
	}
	front := parts[1]
	if _, err := YAML(front); err != nil {
		front = quoteProse(front)
	}
	return source[len(parts[0]):], decode(front, into, nil)
}

// quoteProse quotes the values that YAML cannot read, such as "Use when: asked" and "[name] or --list". Agents take
// them as text, so published skills are full of them.
func quoteProse(front string) string {
	field := regexp.MustCompile(`(?m)^([\w-]+): +([^\s|>].*(?:\n[ \t].*)*)`)
	return field.ReplaceAllStringFunc(front, func(whole string) string {
		if _, err := YAML(whole); err == nil {
			return whole
		}
		parts := field.FindStringSubmatch(whole)
		return parts[1] + ": " + strconv.Quote(strings.Join(strings.Fields(parts[2]), " ")) + strings.Repeat("\n", strings.Count(whole, "\n"))
	})
}

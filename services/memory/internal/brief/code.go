package brief

import (
	"fmt"
	"strings"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func codeSection(files []*houlev1.CodeFile, remark string) *section {
	s := &section{heading: "The code around the task"}
	if remark != "" {
		s.lead = remark + "\n"
	}
	for _, file := range files {
		head := "- `" + text.Line(file.Path) + "`\n" + list("Imports", file.Imports) + list("Imported by", file.ImportedBy) +
			list("Tests", file.Tests) + list("Usually changes with", file.ChangesWith)
		forms := []string{head}
		for _, most := range []int{10, 40} {
			forms = append(forms, head+outline(file.Symbols, most))
		}
		s.items = append(s.items, &item{forms: forms})
	}
	return s
}

func list(label string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "  " + label + ": " + text.Line(text.List(items, 6)) + "\n"
}

func outline(symbols []*houlev1.CodeSymbol, most int) string {
	var out strings.Builder
	for _, symbol := range symbols[:min(most, len(symbols))] {
		fmt.Fprintf(&out, "  > %d: %s\n", symbol.Line, symbol.Signature)
	}
	if len(symbols) > most {
		fmt.Fprintf(&out, "  > and %d more\n", len(symbols)-most)
	}
	return out.String()
}

func mapSection(folders []string) *section {
	s := &section{heading: "Map of the code"}
	for _, folder := range folders {
		s.items = append(s.items, &item{forms: []string{"- " + text.Line(folder) + "\n"}})
	}
	return s
}

// Package screen lays out text for a terminal, and plainly for anything else.
package screen

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/houle-dev/houle/internal/text"
)

// Style is how a piece of text looks on a terminal.
type Style string

// The styles use the terminal's own palette, so that they suit light and dark alike.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// IsTerminal says whether a file is a terminal that can move its cursor.
func IsTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

var coloured = IsTerminal(os.Stdout) && IsTerminal(os.Stderr) && os.Getenv("NO_COLOR") == ""

// Of returns any text as one printable line in this style.
func (s Style) Of(format string, args ...any) string {
	line := text.Line(fmt.Sprintf(format, args...))
	if s == Plain || !coloured || line == "" {
		return line
	}
	return "\x1b[" + string(s) + "m" + line + "\x1b[0m"
}

// Table is rows of cells, each made by Style.Of.
type Table [][]string

// Add appends a row.
func (t *Table) Add(cells ...string) { *t = append(*t, cells) }

// Lines returns the rows with their columns aligned. A row of one cell is a heading, and sets no width.
func (t Table) Lines() []string {
	widths := map[int]int{}
	for _, row := range t {
		for column, cell := range row[:len(row)-1] {
			widths[column] = max(widths[column], ansi.StringWidth(cell))
		}
	}
	lines := make([]string, len(t))
	for i, row := range t {
		var line strings.Builder
		for column, cell := range row {
			line.WriteString(cell)
			if column < len(row)-1 && (widths[column] > 0 || column == 0) {
				line.WriteString(strings.Repeat(" ", widths[column]-ansi.StringWidth(cell)+2))
			}
		}
		lines[i] = strings.TrimRight(line.String(), " ")
	}
	return lines
}

// Print writes the table to stdout.
func (t Table) Print() {
	if len(t) > 0 {
		fmt.Println(strings.Join(t.Lines(), "\n"))
	}
}

// Duration returns a length of time to the precision that people care about: 0.3s, 42s, 3m05s, 2h10m.
func Duration(d time.Duration) string {
	switch seconds := int(d.Seconds()); {
	case seconds < 10:
		return fmt.Sprintf("%.1fs", max(d.Seconds(), 0))
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

// Time returns a moment in the local zone.
func Time(t time.Time) string {
	return t.Local().Format("2006-01-02 15:04")
}

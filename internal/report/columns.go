package report

import (
	"strings"

	"github.com/rivo/uniseg"
)

// columns aligns rows by the width that a terminal gives their cells.
func columns(rows [][]string) []string {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = Plain(row[i])
			widths[i] = max(widths[i], uniseg.StringWidth(row[i]))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		for i, cell := range row {
			lines[n] += cell + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)+2)
		}
	}
	return lines
}

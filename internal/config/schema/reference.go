package schema

import (
	"regexp"
	"strings"
)

// row is what docs/configuration.md says of one setting.
type row struct {
	byDefault, meaning string
	used               bool
}

var (
	tableRow = regexp.MustCompile(`^\|([^|]*)\|([^|]*)\|([^|]*)\|$`)
	codeSpan = regexp.MustCompile("`([^`]+)`")
	link     = regexp.MustCompile(`\[([^]]+)\]\(([^)]+)\)`)
)

// readReference returns, by path, the rows of the tables whose second column is Default. The first heading names
// the sections that a table's keys are under, and a row may have several keys.
func readReference(page string) map[string]*row {
	rows := map[string]*row{}
	var prefixes []string
	for line := range strings.Lines(page) {
		cells := tableRow.FindStringSubmatch(strings.TrimSpace(line))
		if cells == nil {
			prefixes = nil
			continue
		}
		keys, byDefault := codeSpan.FindAllStringSubmatch(cells[1], -1), strings.TrimSpace(cells[2])
		if byDefault == "Default" {
			if len(keys) == 0 {
				prefixes = []string{""}
			}
			for _, section := range keys {
				prefixes = append(prefixes, section[1]+".")
			}
			continue
		}
		for _, prefix := range prefixes {
			for _, key := range keys {
				rows[prefix+key[1]] = &row{byDefault: byDefault, meaning: link.ReplaceAllString(strings.TrimSpace(cells[3]), "$1")}
			}
		}
	}
	return rows
}

package statement

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestWhichEmptyExportsAreBelieved(t *testing.T) {
	t.Parallel()
	timed := func(day int) string { return halfHourly(day, 8, 20) }
	small := func(day int) string { return halfHourly(day, 8, 10) }
	datesOnly := func(day int) string {
		return paid(fmt.Sprint(day, "-"), slices.Repeat([]string{fmt.Sprintf("2026-03-%02d", day)}, 24)...)
	}
	for name, c := range map[string]struct {
		rows  func(day int) string
		empty []int
		want  string
	}{
		"the last five days":    {timed, []int{12, 13, 14, 15, 16}, "the 5 files from 2026-03-12.csv to 2026-03-16.csv have no rows"},
		"most of the time":      {timed, []int{4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, "add 2026-03-04..2026-03-15 to quiet_days"},
		"dates without times":   {datesOnly, []int{10}, "2026-03-10.csv has no rows, though a day usually has 24"},
		"every Sunday":          {timed, []int{8, 15}, ""},
		"a Sunday and a Monday": {timed, []int{8, 15, 16}, "2026-03-16.csv has no rows"},
		"four sales a day":      {small, []int{10, 11}, ""},
	} {
		files := filesOf()
		for day := 2; day <= 16; day++ {
			content := c.rows(day)
			if slices.Contains(c.empty, day) {
				content = head
			}
			save(files, fmt.Sprintf("2026-03-%02d.csv", day), content)
		}
		got := night(t, open(t, files, ""), "2026-03-17 03:00", nil).Lacking
		if len(got) != min(len(c.want), 1) || !strings.Contains(strings.Join(got, ""), c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

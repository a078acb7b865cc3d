package main

import (
	"archive/zip"
	"bufio"
	"fmt"
	"path/filepath"
	"strings"
)

// workbook writes the open cases of a bad night to a workbook, from both stores.
func (b *bench) workbook() {
	d := b.dataset(shape{rows: b.rows, percent: 20})
	configuration := statementConfiguration(d.url, d.statement)
	for _, store := range [][2]string{{"SQLite", "payrecon.db"}, {"PostgreSQL", must(b.postgres.NewDatabase())}} {
		j := b.newJob(fmt.Sprintf("%sstore: %q\n", configuration, store[1]))
		d.checked(j.firstRun())
		for _, what := range [][]string{{"report"}, {"report", "--run", "last"}} {
			m := b.medians(func() usage {
				return j.measure(j.dir, append(append([]string{b.payrecon}, what...), "--out", "cases.xlsx")...)
			})[0]
			expect("the workbook's cases", casesInWorkbook(filepath.Join(j.dir, "cases.xlsx")), d.mismatches)
			b.show(fmt.Sprintf("%s: %s, %d cases", store[0], strings.Join(what, " "), d.mismatches), m.String())
			b.atMost("  seconds", m.Wall.Seconds(), 10)
			b.atMost("  MiB", float64(m.MiB), 200)
		}
	}
}

// casesInWorkbook counts the cells that hold a case's id.
func casesInWorkbook(path string) (cases int) {
	archive := must(zip.OpenReader(path))
	defer archive.Close()
	for _, part := range archive.File {
		for r := bufio.NewReader(must(part.Open())); ; {
			tag, err := r.ReadString('<')
			if err != nil {
				break
			}
			if strings.HasPrefix(tag, "t>C-") {
				cases++
			}
		}
	}
	return cases
}

package report

import (
	"fmt"
	"io"

	"payrecon/reconcile"
)

// DocumentText writes a document for a person at a terminal. Unlike the files, it holds all findings at once.
func DocumentText(w io.Writer, d *Document) error {
	if d.Close != nil {
		return closeText(w, d)
	}
	r := *d.Report
	r.Findings, r.Cleared = nil, nil
	err := d.each(func(row Row) error {
		if row.Ending == reconcile.EventCleared {
			r.Cleared = append(r.Cleared, row.Finding)
		} else {
			r.Findings = append(r.Findings, row.Finding)
		}
		return nil
	}, "", reconcile.EventFixed, reconcile.EventCleared)
	if err != nil {
		return err
	}
	if err := Text(w, &r, d.Zone); err != nil || !d.Stored {
		return err
	}
	var p textPage
	p.line("")
	p.line(d.layout().summaryHeader().Subtitle)
	p.flow(r.Flow)
	_, err = p.WriteTo(w)
	return err
}

func (p *textPage) flow(f *reconcile.CaseFlow) {
	sign := "="
	if f.Unexplained() != 0 {
		sign = "DOES NOT MAKE"
	}
	p.line(english.Sprintf("Open cases: %d opening + %d new - %d closed %s %d closing", f.Opening, f.New+f.Reopened, f.Fixed+f.Cleared+f.Accepted, sign, f.Closing))
}

// table writes up to limit rows, or all if that is negative. Its rows must be in memory, and so unable to fail.
func (p *textPage) table(t *table, limit int) {
	rows, numeric, left := [][]string{each(t.columns, columnName)}, map[int]int{}, 0
	for row := range t.rows {
		if len(rows) == limit+1 {
			left++
			continue
		}
		rows = append(rows, each(row, value.String))
		for i, v := range row {
			if v.numeric() {
				numeric[i] = max(numeric[i], len(v.String()), len(rows[0][i]))
			}
		}
	}
	if len(rows) == 1 {
		return
	}
	for _, row := range rows {
		for i, width := range numeric {
			row[i] = fmt.Sprintf("%*s", width, row[i])
		}
	}
	lines := columns(rows)
	if left > 0 {
		lines = append(lines, "and "+Number(left)+" more; --format json or --out FILE lists them all")
	}
	p.list(t.Title, lines)
}

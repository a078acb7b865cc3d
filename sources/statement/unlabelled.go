package statement

import (
	"fmt"
	"slices"
)

// unlabelledRows are those with an amount but no date, id or status. At the end of an export such a row is its total.
// Between records it may belong to the one above, as when merged cells were saved as CSV.
type unlabelledRows struct {
	sink
	count int
	// row and section are those of the first such row since the last record, if row is not 0.
	row, section int
	amidRecords  bool
}

// noteUnlabelled steps in before the sink only once there is such a row, so that other tables pay nothing.
func (s *scan) noteUnlabelled(cells []string) {
	if s.row.Text(Amount) == "" || slices.ContainsFunc(cells, isTotal) {
		return
	}
	u := &s.unlabelled
	u.count++
	if !isGeneric(s.original) || s.changed.IsZero() || u.row != 0 {
		return
	}
	u.row, u.section = s.rows.rowNumber(), s.row.section
	if u.sink == nil {
		u.sink, s.into = s.into, u
	}
}

func (u *unlabelledRows) add(row *Row) {
	u.amidRecords = u.amidRecords || u.row != 0 && row.section == u.section
	if !u.amidRecords {
		u.row = 0
	}
	u.sink.add(row)
}

func (u *unlabelledRows) verdict(place string) error {
	if !u.amidRecords {
		return nil
	}
	return fmt.Errorf("%s: row %d has an amount but no date, id or status, so it may be a total or belong to the row above; "+
		"fill in its cells, or write Total in the first", place, u.row)
}

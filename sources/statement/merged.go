package statement

import (
	"fmt"
	"slices"
	"strings"
)

// fillMerged returns a sheet's row with the values of the cells that are merged into it from above, or nil if it is no record.
// An amount is never handed down, since it would count twice.
func (s *scan) fillMerged(cells []string) ([]string, error) {
	values, filled, err := s.sheet.rows.FillMerged()
	if err != nil || len(filled) == 0 {
		return cells, err
	}
	isMerged := func(field Field) bool { return slices.Contains(filled, s.columns[field]) }
	own := func(column int) string {
		if column < 0 || column >= len(values) || slices.Contains(filled, column) {
			return ""
		}
		return strings.TrimSpace(values[column])
	}
	saysMore := slices.ContainsFunc(s.refundColumns.all, func(c refundColumn) bool { return own(c.index) != "" }) ||
		slices.ContainsFunc(s.sheet.rows.Uncomputed(), s.reads)
	for field := range Remark {
		saysMore = saysMore || own(s.columns[field]) != ""
	}
	isSum := isTotal(own(0)) || slices.ContainsFunc(recordFields, func(field Field) bool { return isTotal(own(s.columns[field])) })
	if !saysMore || isSum {
		return nil, nil
	}
	shared := slices.Concat(amountFields, []Field{Fee, Settled})
	if !s.isLedger() && own(s.columns[Refunded]) != "" {
		shared = append(shared, PaymentID) // the refund may be a further one, or the new total
	}
	if i := slices.IndexFunc(shared, isMerged); i >= 0 {
		return nil, fmt.Errorf("column %s is merged with the row above, so it is unclear how much this row adds; "+
			"give each payment one row with the sum of its refunds, or each movement a row with its own amounts", quote(s.names[s.columns[shared[i]]]))
	}
	return values, nil
}

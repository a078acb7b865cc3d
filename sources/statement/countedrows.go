package statement

import (
	"slices"

	"payrecon/reconcile"
)

// In a table with a row per payment, the lines are those of the rows that a run counts. So the journal cannot disagree with the run.

type rowPlace struct {
	table  *paymentTable
	number int
}

func (r *tableRow) place() rowPlace { return rowPlace{r.table, r.number} }

// rowVerdict says which of a row's lines count. The zero value is that of a row which another has replaced.
type rowVerdict struct {
	// settled is the row as the run has it.
	settled *tableRow
	// own is about the line of the row's own amount, and totals about those of its columns for refunds and disputes.
	own, totals bool
	// doubt is why the run counts no row of the payment.
	doubt string
}

// verdicts has one for each row that shares its payment with another.
func (t *paymentTables) verdicts() map[rowPlace]rowVerdict {
	compared, moneyBack := t.compare()
	verdicts := map[rowPlace]rowVerdict{}
	for _, row := range compared {
		verdicts[row.place()] = rowVerdict{}
	}
	repeated := t.repeatedIDs()
	rows := slices.Clone(compared)
	for _, table := range t.all {
		if len(repeated) == 0 {
			break
		}
		number := 0
		for p := range table.rows.All {
			if _, known := verdicts[rowPlace{table, number}]; !known && repeated[quickHash(p.ID)] {
				rows = append(rows, &tableRow{Payment: *p, table: table, number: number})
				verdicts[rowPlace{table, number}] = rowVerdict{}
			}
			number++
		}
	}
	for _, row := range rows {
		if row.Fragment && row.Invalid != "" {
			verdicts[row.place()] = rowVerdict{settled: row, own: true, doubt: row.Invalid}
		}
	}
	for _, row := range moneyBack {
		verdicts[row.place()] = rowVerdict{settled: row, own: true, doubt: row.Invalid}
	}
	rows = slices.DeleteFunc(rows, func(row *tableRow) bool { return row.dropped || row.Fragment })
	for _, payment := range groupBy(rows, rowID) {
		payment.enterVerdicts(verdicts)
	}
	return verdicts
}

func (s states) enterVerdicts(verdicts map[rowPlace]rowVerdict) {
	newest := s[0]
	for _, row := range s[1:] {
		if order := row.CompareState(&newest.Payment); order > 0 || order == 0 && row.table.file.rank >= newest.table.file.rank {
			newest = row
		}
	}
	if newest.Invalid != "" {
		for _, row := range s {
			verdicts[row.place()] = rowVerdict{settled: row, own: true, totals: true, doubt: newest.Invalid}
		}
		return
	}
	// A row that shows a refund may be dated by that. The money came when the first row says.
	sale := newest
	for _, row := range s {
		if newest.Status != reconcile.Succeeded && row.Invalid == "" && row.Captured == sale.Captured && row.CreatedAt.Before(sale.CreatedAt) {
			sale = row
		}
	}
	verdicts[sale.place()] = rowVerdict{settled: sale, own: true}
	verdicts[newest.place()] = rowVerdict{settled: newest, own: sale == newest, totals: true}
}

// keepCountedRows drops the lines of the payments' rows that others have replaced.
func (r *lineReader) keepCountedRows() {
	verdicts := r.payments.verdicts()
	if len(verdicts) == 0 {
		return
	}
	for i := range r.tables {
		table := &r.tables[i]
		table.lines = slices.DeleteFunc(table.lines, func(l *Line) bool {
			verdict, judged := verdicts[rowPlace{table.payments, l.row}]
			return l.ofPaymentRow && judged && !verdict.apply(l)
		})
	}
}

// apply gives a line the id and the time that its row has in the run, and reports whether it counts.
func (v rowVerdict) apply(l *Line) bool {
	if l.total && !v.totals || !l.total && !v.own {
		return false
	}
	l.PaymentID, l.doubt = v.settled.ID, v.doubt
	if !l.total {
		l.At = v.settled.CreatedAt
		return true
	}
	l.At = later(l.At, v.settled.CreatedAt)
	if l.Effect == Refund {
		// Refunds that another export gives rows of their own have their own lines.
		for _, refund := range v.settled.Refunds {
			l.Amount = l.Amount.Add(refund.Amount)
		}
		l.Gross = l.Amount
	}
	return l.Amount.Negative()
}

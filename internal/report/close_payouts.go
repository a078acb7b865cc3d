package report

import (
	"slices"

	"payrecon/reconcile"
)

// closePayouts is the sheet of payouts, with a column that says whether each is known to have arrived. Neither the provider's status nor
// items that add up prove an arrival.
func (b bookLayout) closePayouts() sheet {
	s := b.payouts()
	s.widths = append(s.widths, 44)
	s.list.columns = append(s.list.columns, "Arrival")
	s.list.Note += " Status and proof are the provider's own. Those that succeeded add up to the month's paid out."
	rows := s.list.rows
	s.list.rows = func(yield func([]value, error) bool) {
		payouts := b.Report.Payouts
		for row, err := range rows {
			if !yield(append(row, arrival(b.Close, &payouts[0])), err) {
				return
			}
			payouts = payouts[1:]
		}
	}
	return s
}

func arrival(c *reconcile.Close, p *reconcile.Payout) value {
	isAbout := func(open reconcile.PayoutCase) bool { return open.Provider == p.Provider && open.ID == p.ID }
	if i := slices.IndexFunc(c.PayoutCases, isAbout); i >= 0 {
		return words("NOT CONFIRMED: " + Join(", ", c.PayoutCases[i].Case, Label(c.PayoutCases[i].Kind))).withTone(bad)
	}
	if len(p.Received) > 0 {
		return words(each(p.Received, reconcile.Receipt.Describe)...).withTone(good)
	}
	return words("not confirmed by a bank statement")
}

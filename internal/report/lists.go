package report

import (
	"cmp"
	"strings"

	"payrecon/reconcile"
)

var severityTones = map[reconcile.Severity]tone{reconcile.Critical: bad, reconcile.High: warn}

func difference(f *reconcile.Finding) value {
	if f.Unmeasured {
		return words("unknown")
	}
	return money(f.Currency, f.Difference)
}

func (b bookLayout) openCases() sheet {
	return sheet{name: "Open cases", widths: []float64{12, 12, 24, 16, 26, 13, 20, 33, 13, 15, 15, 19, 9, 70, 19, 50, 16, 34, 40}, list: &table{
		Title: "Open cases, the worst first", Empty: "No case is open.",
		Note: "The difference is provider minus shop.",
		columns: []string{
			"Case", "Severity", "Kind", "+Teams", "+Assignee", "+Provider", "Order", "+Payments", "Currency", "Difference", "At risk",
			"Opened", "+Days", "Explanation", "+Other currencies", "+Next step", "+Repair", "+Rule", "+Link",
		},
		rows: streamed(b.Open, func(r Row) []value {
			b.sums.add(r)
			return []value{
				words(r.Case), words(r.Severity).withTone(severityTones[r.Severity]), words(capital(r.Kind)), words(r.Teams...), words(r.Assignee),
				words(r.Provider), words(r.OrderIDs...), words(r.PaymentIDs...), words(r.Currency), difference(r.Finding), money(r.Currency, r.AtRisk),
				b.timeCell(r.OpenedAt), count(age(r.OpenedAt, b.AsOf)), words(r.Explanation), words(sumsText(r.Elsewhere)), words(r.NextStep),
				words(Progress(r.Finding)), words(r.Rule), words(r.Link),
			}
		}),
	}}
}

func (b bookLayout) endedCases() sheet {
	note := "Fixed or cleared since the last report. `payrecon report` also lists the accepted differences."
	if b.Stored {
		note = "Fixed or cleared since the opening count, and every difference that stands accepted."
	}
	return sheet{name: "Closed cases", widths: []float64{12, 12, 24, 13, 20, 33, 13, 15, 19, 19, 70, 50}, list: &table{
		Title: "Closed cases", Note: note, Empty: "No case was closed.",
		columns: []string{"Case", "Ending", "Kind", "+Provider", "Order", "+Payments", "Currency", "Difference", "Opened", "+Closed", "What was wrong", "+Why it ended"},
		rows: streamed(b.Ended, func(r Row) []value {
			b.sums.add(r)
			return []value{
				words(r.Case), words(r.Ending), words(capital(r.Kind)), words(r.Provider), words(r.OrderIDs...), words(r.PaymentIDs...),
				words(r.Currency), difference(r.Finding), b.timeCell(r.OpenedAt), b.timeCell(r.ClosedAt), words(r.Explanation), words(r.whyEnded()),
			}
		}),
	}}
}

func (r Row) whyEnded() string {
	if r.Ending == reconcile.EventFixed {
		return "A fix was sent, and the " + string(r.Topic()) + " was seen to agree."
	}
	return cmp.Or(r.Acceptance, strings.TrimPrefix(r.NextStep, "Nothing. "))
}

func (b bookLayout) payouts() sheet {
	return sheet{name: "Payouts", widths: []float64{19, 13, 33, 13, 13, 15, 15, 15, 15, 15, 15, 15, 15, 18, 15, 15, 24}, list: &table{
		Title: "Payouts", Note: "Gross is payments less refunds and disputes, plus adjustments. Net is gross less fees, and should be what was paid out.",
		columns: []string{
			"Paid", "+Provider", "Payout", "+Status", "Currency", "Gross", "+Payments", "+Refunds", "+Disputes", "+Adjustments", "Fees", "Net", "Paid out", "Proof",
			"Received", "Booked", "+Bank line",
		},
		rows: rowsOf(b.Report.Payouts, func(p reconcile.Payout) []value {
			items, proven := make([]value, 7), true
			if s := p.Breakdown; s != nil {
				items = each([]reconcile.Amount{s.Gross(), s.Payments, s.Refunds, s.Disputes, s.Adjustments, s.Fees, s.Net()},
					func(a reconcile.Amount) value { return money(p.Currency, a) })
				proven = p.Unproven().IsZero()
			}
			row := []value{b.timeCell(p.PaidAt), words(p.Provider), words(p.ID), words(p.Status.String()), words(p.Currency)}
			row = append(append(row, items...), money(p.Currency, p.Amount).withTone(strong), words(Proof(&p)).withTone(badUnless(proven)))
			lines := each(p.Received, func(r reconcile.Receipt) string { return r.LineID })
			return append(row, payoutCounterpart(&p, p.Arrived()), payoutCounterpart(&p, p.Booked), words(Join(", ", lines...)))
		}),
	}}
}

// payoutCounterpart is the amount that the bank or the books have for a payout. It is a number only if it is all in the payout's currency,
// and otherwise text.
func payoutCounterpart(p *reconcile.Payout, sums reconcile.Sums) value {
	if len(sums) != 1 || sums[0].Currency != p.Currency {
		return words(sumsText(sums))
	}
	return money(p.Currency, sums[0].Amount).withTone(badUnless(sums[0].Amount == p.Sent()))
}

func (b bookLayout) runs() sheet {
	return sheet{name: "Runs", widths: []float64{24, 19, 14, 19, 19, 12, 13, 10, 10, 12, 13, 50}, list: &table{
		Title: "The period's runs", Note: "Runs overlap, so their amounts cannot be added. `payrecon close` sums a month's money.",
		columns: []string{"Run", "+Started", "Result", "From", "To", "Orders", "Payments", "New", "Fixed", "Cleared", "Still open", "Remarks"},
		rows: rowsOf(b.Runs, func(run PastRun) []value {
			r, c := run.Report, run.Changes
			remarks := each(r.Problems, func(p reconcile.Problem) string { return p.Source + ": " + p.Error })
			if run.NewBasis {
				remarks = append(remarks, "The settings, the rules or the release changed before this run.")
			}
			return []value{
				words(r.RunID), b.timeCell(r.StartedAt), words(completeness(r)).withTone(badUnless(r.Complete())), b.timeCell(r.Window.From), b.timeCell(r.Window.To),
				count(r.Counts.Orders), count(r.Counts.Payments), count(c.New), count(c.Fixed), count(c.Cleared), count(c.StillOpen), words(Join(" ", remarks...)),
			}
		}),
	}}
}

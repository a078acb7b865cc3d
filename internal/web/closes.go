package web

import (
	"net/http"
	"slices"
	"time"

	"payrecon/internal/desk"
	"payrecon/internal/journal"
	"payrecon/internal/report"
	"payrecon/reconcile"
)

type closesView struct {
	Closes               []closeRow
	Downloads, Movements []report.Format
	Journals             []journal.Format
	Groupings            []journal.Grouping
	Zone                 *time.Location
}

type closeRow struct {
	*reconcile.Close
	Name                                string
	Nets                                []report.CloseLine
	AwaitsPreparer, MaySign, MayApprove bool
}

// Notes are what a person must have read before signing.
func (c closeRow) Notes() []string { return slices.Concat(report.CloseLacks(c.Close), c.Report.Notes) }

type balanceRow struct {
	*reconcile.Balance
	Terms   []report.Term
	Verdict string
	// Adjusted is set in a row that is not as it was frozen.
	Adjusted bool
}

// BalanceRows are the frozen balances and, if a later reading has changed any, the adjusted ones.
func (c closeRow) BalanceRows() (rows []balanceRow) {
	for _, b := range c.Balances {
		rows = append(rows, balanceRow{&b, report.Terms(&b), report.ProofOf(&b), false})
	}
	if report.BalancesChanged(c.Close) {
		for _, b := range c.Latest {
			rows = append(rows, balanceRow{&b, report.Terms(&b), report.ProofOf(&b), true})
		}
	}
	return rows
}

func (p *Pages) closes(req *request) error {
	closes, err := p.Desk.Store.Closes(req.Context())
	if err != nil {
		return err
	}
	view := closesView{Downloads: report.Formats, Movements: report.MovementFormats, Journals: journal.Formats, Groupings: journal.Groupings, Zone: p.Desk.Zone}
	for _, c := range closes {
		may := func(as desk.Signing) bool { return p.Desk.CheckMaySign(req.person, as, c) == nil }
		view.Closes = append(view.Closes, closeRow{
			Close: c, Name: report.MonthName(c), Nets: report.CloseNets(c),
			AwaitsPreparer: p.Desk.AwaitsPreparer(c), MaySign: may(desk.SignAsPreparer), MayApprove: may(desk.SignAsApprover),
		})
	}
	return render(p, req, http.StatusOK, "closes", "Closes", view)
}

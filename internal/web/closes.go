package web

import (
	"net/http"
	"slices"
	"time"

	"payrecon/internal/desk"
	"payrecon/internal/report"
	"payrecon/reconcile"
)

type closesView struct {
	Closes    []closeRow
	Downloads []report.Format
	Zone      *time.Location
}

type closeRow struct {
	*reconcile.Close
	Name string
	Nets []report.CloseLine
	// Notes are what a person must have read before signing.
	Notes                               []string
	AwaitsPreparer, MaySign, MayApprove bool
}

func (p *Pages) closes(v *visit) error {
	closes, err := p.Desk.Store.Closes(v.Context())
	if err != nil {
		return err
	}
	view := closesView{Downloads: report.Formats, Zone: p.Desk.Zone}
	for _, c := range closes {
		may := func(as desk.Signing) bool { return p.Desk.CloseObstacle(v.person, as, c) == nil }
		view.Closes = append(view.Closes, closeRow{
			Close: c, Name: report.MonthName(c), Nets: report.CloseNets(c), Notes: slices.Concat(report.CloseLacks(c), c.Report.Notes),
			AwaitsPreparer: p.Desk.AwaitsPreparer(c), MaySign: may(desk.SignAsPreparer), MayApprove: may(desk.SignAsApprover),
		})
	}
	return render(p, v, http.StatusOK, "closes", "Closes", view)
}

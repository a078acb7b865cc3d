package web

import (
	"net/http"
	"time"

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
	Name       string
	Nets       []report.CloseLine
	MayApprove bool
}

func (p *Pages) closes(v *visit) error {
	closes, err := p.Desk.Store.Closes(v.Context())
	if err != nil {
		return err
	}
	view := closesView{Downloads: report.Formats, Zone: p.Desk.Zone}
	for _, c := range closes {
		view.Closes = append(view.Closes, closeRow{c, report.MonthName(c), report.CloseNets(c), p.Desk.CloseObstacle(v.person, c) == nil})
	}
	return render(p, v, http.StatusOK, "closes", "Closes", view)
}

func (p *Pages) approveClose(v *visit) error {
	if err := p.Desk.ApproveClose(v.Context(), v.person, v.PostForm.Get("close")); err != nil {
		return err
	}
	http.Redirect(v.w, v.Request, "/closes", http.StatusSeeOther)
	return nil
}

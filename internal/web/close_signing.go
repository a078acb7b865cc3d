package web

import (
	"net/http"
	"slices"

	"payrecon/internal/desk"
	"payrecon/internal/report"
	"payrecon/reconcile"
)

// closeNamed is nil if no close has these figures now.
func (p *Pages) closeNamed(req *request, ref string) (*reconcile.Close, error) {
	closes, err := p.Desk.Store.Closes(req.Context())
	if i := slices.IndexFunc(closes, func(c *reconcile.Close) bool { return c.HasRef(ref) }); i >= 0 {
		return closes[i], err
	}
	return nil, err
}

func (p *Pages) confirmApproval(req *request) error {
	c, err := p.closeNamed(req, req.Form.Get("close"))
	if err != nil {
		return err
	}
	if c == nil {
		return &failure{http.StatusConflict, "No close has these figures now. Look at the Closes page again."}
	}
	if err := p.Desk.CheckMaySign(req.person, desk.SignAsApprover, c); err != nil {
		return err
	}
	return render(p, req, http.StatusOK, "confirm", "Approve a close", closeRow{Close: c, Name: report.MonthName(c), Nets: report.CloseNets(c)})
}

func signClose(as desk.Signing) func(*Pages, *request) error {
	return func(p *Pages, req *request) error {
		ref := req.PostForm.Get("close")
		if err := p.Desk.SignClose(req.Context(), req.person, as, ref); err != nil && !p.hasSigned(req, as, ref) {
			return err
		}
		http.Redirect(req.w, req.Request, "/closes", http.StatusSeeOther)
		return nil
	}
}

// hasSigned reports whether this person has already given the signature, as after a double click.
func (p *Pages) hasSigned(req *request, as desk.Signing, ref string) bool {
	c, err := p.closeNamed(req, ref)
	if err != nil || c == nil {
		return false
	}
	if as == desk.SignAsPreparer {
		return c.Prepared.By == req.person.Name && !p.Desk.AwaitsPreparer(c)
	}
	return c.Approved.By == req.person.Name
}

package web

import (
	"net/http"
	"slices"

	"payrecon/internal/desk"
	"payrecon/internal/report"
	"payrecon/reconcile"
)

// closeNamed is nil if no close has these figures now.
func (p *Pages) closeNamed(v *request, ref string) (*reconcile.Close, error) {
	closes, err := p.Desk.Store.Closes(v.Context())
	if i := slices.IndexFunc(closes, func(c *reconcile.Close) bool { return c.HasRef(ref) }); i >= 0 {
		return closes[i], err
	}
	return nil, err
}

func (p *Pages) confirmApproval(v *request) error {
	c, err := p.closeNamed(v, v.Form.Get("close"))
	if err != nil {
		return err
	}
	if c == nil {
		return &failure{http.StatusConflict, "No close has these figures now. Look at the Closes page again."}
	}
	if err := p.Desk.CheckMaySign(v.person, desk.SignAsApprover, c); err != nil {
		return err
	}
	return render(p, v, http.StatusOK, "confirm", "Approve a close", closeRow{Close: c, Name: report.MonthName(c), Nets: report.CloseNets(c)})
}

func signClose(as desk.Signing) func(*Pages, *request) error {
	return func(p *Pages, v *request) error {
		ref := v.PostForm.Get("close")
		if err := p.Desk.SignClose(v.Context(), v.person, as, ref); err != nil && !p.hasSigned(v, as, ref) {
			return err
		}
		http.Redirect(v.w, v.Request, "/closes", http.StatusSeeOther)
		return nil
	}
}

// hasSigned reports whether this person has already given the signature, as after a double click.
func (p *Pages) hasSigned(v *request, as desk.Signing, ref string) bool {
	c, err := p.closeNamed(v, ref)
	if err != nil || c == nil {
		return false
	}
	if as == desk.SignAsPreparer {
		return c.Prepared.By == v.person.Name && !p.Desk.AwaitsPreparer(c)
	}
	return c.Approved.By == v.person.Name
}

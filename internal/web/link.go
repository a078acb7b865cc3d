package web

import (
	"net/http"
	"slices"
	"strings"

	"payrecon/internal/desk"
	"payrecon/reconcile"
)

// The verbs of the form that links, which is apart from the case's other changes.
const linkVerb, unlinkVerb = "link", "unlink"

var linkOutcomes = map[string]string{
	linkVerb:   "Linked. The next run brings the cases up to date.",
	unlinkVerb: "The link is undone. The next run brings the cases up to date.",
}

// linkForm offers to undo the case's links or, if it has none, to make one.
type linkForm struct {
	Links    []reconcile.Link
	Possible bool
	// OfPayout is set when the case's payout is linked to a line, and not its payment to orders.
	OfPayout bool
	// Suggested are ticked one by one, and Payments are offered if there are several.
	Suggested, Payments []string
	// Typed is what a refused form held.
	Typed desk.Linking
}

// Others are the typed targets that are not among the suggested.
func (f linkForm) Others() string {
	return strings.Join(slices.DeleteFunc(slices.Clone(f.Typed.Targets), func(id string) bool { return slices.Contains(f.Suggested, id) }), ", ")
}

func (f linkForm) Ticked(id string) bool { return slices.Contains(f.Typed.Targets, id) }

func postedLinking(v *request) desk.Linking {
	posted := v.PostForm
	request := desk.Linking{Case: v.PathValue("id"), Targets: slices.Clone(posted["target"]), Payment: posted.Get("payment"), Reason: posted.Get("why")}
	for typed := range strings.SplitSeq(posted.Get("targets"), ",") {
		if typed = strings.TrimSpace(typed); typed != "" {
			request.Targets = append(request.Targets, typed)
		}
	}
	return request
}

func (p *Pages) linkForm(v *request, file *desk.File) (linkForm, error) {
	if v.person.Role < desk.Reviewer {
		return linkForm{}, nil
	}
	f := linkForm{Possible: p.Desk.CheckMayLink(v.person, file) == nil, OfPayout: file.Sides.Payout != nil, Suggested: file.Lookalikes, Typed: postedLinking(v)}
	for _, line := range file.Sides.Deposits {
		f.Suggested = append(f.Suggested, line.LineID)
	}
	if len(file.PaymentIDs) > 1 {
		f.Payments = file.PaymentIDs
	}
	var err error
	f.Links, err = p.Desk.LinksOf(v.Context(), file.Case)
	return f, err
}

// changeLink applies the posted form and returns to the case, or shows it again with the refusal.
func (p *Pages) changeLink(v *request) error {
	verb, change := v.PostForm.Get("verb"), p.Desk.Link
	if verb == unlinkVerb {
		change = p.Desk.Unlink
	}
	if _, err := change(v.Context(), v.person, postedLinking(v)); err != nil {
		f := p.newForm(v)
		f.Done = ""
		f.Refusal = p.failureFor(v, err)
		return p.renderCase(v, f)
	}
	http.Redirect(v.w, v.Request, withQuery(v.URL, "did", verb), http.StatusSeeOther)
	return nil
}

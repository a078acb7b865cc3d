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

func postedLinking(req *request) desk.Linking {
	posted := req.PostForm
	request := desk.Linking{Case: req.PathValue("id"), Targets: slices.Clone(posted["target"]), Payment: posted.Get("payment"), Reason: posted.Get("why")}
	for typed := range strings.SplitSeq(posted.Get("targets"), ",") {
		if typed = strings.TrimSpace(typed); typed != "" {
			request.Targets = append(request.Targets, typed)
		}
	}
	return request
}

func (p *Pages) linkForm(req *request, file *desk.File) (linkForm, error) {
	if req.person.Role < desk.Reviewer {
		return linkForm{}, nil
	}
	f := linkForm{Possible: p.Desk.CheckMayLink(req.person, file) == nil, OfPayout: file.Sides.Payout != nil, Suggested: file.Lookalikes, Typed: postedLinking(req)}
	for _, line := range file.Sides.Deposits {
		if f.OfPayout {
			f.Suggested = append(f.Suggested, line.LineID)
		}
	}
	if ids := p.Desk.Linkable(file); len(ids) > 1 {
		f.Payments = ids
	}
	var err error
	f.Links, err = p.Desk.LinksOf(req.Context(), file.Case)
	return f, err
}

// changeLink applies the posted form and returns to the case, or shows it again with the refusal.
func (p *Pages) changeLink(req *request) error {
	verb, change := req.PostForm.Get("verb"), p.Desk.Link
	if verb == unlinkVerb {
		change = p.Desk.Unlink
	}
	if _, err := change(req.Context(), req.person, postedLinking(req)); err != nil {
		f := p.newForm(req)
		f.Done = ""
		f.Refusal = p.failureFor(req, err)
		return p.renderCase(req, f)
	}
	http.Redirect(req.w, req.Request, withQuery(req.URL, "did", verb), http.StatusSeeOther)
	return nil
}

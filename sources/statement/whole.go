package statement

import (
	"context"

	"payrecon/reconcile"
)

// Whole lists all that the files hold. It covers their first stretch in the window, and notes the gaps after it.
func (p *Provider) Whole(ctx context.Context, w reconcile.Window) (listing reconcile.Listing, err error) {
	r := p.newRun()
	if err := r.findFiles(ctx); err != nil {
		return listing, err
	}
	for _, file := range r.files {
		r.listed[file] = true
	}
	if listing.Payments, err = r.list(ctx); err != nil {
		return listing, err
	}
	spans := r.coverage()
	listing.Covered = spans.firstStretch(w)
	listing.Notes = spans.notes(w)
	return listing, nil
}

func (c coverage) firstStretch(w reconcile.Window) (stretch reconcile.Window) {
	for _, s := range c {
		if s.From.Before(w.To) && !stretch.To.After(w.From) {
			stretch = reconcile.Window{From: s.From, To: earlier(s.To, w.To)}
		}
	}
	return stretch
}

// AlsoKnownAs, in Layout.Adjust, lets other rows of a ledger name this row's payment by another id.
func (r *Row) AlsoKnownAs(id string) {
	r.MovementID = id
	r.ofParent = true
}

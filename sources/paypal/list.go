package paypal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
)

func (p *Provider) List(ctx context.Context, request reconcile.ListRequest) (listing reconcile.Listing, err error) {
	s, err := p.snapshot(ctx)
	if err != nil {
		return listing, err
	}
	if listing.Covered, err = limitToSearchData(request.Window, s.reach); err != nil {
		return listing, err
	}
	if !request.Resume && request.Window.To.After(s.reach.To) {
		listing.Notes = []string{"its data end at " + stamp(s.reach.To) + ", before the window does"}
	}
	if err := s.scan(ctx, merged(listing.Covered)); err != nil {
		return listing, err
	}
	// The search includes the end of its window.
	end := listing.Covered.To
	rows := s.ledger.where(func(x *row) bool { return !x.changed().Equal(end) || x.Created.at.Before(end) })
	r, disputed := s.read(), s.disputedIn(request.Window)
	if err := r.fetchAll(ctx, append(r.draftRows(rows, request.Window.From), disputed...)); err != nil {
		return listing, err
	}
	if err := r.markExcluded(ctx, listing.Covered.From); err != nil {
		return listing, err
	}
	r.addUnlinkedReversals(rows, disputed)
	listing.Payments, err = r.payments(ctx)
	listing.Lookup = s.lookup
	return listing, err
}

// limitToSearchData cuts a window back to the search's data.
func limitToSearchData(asked, reach reconcile.Window) (reconcile.Window, error) {
	if asked.From.Before(reach.From) {
		return reconcile.Window{}, fmt.Errorf("PayPal lists 3 years; start on %s or later, or read what is older from an export, with type: statement",
			reach.From.Add(day).Format(time.DateOnly))
	}
	return between(earliest(asked.From, reach.To), earliest(asked.To, reach.To)), nil
}

// draftRows drafts the payments among the rows, and returns the ids of which the rows do not tell enough.
func (r *reading) draftRows(rows []*row, from time.Time) (unclear []string) {
	captured := map[string]bool{}
	for _, row := range rows {
		if row.isPayment() {
			d := r.draftOfRow(row)
			r.drafts[row.ID], captured[row.Parent] = d, true
			// Without a reference, only the ids of its checkout can link it. "V" does not say how it was reversed.
			if !d.Excluded && (d.OrderRef+d.Subscription == "" || row.Status == "V" || d.CreatedAt.Before(from)) {
				unclear = append(unclear, row.ID)
			}
		}
	}
	for _, row := range rows {
		if id := r.ledger.paymentOf(row); row.isReversal() && r.drafts[id] == nil || row.isAuthorization() && !captured[id] {
			unclear = append(unclear, id)
		}
	}
	return unclear
}

func (s *snapshot) disputedIn(w reconcile.Window) (ids []string) {
	for id, disputes := range s.disputes {
		if slices.ContainsFunc(disputes, func(d dispute) bool { return w.Contains(d.Created.at) || w.Contains(d.Updated.at) }) {
			ids = append(ids, id)
		}
	}
	return ids
}

// markExcluded finds the rows of the payments from before the time, since only a row has an event code.
func (r *reading) markExcluded(ctx context.Context, before time.Time) error {
	if len(r.settings.Exclude) == 0 {
		return nil
	}
	var around []reconcile.Window
	for _, d := range r.drafts {
		if d.CreatedAt.Before(before) && !d.Excluded {
			around = append(around, between(latest(d.CreatedAt.Add(-time.Hour), r.reach.From), earliest(d.CreatedAt.Add(day), before)))
		}
	}
	rows, err := r.rows(ctx, merged(around...), r.settings.Exclude...)
	for _, row := range rows {
		if d := r.drafts[row.ID]; d != nil {
			d.Excluded = true
		}
	}
	return err
}

// addUnlinkedReversals adds the refunds and reversals of payments that PayPal does not show, so that they are still reported.
func (r *reading) addUnlinkedReversals(rows []*row, disputed []string) {
	for _, row := range rows {
		if id := r.ledger.paymentOf(row); row.isReversal() && row.Amount.debit() && r.drafts[id] == nil {
			d := r.draftOfRow(row)
			d.ID = id
			d.Fragment = true
			d.Captured = reconcile.Amount{}
			r.drafts[id] = d
		}
	}
	for _, id := range disputed {
		if first := &r.disputes[id][0]; r.drafts[id] == nil {
			r.drafts[id] = newDraft(id, "", first.Amount, first.Created.at, first.Updated.at)
			r.drafts[id].Status, r.drafts[id].Fragment = reconcile.Disputed, true
		}
	}
}

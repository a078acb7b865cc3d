package engine

import (
	"context"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/cases"
	"payrecon/reconcile/check"
	"payrecon/reconcile/check/payouts"
)

// dossiers completes what the checkers told of each group with its verdict, its cases' history and its payouts.
func (e *Engine) dossiers(ctx context.Context, assessments []check.Assessment, mismatches []cases.Mismatch) (all []reconcile.Dossier, err error) {
	for i := range assessments {
		a := &assessments[i]
		if a.Dossier == nil {
			continue
		}
		c := a.Found
		if at := slices.IndexFunc(mismatches, func(m cases.Mismatch) bool { return m.Assessment == a }); at >= 0 {
			c = mismatches[at].Case
		}
		d, err := e.withPayouts(ctx, *a.Dossier)
		if err != nil {
			return nil, err
		}
		histories, err := e.histories(ctx, &d)
		if err != nil {
			return nil, err
		}
		var own []reconcile.Event
		for _, h := range histories {
			if c != nil && c.Number == h.number {
				own = h.events
			}
			for _, event := range reconcile.InSequence(h.events) {
				what := reconcile.CaseID(h.number) + " " + string(event.Type) + ": " + event.Detail
				d.Timeline = append(d.Timeline, reconcile.Moment{At: event.At, Source: event.Actor, What: what})
			}
		}
		slices.SortStableFunc(d.Timeline, func(a, b reconcile.Moment) int { return a.At.Compare(b.At) })
		d = withVerdict(d, a.Verdict, c, own)
		d = withUnplaced(withReservation(withGap(d), a.Reservation))
		all = append(all, inZone(e.withItems(ctx, d), e.zone()))
	}
	return all, nil
}

// withPayouts follows each payment to the payouts that carried its money.
func (e *Engine) withPayouts(ctx context.Context, d reconcile.Dossier) (reconcile.Dossier, error) {
	for _, p := range d.Payments {
		at := slices.IndexFunc(e.Accounts, func(a reconcile.Account) bool { return a.Name == p.Provider })
		if !e.checksPayouts() || at < 0 {
			continue
		}
		carried, err := payouts.Carriers(ctx, &e.Accounts[at], &p)
		if err != nil {
			return d, err
		}
		for _, c := range carried {
			net := reconcile.Money{Currency: c.Payout.Currency, Amount: c.Net}
			what := c.Payout.Describe() + ", with " + net.String() + " from " + p.ID + " after fees"
			d.Timeline = append(d.Timeline, reconcile.Moment{At: c.Payout.PaidAt, Source: p.Provider, What: what})
			d.Timeline = append(d.Timeline, c.Payout.Arrivals()...)
		}
		d.Carried = append(d.Carried, carried...)
	}
	return d, nil
}

type history struct {
	number int64
	events []reconcile.Event
}

// histories are those of every case about the dossier's records, closed ones too.
func (e *Engine) histories(ctx context.Context, d *reconcile.Dossier) (all []history, err error) {
	anchors := d.Anchors()
	if d.ID != "" {
		anchors = append(anchors, reconcile.OrderAnchor(d.ID))
	}
	stored, err := e.Store.CasesAt(ctx, anchors, false)
	if err != nil {
		return nil, err
	}
	for _, c := range stored {
		if c.Topic() != d.Topic {
			continue
		}
		events, err := e.Store.History(ctx, c.Number)
		if err != nil {
			return nil, err
		}
		all = append(all, history{c.Number, events})
	}
	return all, nil
}

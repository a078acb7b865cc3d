package engine

import (
	"context"
	"slices"
	"strings"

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
		d := withVerdict(*a.Dossier, a.Verdict, c)
		if d, err = e.withPayouts(ctx, d); err != nil {
			return nil, err
		}
		history, err := e.history(ctx, &d)
		if err != nil {
			return nil, err
		}
		d.Timeline = append(d.Timeline, history...)
		slices.SortStableFunc(d.Timeline, func(a, b reconcile.Moment) int { return a.At.Compare(b.At) })
		all = append(all, d)
	}
	return all, nil
}

// withVerdict says what is wrong or unknown, and who acts next. c is the case of a mismatch.
func withVerdict(d reconcile.Dossier, v check.Verdict, c *reconcile.Case) reconcile.Dossier {
	d.Standing = v.Standing
	for _, doubt := range v.Doubts {
		d.Doubts = append(d.Doubts, doubt.String())
	}
	switch v.Standing {
	case reconcile.Mismatched:
		d.Finding = &c.Finding
		d.Summary = c.Explanation
		if c.Action != reconcile.Ignore && c.State == reconcile.CaseOpen {
			d.NextStep, d.Teams = c.NextStep, c.Teams
		}
		if c.Outcome == reconcile.Fixed {
			d.Summary += " The fix was sent, and the " + string(d.Topic) + " now reads paid."
			d.SafeToShip = reconcile.Yes
		}
	case reconcile.Unchecked:
		d.Summary = "This could not be checked (" + strings.Join(d.Doubts, "; ") + "). That does not mean that there is no payment."
		d.NextStep = "Try again later, or look in the provider's panel."
	case reconcile.InFlight:
		d.Summary = "It is too early to tell: " + strings.Join(d.Doubts, "; ") + "."
		d.NextStep = "Wait. A later run judges it."
	}
	return d
}

// withPayouts follows each payment to the payouts that carried its money.
func (e *Engine) withPayouts(ctx context.Context, d reconcile.Dossier) (reconcile.Dossier, error) {
	for _, p := range d.Payments {
		at := slices.IndexFunc(e.Accounts, func(a reconcile.Account) bool { return a.Name == p.Provider })
		if e.Books == nil || at < 0 {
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
		}
		d.Carried = append(d.Carried, carried...)
	}
	return d, nil
}

// history is that of every case about the dossier's records, closed ones too.
func (e *Engine) history(ctx context.Context, d *reconcile.Dossier) (moments []reconcile.Moment, err error) {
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
		for _, event := range events {
			moments = append(moments, reconcile.Moment{At: event.At, Source: event.Actor, What: c.Case + " " + string(event.Type) + ": " + event.Detail})
		}
	}
	return moments, nil
}

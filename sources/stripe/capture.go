package stripe

import (
	"context"
	"errors"
	"fmt"

	"payrecon/reconcile"
)

// An extended authorization lasts 30 days.
const longestHoldSeconds = 31 * day

// captureTimes are the balance transactions of each charge, which alone date a capture once its event is gone.
type captureTimes map[string][]*balanceTransaction

// dateCaptures reads when the charges were captured, and adds the older payments that were captured in the window.
func (r *reading) dateCaptures(ctx context.Context, window span) error {
	booked := span{window.From, min(window.To+longestHoldSeconds, r.env.Now().Unix()+1)}
	transactions, err := listCreated[*balanceTransaction](ctx, r.Provider, transactionsPath, nil, booked)
	refusal, refused := errors.AsType[*reconcile.SetupError](err)
	if err != nil && !refused {
		return err
	}
	atHand := map[string]bool{}
	for id, rec := range r.records {
		// A shop that captures at once needs no permission to read its balance.
		if refused && rec.intent != nil && rec.intent.CaptureMethod == "manual" {
			return &reconcile.SetupError{Reason: fmt.Sprintf("%s is a hold, so to date its capture the key must also read Balance transactions: %s", id, refusal.Reason)}
		}
		if rec.charge != nil {
			atHand[rec.charge.ID] = true
		}
	}
	r.captured = captureTimes{}
	var steps []step
	for _, t := range transactions {
		if t.Category != "charge" || !isCharge(t.Source.ID) {
			continue
		}
		id := t.Source.ID
		r.captured[id] = append(r.captured[id], t)
		if window.contains(t.Created) && !atHand[id] {
			steps = append(steps, r.fetch(id)...)
			atHand[id] = true
		}
	}
	return together(ctx, steps...)
}

// date gives to the first capture whatever no later one shows in the payment's currency. It falls back on the attempt that succeeded.
func (times captureTimes) date(p *reconcile.Payment, c *charge) {
	if times == nil || c == nil {
		return
	}
	rest, first := p.Captured, c.Created
	for _, t := range oldestFirst(times[c.ID]) {
		switch part := amount(t.Amount, p.Currency); {
		case t.ID == c.Transaction:
			first = max(first, t.Created)
		case t.Currency == c.Currency && rest.Exceeds(part):
			p.DateCapture(part, moment(t.Created))
			rest = rest.Sub(part)
		}
	}
	p.DateCapture(rest, moment(first))
}

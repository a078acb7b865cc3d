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
func (r *loader) dateCaptures(ctx context.Context, window span) error {
	booked := span{window.From, min(window.To+longestHoldSeconds, r.env.Now().Unix()+1)}
	transactions, err := listCreated[*balanceTransaction](ctx, r.Provider, transactionsPath, nil, booked)
	refusal, refused := errors.AsType[*reconcile.SetupError](err)
	if err != nil && !refused {
		return err
	}
	loaded := map[string]bool{}
	for id, rec := range r.records {
		// A shop that captures at once needs no permission to read its balance.
		if refused && rec.intent != nil && rec.intent.CaptureMethod == "manual" {
			return &reconcile.SetupError{Reason: fmt.Sprintf("%s is a hold, so to date its capture the key must also read Balance transactions: %s", id, refusal.Reason)}
		}
		if rec.charge != nil {
			loaded[rec.charge.ID] = true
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
		if window.contains(t.Created) && !loaded[id] {
			steps = append(steps, r.fetch(id)...)
			loaded[id] = true
		}
	}
	return runAll(ctx, steps...)
}

// date records when the payment was captured. Each later capture that was booked in the payment's currency gets its own time.
// The rest is dated by the charge's first balance transaction, or else by the charge.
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
			p.DateCapture(part, unixTime(t.Created))
			rest = rest.Sub(part)
		}
	}
	p.DateCapture(rest, unixTime(first))
}

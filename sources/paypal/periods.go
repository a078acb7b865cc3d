package paypal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"payrecon/reconcile"
)

// PayPal shows only a subscription's present plan, and states only the end of its latest period. After a change of plan,
// counting by the present plan would give earlier payments the wrong length. So each stated period is remembered,
// and a payment that was never seen as the latest is told from the present plan's by its amount.

// periodsPrefix is followed by a subscription's id. Each fact is named after a payment.
const periodsPrefix = "periods:"

// recallPeriods gives the subscriptions the periods that PayPal stated to earlier runs.
func (p *Provider) recallPeriods(ctx context.Context, all []*subscription) error {
	byKey, keys := map[string]*subscription{}, make([]string, len(all))
	for i, sub := range all {
		keys[i] = periodsPrefix + sub.ID
		byKey[keys[i]] = sub
		sub.stated = map[string]reconcile.Window{}
	}
	facts, err := p.env.Memory.Recall(ctx, keys)
	if err != nil {
		return fmt.Errorf("recall periods: %w", err)
	}
	for _, fact := range facts {
		var period reconcile.Window
		if err := json.Unmarshal(fact.Value, &period); err != nil {
			return fmt.Errorf("recall the period of %s: %w", fact.Name, err)
		}
		byKey[fact.Key].stated[fact.Name] = period
	}
	return nil
}

// periodFact is the latest period as PayPal states it now, unless it is remembered so already.
func (s *subscription) periodFact(out *reconcile.Subscription) (reconcile.Fact, bool) {
	if len(out.Periods) == 0 {
		return reconcile.Fact{}, false
	}
	last, next := out.Periods[len(out.Periods)-1], s.Billing.Next.at
	// Just after a payment, the next billing time may still be that of the cycle which it paid for.
	advanced := next.Sub(s.Billing.Paid.Time.at) > billedEarly
	if last.PaymentID == "" || last.Proration || !last.To.Equal(next) || !advanced || s.stated[last.PaymentID].To.Equal(next) {
		return reconcile.Fact{}, false
	}
	value, _ := json.Marshal(last.Window) // parsed times always encode
	return reconcile.Fact{Key: periodsPrefix + s.ID, Name: last.PaymentID, Value: value}, true
}

// underOtherPlan reports whether the amount is too far from the cycle's price for tax, shipping or a new price to explain it.
func (s *subscription) underOtherPlan(amount reconcile.Amount, c cycle) bool {
	const factor = 2
	price, err := decimal.NewFromString(c.Pricing.Price.Value)
	if err != nil || !price.IsPositive() {
		return false
	}
	if quantity, err := decimal.NewFromString(s.Quantity); err == nil && quantity.IsPositive() {
		price = price.Mul(quantity)
	}
	paid, times := amount.Decimal(), decimal.NewFromInt(factor)
	return paid.GreaterThan(price.Mul(times)) || price.GreaterThan(paid.Mul(times))
}

// paidPeriod is the time that one charge pays for.
type paidPeriod struct {
	reconcile.Window
	buysTime bool
	// guessed is set when the length is the present plan's, although the charge seems to be another's.
	guessed bool
}

// paidPeriods returns what each of the charges pays for. They are oldest first.
func (s *subscription) paidPeriods(charges []*draft, cycles schedule) []paidPeriod {
	all := make([]paidPeriod, len(charges))
	for i, d := range charges {
		c, buysTime := cycles.billedAt(d.CreatedAt)
		// A failed attempt has no id, and may include what earlier ones left owing.
		otherPlan := buysTime && d.ID != "" && s.underOtherPlan(d.Amount, c)
		if otherPlan {
			c.Window = between(d.CreatedAt, c.after(d.CreatedAt, 1))
		}
		stated, known := s.stated[d.ID]
		switch {
		case i == len(charges)-1 && s.nextBillingEnds(d, c, otherPlan):
			all[i] = paidPeriod{Window: between(earliest(c.From, d.CreatedAt), s.Billing.Next.at), buysTime: buysTime}
		case known:
			all[i] = paidPeriod{Window: stated, buysTime: true}
		default:
			all[i] = paidPeriod{c.Window, buysTime, otherPlan}
		}
	}
	// A new plan begins at the next billing time, so a period never outlasts the start of the one after it.
	var following time.Time
	for i := range slices.Backward(all) {
		b := &all[i]
		if !b.buysTime {
			continue
		}
		if !following.IsZero() {
			if following.Sub(b.From) > billedEarly && (b.guessed || following.Before(b.To)) {
				b.To = following
			}
			b.guessed = false
		}
		following = b.From
	}
	return all
}

// nextBillingEnds reports whether the latest charge pays until PayPal's next billing time. That date is better than any count,
// unless it is that of a retry or comes after a pause.
func (s *subscription) nextBillingEnds(d *draft, c cycle, otherPlan bool) bool {
	next := s.Billing.Next.at
	if s.Status != "ACTIVE" || s.Billing.Failures > 0 || !next.After(d.CreatedAt) {
		return false
	}
	withinOneCycle := !next.After(c.after(d.CreatedAt, 1).Add(2 * billedEarly))
	neverPausedSince := !s.StatusChanged.at.IsZero() && s.StatusChanged.at.Sub(d.CreatedAt) < time.Hour
	return withinOneCycle || neverPausedSince || otherPlan
}

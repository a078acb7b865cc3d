package demo

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakebank"
	"payrecon/internal/sandbox/fakestripe"
)

const day = 24 * time.Hour

// playMemberships returns how many faults it planted among subscriptions that renewed during the week.
func (t *trade) playMemberships() (planted int) {
	faults := map[int]func(*fakestripe.Payment, *sandbox.Member, time.Time){
		4: func(renewal *fakestripe.Payment, _ *sandbox.Member, due time.Time) { renewal.Decline(due) },
		25: func(renewal *fakestripe.Payment, row *sandbox.Member, due time.Time) {
			renewal.Succeed(due)
			row.Until = due
			row.UpdatedAt = due.AddDate(0, -1, 0)
		},
	}
	for i := range 40 {
		due := t.start.Add(time.Duration(i) * 3 * time.Hour)
		began, next := due.AddDate(0, -1, 0), due.AddDate(0, 1, 0)
		s := t.stripe.Subscribe(began, 2900, "eur")
		row := sandbox.Member{Subscription: s.ID(), State: "active", Provider: "stripe", Until: next, UpdatedAt: due}
		if i%5 == 2 {
			s.Trial(began, due)
		} else {
			s.Bill(began, due).Succeed(began)
		}
		switch {
		case faults[i] != nil:
			faults[i](s.Bill(due, next), &row, due)
		case i%10 == 9:
			s.Waive(due, next)
		default:
			s.Bill(due, next).Succeed(due)
		}
		t.members = append(t.members, row)
	}
	return len(faults)
}

// playPayouts pays the euros out every other day. The books lack the second payout, and have the third EUR 9.00 short.
func (t *trade) playPayouts() (planted int) {
	for i, slip := range []int64{0, 0, 900} {
		at := t.start.Add(time.Duration(2*i)*day + 12*time.Hour)
		payout := t.stripe.PayOut(at, "eur").Reconcile(at).Arrive(at.Add(day))
		t.bank.Book(fakebank.Line{At: at.Add(day), AmountMinor: payout.Amount(), Title: "STRIPE PAYOUT", Name: "Stripe"})
		if i != 1 {
			t.receipts = append(t.receipts, sandbox.Receipt{
				Reference: payout.ID(), Amount: major(payout.Amount() - slip), Currency: "EUR", Provider: "stripe", At: at.Add(day),
			})
		}
	}
	return 2
}

// CatchUp enters the week's orders that were placed by the time, and delivers the bank's statements and the books' entries up to it.
func (w *World) CatchUp(ctx context.Context, until time.Time) error {
	placed, _ := slices.BinarySearchFunc(w.unplaced, until, func(o sandbox.Order, t time.Time) int { return o.CreatedAt.Compare(t) })
	if err := w.shop.Add(ctx, w.unplaced[:placed]...); err != nil {
		return err
	}
	w.unplaced = w.unplaced[placed:]

	if err := w.bank.Deliver(filepath.Join(filepath.Dir(w.ConfigPath), "bank"), w.statementsSince, until); err != nil {
		return err
	}

	due, _ := slices.BinarySearchFunc(w.unbooked, until, func(r sandbox.Receipt, t time.Time) int { return r.At.Compare(t) })
	receipts := w.unbooked[:due]
	w.unbooked = w.unbooked[due:]
	return w.shop.Book(ctx, receipts...)
}

// Package recordtest makes the records that the core's tests work on.
package recordtest

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// Main runs a package's tests with seeded properties.
func Main(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var Now = time.Date(2026, 12, 15, 2, 0, 0, 0, time.UTC)

// In is so many days from Now.
func In(days float64) time.Time { return Now.Add(time.Duration(days * float64(times.Day))) }

func Cents(n int64) reconcile.Amount { return reconcile.MinorUnits(n, 2) }

// Review is a rule table that sends everything to a person.
type Review struct{}

func (Review) Classify(reconcile.Mismatch) reconcile.Decision {
	return reconcile.Decision{Action: reconcile.Review, Severity: reconcile.High}
}

func Orders(orders ...reconcile.Order) *reconcile.Orders {
	var batch reconcile.Orders
	for i := range orders {
		batch.Add(&orders[i])
	}
	return &batch
}

func Payments(payments ...reconcile.Payment) *reconcile.Payments {
	var batch reconcile.Payments
	for i := range payments {
		batch.Add(&payments[i])
	}
	return &batch
}

// Usually draws the first value most of the time, so that records often agree or differ in one way only.
func Usually[T any](t *rapid.T, name string, usual T, others ...T) T {
	if rapid.IntRange(0, 9).Draw(t, name+"?") < 9 {
		return usual
	}
	return rapid.SampledFrom(others).Draw(t, name)
}

func drawTime(t *rapid.T, name string) time.Time {
	return Usually(t, name, In(-0.125), Now, In(-6), In(-30), time.Time{})
}

func DrawOrder(t *rapid.T) reconcile.Order {
	var zero reconcile.Amount
	return reconcile.Order{
		ID: Usually(t, "id", "7", "8", strings.Repeat("9", 300)), Reference: Usually(t, "reference", "", "R"),
		PaymentID: Usually(t, "stored", "pi_1", "", "pi_2", "ch_1", "n/a"), Provider: Usually(t, "provider", "", "one", "two"),
		CustomerID: Usually(t, "customer", "", "cus_1", "cus_2"),
		Status: Usually(t, "status", reconcile.Succeeded, reconcile.Pending, reconcile.Authorized, reconcile.Canceled, reconcile.Underpaid,
			reconcile.PartiallyRefunded, reconcile.Refunded, reconcile.Disputed, reconcile.Ignored),
		Currency: Usually[reconcile.Currency](t, "currency", "EUR", "USD"),
		Amount:   Usually(t, "amount", Cents(10000), zero, Cents(5000), reconcile.MinorUnits(1, 8)),
		Captured: Usually(t, "captured", zero, Cents(10000)), HasCaptured: Usually(t, "has captured", false, true),
		Refunded:  Usually(t, "refunded", zero, Cents(2000), Cents(10000)),
		CreatedAt: drawTime(t, "created"), UpdatedAt: drawTime(t, "updated"),
		Excluded: Usually(t, "excluded", false, true), Invalid: Usually(t, "invalid", "", "status: unmapped"),
	}
}

func DrawPayment(t *rapid.T) reconcile.Payment {
	var zero reconcile.Amount
	p := reconcile.Payment{
		ID: Usually(t, "id", "pi_1", "pi_2", "pi_3"), OrderRef: Usually(t, "order", "7", "", "8", "R"),
		CustomerID: Usually(t, "customer", "", "cus_1"), Subscription: Usually(t, "subscription", "", "sub_1"),
		Status:   Usually(t, "status", reconcile.Succeeded, reconcile.Pending, reconcile.Authorized, reconcile.Failed, reconcile.Disputed),
		Currency: Usually[reconcile.Currency](t, "currency", "EUR", "USD"), Amount: Usually(t, "amount", Cents(10000), zero, Cents(5000)),
		CreatedAt: drawTime(t, "created"), ChangedAt: drawTime(t, "changed"),
		Excluded: Usually(t, "excluded", false, true), Fragment: Usually(t, "fragment", false, true),
	}
	if p.ID == "pi_1" {
		p.AltIDs = Usually(t, "alt", nil, []string{"ch_1"})
	}
	if p.Status.Paid() {
		p.Captured = p.Amount
		p.Refunded = p.Amount.Min(Usually(t, "refunded", zero, Cents(2000), Cents(10000)))
		p.Refunds = Usually(t, "refunds", nil, []reconcile.Refund{{Status: reconcile.Pending, Amount: Cents(2000), At: Now}})
		p.Disputes = Usually(t, "disputes", nil,
			[]reconcile.Dispute{{State: reconcile.DisputeOpen, Amount: p.Net()}}, []reconcile.Dispute{{State: reconcile.DisputeLost, Amount: p.Net()}})
	}
	return p
}

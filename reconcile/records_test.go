package reconcile

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var testNow = time.Date(2026, 12, 15, 2, 0, 0, 0, time.UTC)

func cents(n int64) Amount { return MinorUnits(n, 2) }

// usually draws the first value most of the time, so that records often agree or differ in one way only.
func usually[T any](t *rapid.T, name string, usual T, others ...T) T {
	if rapid.IntRange(0, 9).Draw(t, name+"?") < 9 {
		return usual
	}
	return rapid.SampledFrom(others).Draw(t, name)
}

func drawTime(t *rapid.T, name string) time.Time {
	return usually(t, name, testNow.Add(-3*time.Hour), testNow, testNow.Add(-6*day), testNow.Add(-30*day), time.Time{})
}

func drawOrder(t *rapid.T) Order {
	return Order{
		ID: usually(t, "id", "7", "8", strings.Repeat("9", 300)), Reference: usually(t, "reference", "", "R"),
		PaymentID: usually(t, "stored", "pi_1", "", "pi_2", "ch_1", "n/a"), Provider: usually(t, "provider", "", "one", "two"),
		CustomerID: usually(t, "customer", "", "cus_1", "cus_2"),
		Status:     usually(t, "status", Succeeded, Pending, Authorized, Canceled, Underpaid, PartiallyRefunded, Refunded, Disputed, Ignored),
		Currency:   usually[Currency](t, "currency", "EUR", "USD"), Amount: usually(t, "amount", cents(10000), Amount{}, cents(5000), MinorUnits(1, 8)),
		Captured: usually(t, "captured", Amount{}, cents(10000)), HasCaptured: usually(t, "has captured", false, true),
		Refunded:  usually(t, "refunded", Amount{}, cents(2000), cents(10000)),
		CreatedAt: drawTime(t, "created"), UpdatedAt: drawTime(t, "updated"),
		Excluded: usually(t, "excluded", false, true), Invalid: usually(t, "invalid", "", "status: unmapped"),
	}
}

func drawPayment(t *rapid.T) Payment {
	p := Payment{
		ID: usually(t, "id", "pi_1", "pi_2", "pi_3"), OrderRef: usually(t, "order", "7", "", "8", "R"),
		CustomerID: usually(t, "customer", "", "cus_1"), Subscription: usually(t, "subscription", "", "sub_1"),
		Status:   usually(t, "status", Succeeded, Pending, Authorized, Failed, Disputed),
		Currency: usually[Currency](t, "currency", "EUR", "USD"), Amount: usually(t, "amount", cents(10000), Amount{}, cents(5000)),
		CreatedAt: drawTime(t, "created"), ChangedAt: drawTime(t, "changed"),
		Excluded: usually(t, "excluded", false, true), Fragment: usually(t, "fragment", false, true),
	}
	if p.ID == "pi_1" {
		p.AltIDs = usually(t, "alt", nil, []string{"ch_1"})
	}
	if p.Status.Paid() {
		p.Captured, p.Refunded = p.Amount, smaller(p.Amount, usually(t, "refunded", Amount{}, cents(2000), cents(10000)))
		p.Refunds = usually(t, "refunds", nil, []Refund{{Status: Pending, Amount: cents(2000), At: testNow}})
		p.Disputes = usually(t, "disputes", nil, []Dispute{{State: DisputeOpen, Amount: p.Net()}}, []Dispute{{State: DisputeLost, Amount: p.Net()}})
	}
	return p
}

// fixedRules sends everything to review.
type fixedRules struct{}

func (fixedRules) Classify(Mismatch) Decision { return Decision{Action: Review, Severity: High} }

func testSurvey() *survey {
	e := &Engine{
		Rules: fixedRules{}, Settle: 15 * time.Minute, Horizon: 90 * day, AccessGrace: 3 * day, BookingGrace: day,
		Now: func() time.Time { return testNow }, Redact: func(text string) string { return text },
	}
	return e.newSurvey()
}

// drawSurvey has read a few records, each payment once.
func drawSurvey(t *rapid.T) *survey {
	s := testSurvey()
	for _, name := range []string{"one", "two"} {
		s.views = append(s.views, &view{Account: Account{Name: name}, since: usually(t, "since", testNow.Add(-7*day), never)})
	}
	var orders Orders
	var payments Payments
	for range usually(t, "orders", 1, 0, 2, 3) {
		orders.Add(new(drawOrder(t)))
	}
	for range usually(t, "payments", 1, 0, 2, 3) {
		payments.Add(new(drawPayment(t)))
	}
	s.addPayments(&payments, "one", false)
	s.addOrders(&orders, true)
	return s
}

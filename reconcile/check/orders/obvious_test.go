package orders

import (
	"testing"

	"pgregory.net/rapid"

	"payrecon/reconcile"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/recordtest"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/match"
)

// The short cut may pass over a group that agrees, but never takes one that the whole comparison would not.
func TestObviousPairsPlainlyAgree(t *testing.T) {
	obvious := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			s := drawPair(t)
			for root := range s.records.RootsWithout(0) {
				if !s.records.Has(root, match.Agrees) {
					continue
				}
				obvious++
				var c compare.Comparison
				s.load(root, &c)
				if !s.plainlyAgrees(&c) {
					t.Fatalf("taken for obvious, and of kind %q: %+v", c.Tally.Kind(), c.Group)
				}
			}
		}
	})
	if obvious < 200 {
		t.Errorf("only %d groups were obvious", obvious)
	}
}

// drawPair has linked a sound order and payment, after a field or two were taken from any other record, or such a record was added.
func drawPair(t *rapid.T) *snapshot {
	at, price := recordtest.In(-1), recordtest.Cents(10000)
	o := reconcile.Order{ID: "7", PaymentID: "pi_1", Status: reconcile.Succeeded, Currency: "EUR", Amount: price, CreatedAt: at}
	p := reconcile.Payment{ID: "pi_1", OrderRef: "7", Status: reconcile.Succeeded, Currency: "EUR", Amount: price, Captured: price, CreatedAt: at}
	s := testSnapshot()
	s.providers[0].since = recordtest.In(-60)
	s.providers[1].since = recordtest.In(-60)
	var orders reconcile.Orders
	var payments reconcile.Payments
	less := recordtest.Cents(9999)
	changes := []func(){
		func() { o.PaymentID = rapid.SampledFrom([]string{"", "n/a", "ch_1", "pi_2"}).Draw(t, "stored") },
		func() { o.Provider = rapid.SampledFrom([]string{"one", "two"}).Draw(t, "provider") },
		func() {
			o.CustomerID, p.CustomerID = "cus_1", rapid.SampledFrom([]string{"", "cus_1", "cus_2"}).Draw(t, "payer")
		},
		func() { o.Status = reconcile.Status(rapid.IntRange(0, int(reconcile.PaidOnHold)).Draw(t, "status")) },
		func() { p.Status = reconcile.Status(rapid.IntRange(0, int(reconcile.Disputed)).Draw(t, "status")) },
		func() {
			o.HasCaptured, o.Captured = true, rapid.SampledFrom([]reconcile.Amount{{}, less, price}).Draw(t, "captured")
		},
		func() {
			o.CreatedAt = recordtest.In(rapid.SampledFrom([]float64{-70, -30, -0.99, 3}).Draw(t, "ordered"))
		},
		func() { p.CreatedAt = recordtest.In(rapid.SampledFrom([]float64{-70, -30, -1.001}).Draw(t, "paid")) },
		func() { o.Amount, p.Amount, p.Captured = reconcile.Amount{}, reconcile.Amount{}, reconcile.Amount{} },
		func() { o.Amount = less },
		func() { o.Currency = "USD" },
		func() { o.Refunded = less },
		func() { o.Excluded = true },
		func() { o.Invalid = "amount: negative" },
		func() { o.Reference, p.OrderRef = "R", "R" },
		func() { p.OrderRef = rapid.SampledFrom([]string{"", "8"}).Draw(t, "named") },
		func() { p.AltIDs = []string{"ch_1"} },
		func() { p.Captured = less },
		func() { p.Refunded = less },
		func() { p.Excluded = true },
		func() { p.Fragment = true },
		func() { p.Unmeasured = true },
		func() { p.Unverified = true },
		func() { p.Subscription = "sub_1" },
		func() { p.Invalid = "amount: negative" },
		func() { p.Link = "https://provider.example/pi_1" },
		func() { p.Refunds = []reconcile.Refund{{Status: reconcile.Pending, Amount: less, At: at}} },
		func() { p.Disputes = []reconcile.Dispute{{State: reconcile.DisputeOpen, Amount: price}} },
		func() { s.providers[1].since = times.Never },
		func() { orders.Add(new(recordtest.DrawOrder(t))) },
		func() { payments.Add(new(recordtest.DrawPayment(t))) },
	}
	for range rapid.IntRange(1, 2).Draw(t, "changes") {
		changes[rapid.Uint64().Draw(t, "change")%uint64(len(changes))]()
	}
	orders.Add(&o)
	payments.Add(&p)
	s.records.Obvious = s.obviousRule()
	s.records.AddPayments("one", false, &payments)
	s.records.AddOrders(&orders, true)
	s.link()
	return s
}

package match

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"payrecon/reconcile"
)

// There are enough orders for more than one stretch of linking, and for a last step that is not full.
func TestShuffledPaymentsFindTheirOrders(t *testing.T) {
	t.Parallel()
	const count = 35_001
	var orders reconcile.Orders
	for i := range count {
		id := strconv.Itoa(i)
		orders.Add(&reconcile.Order{ID: id, PaymentID: "pi_" + id, Status: reconcile.Succeeded})
	}
	// Of every hundred orders, the first has no payment and the second has one of the same id at two providers.
	var cards, bank reconcile.Payments
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
		p := &reconcile.Payment{ID: "pi_" + strconv.Itoa(i)}
		if i%100 != 0 {
			cards.Add(p)
		}
		if i%100 == 1 {
			bank.Add(p)
		}
	}
	var s Set
	s.AddPayments("cards", false, &cards)
	s.AddPayments("bank", false, &bank)
	s.AddOrders(&orders, true)
	s.Link(func(string) bool { return true })

	var g Group
	groups := 0
	for root := range s.RootsToLoad(0, s.Size(), 0) {
		groups++
		s.Load(root, &g)
		if len(g.Orders) != 1 {
			t.Fatalf("a group has %d orders", len(g.Orders))
		}
		i, _ := strconv.Atoi(g.Orders[0].ID)
		want := 1
		if i%100 < 2 {
			want = 2 * (i % 100)
		}
		if len(g.Payments) != want || want > 0 && g.Payments[0].ID != g.Orders[0].PaymentID {
			t.Fatalf("order %d has the payments %+v, want %d of its own", i, g.Payments, want)
		}
	}
	if groups != count || len(s.LooseOrders()) != count/100+1 {
		t.Errorf("got %d groups and %d orders without their payment", groups, len(s.LooseOrders()))
	}
}

package match

import (
	"reflect"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/recordtest"
)

// Small batches fill one table after another, and so many of them outnumber the chunks that a place can name.
func TestRecordsOfManyBatchesAreFound(t *testing.T) {
	t.Parallel()
	const count = int(firstFarPlace>>offsetBits) + 100
	var s Set
	for i := range count {
		var batch reconcile.Payments
		batch.Add(&reconcile.Payment{ID: "pi_" + strconv.Itoa(i), AltIDs: []string{"ch_" + strconv.Itoa(i)}})
		s.AddPayments("cards", false, &batch)
	}
	if len(s.far) == 0 || len(s.paymentIDs.tables) < 2 {
		t.Fatalf("%d far places and %d tables", len(s.far), len(s.paymentIDs.tables))
	}
	for i := range count {
		n := s.FindPayment("cards", "ch_"+strconv.Itoa(i))
		if n == None || s.Payment(n).ID != "pi_"+strconv.Itoa(i) {
			t.Fatalf("payment %d is at node %d", i, n)
		}
	}
	if n := s.FindPayment("cards", "pi_none"); n != None {
		t.Errorf("found an unknown id at node %d", n)
	}
}

func TestAnExcerptLoadsTheSameGroups(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s Set
		s.AddPayments("one", false, recordtest.Payments(rapid.SliceOfN(rapid.Custom(recordtest.DrawPayment), 0, 4).Draw(t, "payments")...))
		s.AddOrders(recordtest.Orders(rapid.SliceOfN(rapid.Custom(recordtest.DrawOrder), 1, 4).Draw(t, "orders")...), true)
		s.Link(func(string) bool { return true })
		roots := slices.Collect(s.RootsWithout(0))
		slices.Reverse(roots)
		excerpt, newRoots := s.Excerpt(roots)
		for i, root := range roots {
			var want, got Group
			s.Load(root, &want)
			excerpt.Load(newRoots[i], &got)
			got.Root = root
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	})
}

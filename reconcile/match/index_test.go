package match

import (
	"strconv"
	"testing"

	"payrecon/reconcile"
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

package match

import (
	"strconv"
	"testing"
	"time"

	"payrecon/reconcile"
)

func TestALongLookUpKeepsTheChangesThatAListingDated(t *testing.T) {
	const count = 10 * prefetchSize
	created := time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC)
	changed := created.Add(time.Hour)
	var listed, lookedUp reconcile.Payments
	for i := range count {
		p := reconcile.Payment{ID: "pi_" + strconv.Itoa(i), Status: reconcile.Succeeded, Currency: "EUR", CreatedAt: created}
		lookedUp.Add(&p)
		p.ChangedAt = changed
		listed.Add(&p)
	}
	var s Set
	s.AddPayments("stripe", false, &listed)
	s.AddPayments("stripe", false, &lookedUp)
	if s.Totals.Payments != count {
		t.Errorf("there are %d payments, want %d", s.Totals.Payments, count)
	}
	for _, p := range s.Payments {
		if !p.ChangedAt.Equal(changed) {
			t.Fatalf("%s changed at %v, want %v", p.ID, p.ChangedAt, changed)
		}
	}
}

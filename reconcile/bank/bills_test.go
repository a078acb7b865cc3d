package bank

import (
	"testing"

	"payrecon/reconcile"
)

func TestOnlyAPlainBillOfAProviderIsExcluded(t *testing.T) {
	t.Parallel()
	payouts := []reconcile.Payout{sent("po_1Ab2", 3, 4000)}
	for _, c := range []struct {
		title    string
		on       int
		amount   int64
		excluded bool
	}{
		{"Chargeback and dispute fee", 9, 415, false},
		{"Chargeback and dispute fee", 9, 45, false},
		{"Charge-back fee", 9, 45, false},
		{"Rücklastschrift und Gebühr", 9, 45, false},
		{"Invoice 118, negative balance", 9, 415, false},
		{"Invoice 118", 9, 415, true},
		{"Invoice", 9, 415, false},
		{"Monthly fees", 9, 200, true},
		{"Monthly fees", 9, 201, false},
		{"Monthly fees", 45, 200, false},
		{"Monthly fees", 45, 50, true},
	} {
		s := sortLines(lines{booked("b", c.on, -c.amount, "Stripe", c.title)}, payouts)
		if excluded := len(s.Deposits()) == 0; excluded != c.excluded {
			t.Errorf("%q of %d on day %d is excluded: got %t", c.title, c.amount, c.on, excluded)
		}
	}
}

package compare

import (
	"testing"

	"payrecon/reconcile"
)

func TestAdviceOnDisputesAndRefundsMovesNoMoneyTwice(t *testing.T) {
	const paid = reconcile.Succeeded
	for name, c := range map[string]struct {
		orders   orders
		payments payments
		want     string
	}{
		"a second charge refunded, and recorded": {
			orders{order(paid, shopRefunded(10000))}, payments{payment("pi_1", 10000), payment("pi_2", 10000, refunded(10000))}, adviceSurplusRecorded,
		},
		"an overcharge refunded, and recorded": {orders{order(paid, shopRefunded(2000))}, payments{payment("pi_1", 12000, refunded(2000))}, adviceSurplusRecorded},
		"more recorded than was refunded": {
			orders{order(paid, shopRefunded(5000))}, payments{payment("pi_1", 12000, refunded(2000))}, usualAdvice[reconcile.RefundNotSent],
		},
		"a dispute without an order": {nil, payments{payment("pi_1", 10000, disputed(reconcile.DisputeOpen, 10000))}, adviceDisputeFirst},
		"an open dispute":            {orders{order(paid)}, payments{payment("pi_1", 10000, disputed(reconcile.DisputeOpen, 10000))}, usualAdvice[reconcile.DisputeKind]},
		"a lost dispute":             {orders{order(paid)}, payments{payment("pi_1", 10000, disputed(reconcile.DisputeLost, 10000))}, adviceDisputeLost},
		"won, and not recorded":      {orders{order(reconcile.Disputed)}, payments{payment("pi_1", 10000, disputed(reconcile.DisputeWon, 10000))}, adviceNoDispute},
	} {
		tally := compared(c.orders, c.payments).Tally
		if got := tally.Advice(tally.Kind()); got != c.want {
			t.Errorf("%s: %s: %s", name, tally.Kind(), got)
		}
	}
}

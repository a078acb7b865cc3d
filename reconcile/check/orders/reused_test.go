package orders

import (
	"testing"

	"payrecon/reconcile"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/match"
)

func TestAcceptanceThatNamedTheLaterOrderStandsWhileTheMoneyDoes(t *testing.T) {
	price := reconcile.MinorUnits(5000, 2)
	paid := reconcile.Payment{ID: "pi_1", Currency: "EUR", Amount: price, Captured: price}
	refunded := paid
	refunded.Refunded = reconcile.MinorUnits(1000, 2)
	const storedStake, newStake = 1, 2
	for name, c := range map[string]struct {
		difference reconcile.Amount
		now        reconcile.Payment
		want       int64
	}{
		"the same money":            {price, paid, storedStake},
		"a refund since":            {price, refunded, newStake},
		"taken for the order's own": {reconcile.Amount{}, paid, newStake},
	} {
		old := &reconcile.Case{
			Finding: reconcile.Finding{Kind: reconcile.MissingOrder, OrderIDs: []string{"7"}, Difference: c.difference},
			State:   reconcile.CaseAccepted, Stake: storedStake, Evidence: reconcile.Sides{Payments: []reconcile.Payment{paid}}.Evidence(),
		}
		parted := &compare.Comparison{Group: match.Group{Parted: true, Payments: []reconcile.Payment{c.now}}}
		if got := keepAcceptance(reconcile.Case{Stake: newStake}, old, parted).Stake; got != c.want {
			t.Errorf("%s: stake %d, want %d", name, got, c.want)
		}
	}
}

package orders

import (
	"cmp"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
)

// waitsOf takes back the advice of the cases that a group without a final verdict has outdated. It needs the assessment's Overtaken.
func waitsOf(c *compare.Comparison, a *check.Assessment, evidence func() reconcile.Sides) (waits []check.Wait) {
	underWay := c.AdviceToWait()
	inFlight := a.Standing == reconcile.InFlight && underWay != ""
	for _, old := range a.Cases {
		foundAgain := a.Standing == reconcile.Mismatched && old.Kind == a.Kind
		if foundAgain || !check.MustWait(old) || !inFlight && !slices.Contains(a.Overtaken, old) {
			continue
		}
		wait := check.Wait{Case: old, Advice: cmp.Or(underWay, a.AdviceToWait())}
		if old.Kind == reconcile.PaidWithoutPayment {
			wait.Advice += " " + compare.AdviceHoldGoods
		}
		// A group that is unchecked may lack a record, which the case's evidence must keep.
		if inFlight && old.Kind == a.Kind {
			wait.Latest = latestOf(c, a.Kind, evidence())
		}
		waits = append(waits, wait)
	}
	return waits
}

func latestOf(c *compare.Comparison, kind reconcile.Kind, sides reconcile.Sides) *reconcile.Case {
	latest := &reconcile.Case{Evidence: sides.Evidence()}
	latest.Explanation = c.Explain(kind)
	for i := range sides.Payments {
		latest.PaymentIDs = append(latest.PaymentIDs, sides.Payments[i].ID)
	}
	return latest
}

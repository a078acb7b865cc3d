package main

import (
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

func TestOldOrderThatWasPaidSinceTheLastRunIsFoundWithoutASearch(t *testing.T) {
	t.Parallel()
	for place, option := range map[string]fakestripe.Option{
		"metadata.order_id":   fakestripe.SessionMetadata("order_id", "7"),
		"client_reference_id": fakestripe.Checkout("7"),
		"description":         fakestripe.Description("7"),
	} {
		t.Run(place, func(t *testing.T) {
			w := newWorld(t)
			w.stripeSettings = "order_id: " + place
			charged := func(order string) string { return w.jsonWhateverTheExit("order", order).Groups[0].Charged }
			w.order("7", sandbox.AwaitingPayment, createdAt(w.ago(10*day)))
			w.order("8", sandbox.AwaitingPayment, createdAt(w.ago(10*day)))
			w.run().finds()
			w.wait(5 * hour)
			w.pay("", 10000, option)
			equal(t, "the paid order", charged("7"), "yes")
			equal(t, "the unpaid order", charged("8"), "no")
			w.wait(10 * day)
			equal(t, "the unpaid order, long after the last run", charged("8"), "could_not_check")
		})
	}
}

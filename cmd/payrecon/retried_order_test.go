package main

import (
	"testing"

	"payrecon/internal/sandbox"
)

// retry has a payment that names an order declined for order 14, and then paid for order 15.
func (w *world) retry(named string) (paymentID string) {
	return w.start(named, w.ago(3*hour), 10000).Decline(w.ago(3 * hour)).Succeed(w.ago(2 * hour)).ID()
}

func TestOnePaymentOfAnOrderAndItsRetryIsNotShort(t *testing.T) {
	t.Parallel()
	for named, want := range map[string]struct{ advice, answer string }{
		"15": {"omplete order 15 by hand", "yes yes"},
		"14": {"complete only that one", "yes no"},
	} {
		t.Run(named, func(t *testing.T) {
			w := newWorld(t)
			id := w.retry(named)
			w.order("14", sandbox.Failed, storing(id))
			w.order("15", sandbox.AwaitingPayment, storing(id), createdAt(w.ago(2*hour)))
			run, asked := w.run(), w.json(exitComplete, "order", "15")
			for _, r := range []*result{run, asked} {
				equal(t, "the kind", r.Findings[0].Kind, "missed_completion")
				omits(t, r.explains(want.advice).stdout, "short")
			}
			equal(t, "charged and safe to ship", asked.Groups[0].Charged+" "+asked.Groups[0].SafeToShip, want.answer)
			w.resends(0)
		})
	}
}

func TestPaidRetryIsAnsweredAsTheRunJudgesIt(t *testing.T) {
	w := newWorld(t)
	for _, state := range []string{sandbox.Failed, sandbox.Cancelled, sandbox.AwaitingPayment} {
		w.order(state, state)
		w.order(state+"-retry", sandbox.Paid, storing(w.retry(state)))
	}
	const unclear = sandbox.AwaitingPayment + " reference_mismatch 0.00 open"
	w.run().finds(unclear).explains("names order " + sandbox.AwaitingPayment)
	w.json(exitComplete, "order", sandbox.AwaitingPayment+"-retry").finds(unclear)
	for _, state := range []string{sandbox.Failed, sandbox.Cancelled} {
		for key, want := range map[string]string{state: "no no", state + "-retry": "yes yes"} {
			group := w.json(exitComplete, "order", key).finds().Groups[0]
			equal(t, "charged and safe to ship, for "+key, group.Charged+" "+group.SafeToShip, want)
		}
	}
}

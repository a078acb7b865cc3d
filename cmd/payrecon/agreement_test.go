package main

import (
	"slices"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// sameInOrderCommand returns the run's one finding about the key, after checking that `payrecon order` tells the same.
func (w *world) sameInOrderCommand(run *result, key string) finding {
	w.Helper()
	var inRun []finding
	for _, f := range run.Findings {
		if f.OrderID == key || slices.Contains(f.PaymentIDs, key) {
			inRun = append(inRun, f)
		}
	}
	inOrder := w.json(exitComplete, "order", key)
	if len(inRun) != 1 || len(inOrder.Findings) != 1 {
		w.Fatalf("want one finding about %s in both. The run has %+v, and order has:\n%s", key, inRun, inOrder.stdout)
	}
	told := func(f finding) string {
		return strings.Join([]string{f.Case, f.Kind, f.Difference, f.Explanation}, " | ")
	}
	equal(w, "what order says of "+key, told(inOrder.Findings[0]), told(inRun[0]))
	return inRun[0]
}

func TestOrderPaidIntoAnotherAccountIsTheSameFindingInRunAndOrder(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		state              string
		namesKey, storesID bool
	}{
		"linked by its number":    {state: sandbox.Paid, namesKey: true},
		"linked by the stored id": {state: sandbox.Paid, storesID: true},
		"still unpaid":            {state: sandbox.AwaitingPayment, namesKey: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			var link []fakestripe.Option
			if c.namesKey {
				link = append(link, fakestripe.Order("1"))
			}
			w.withSecondStripeAccount()
			payment := w.stripe.Pay(w.ago(2*hour), 10000, "eur", link...)
			w.order("1", c.state, func(o *sandbox.Order) {
				o.Provider = "second"
				if c.storesID {
					o.StripeID = payment.ID()
				}
			})
			// By the last run, no window has the payment.
			for range 3 {
				r := w.run()
				f := w.sameInOrderCommand(r, "1")
				w.sameInOrderCommand(r, payment.ID())
				if c.state == sandbox.Paid {
					equal(t, "the kind", f.Kind, "reference_mismatch")
				}
				contains(t, f.Explanation, "stripe", "second")
				equal(t, "whether the customer was charged", w.json(exitComplete, "order", "1").Groups[0].Charged, "yes")
				w.wait(5 * day)
			}
			w.resends(0)
		})
	}
}

func TestOverchargeIsNotToldAsShortWhenAnUnpaidOrderSharesThePayment(t *testing.T) {
	w := newWorld(t)
	states := []string{sandbox.AwaitingPayment, sandbox.Failed, sandbox.Cancelled}
	var payments []string
	for _, state := range states {
		id := w.pay("", 12000).ID()
		payments = append(payments, id)
		w.order("paid-beside-"+state, sandbox.Paid, storing(id))
		w.order(state, state, storing(id))
	}
	r := w.run()
	for _, id := range payments {
		f := w.sameInOrderCommand(r, id)
		equal(t, "the difference", f.Difference, "20.00")
		contains(t, f.Explanation, "EUR 20.00")
		omits(t, f.Explanation, "80.00", "short")
	}
}

func TestCaptureThatTheShopRecordedTwiceIsNoReasonToCollectMore(t *testing.T) {
	w := newWorld(t)
	w.query = strings.Replace(w.query, "total AS amount", "total AS amount, 2 * total AS captured", 1)
	w.order("1", sandbox.Paid)
	w.pay("1", 10000)
	f := w.sameInOrderCommand(w.run(), "1")
	contains(t, f.Explanation, "EUR 100.00", "EUR 200.00")
	omits(t, f.Explanation, "1 of EUR 200.00", "short")
	omits(t, f.NextStep, "Collect")
}

func TestExplanationNamesARefundOrADisputeThatHappened(t *testing.T) {
	w := newWorld(t)
	stories := map[string]func(number string) *fakestripe.Payment{
		"no-order": func(number string) *fakestripe.Payment { return w.pay(number, 10000) },
		"canceled": func(number string) *fakestripe.Payment {
			w.order(number, sandbox.Cancelled)
			return w.pay(number, 10000)
		},
		"twice": func(number string) *fakestripe.Payment {
			w.order(number, sandbox.Paid)
			w.pay(number, 10000)
			return w.pay(number, 10000)
		},
		"dollars": func(number string) *fakestripe.Payment {
			w.order(number, sandbox.Paid, total("100.00", "USD"))
			return w.pay(number, 10000)
		},
		"short": func(number string) *fakestripe.Payment {
			w.order(number, sandbox.Paid)
			return w.pay(number, 9000)
		},
	}
	// The word that each payment's explanation must have.
	words := map[string]string{}
	for name, story := range stories {
		words[story(name+"-a").Refund(w.ago(hour), 1700).ID()] = "refund"
		words[story(name+"-b").Dispute(w.ago(hour), 1700, w.now().Add(20*day)).ID()] = "dispute"
		words[story(name+"-c").Dispute(w.ago(hour), 1700, w.now().Add(20*day)).LoseDispute(w.ago(hour)).ID()] = "dispute"
	}
	r := w.run()
	for id, word := range words {
		f := w.sameInOrderCommand(r, id)
		contains(t, strings.ToLower(f.Explanation), word, "17.00")
	}
}

package main

import (
	"testing"

	"payrecon/internal/sandbox"
	p24 "payrecon/internal/sandbox/fakeprzelewy24"
)

// Situation 8, beside a provider that can be asked only by an id that the order stores.
func TestAbandonedOrdersThatStoreNoID(t *testing.T) {
	t.Parallel()
	// begin starts a payment of EUR 100.00, and returns the id to store.
	type begin func(order string, paid bool) string
	for name, open := range map[string]func(*testing.T) (*world, begin){
		"qvard": func(t *testing.T) (*world, begin) {
			w := newWorld(t)
			fake, _ := w.withQvard("", nil)
			return w, func(order string, paid bool) string {
				fake.Create("q-"+order, w.ago(2*hour), "100", "EUR")
				if paid {
					fake.Complete("q-"+order, w.ago(2*hour))
				}
				return "q-" + order
			}
		},
		"payu": func(t *testing.T) (*world, begin) {
			w, fake := withPayU(t, "")
			return w, func(order string, paid bool) string {
				started := fake.Create(w.ago(2*hour), order+"_a", 10000, "EUR")
				if paid {
					started.Complete(w.ago(2 * hour))
				}
				return started.ID
			}
		},
		"przelewy24": func(t *testing.T) (*world, begin) {
			w := withPrzelewy24(t, p24.Options{}, "order_id_separator: _")
			return w.world, func(order string, paid bool) string {
				if started := w.account.Register(w.ago(2*hour), order+"_a", 10000, "EUR"); paid {
					started.Pay(w.ago(2 * hour)).Verify(w.ago(2 * hour))
				}
				return order + "_a"
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, begin := open(t)
			w.order("paid", sandbox.Paid, storing(begin("paid", true)))
			w.order("declined", sandbox.AwaitingPayment, storing(w.start("declined", w.ago(2*hour), 10000).Decline(w.ago(2*hour)).ID()))
			// The shop may store the id only with the notification, which a second attempt may have lost.
			begin("declined", true)
			w.run().finds().counts(1, 0, 1)

			w.wait(day)
			w.order("left", sandbox.AwaitingPayment)
			w.run().finds().counts(0, 0, 2)

			w.wait(day)
			w.order("unfinished", sandbox.AwaitingPayment, storing(begin("unfinished", false)))
			equal(t, "unchecked, once an unannounced payment's id was stored", w.run().finds().Counts.Unchecked, 0)
			contains(t, w.lastSummary(), "✅")

			w.wait(40 * day)
			w.order("left again", sandbox.AwaitingPayment)
			equal(t, "unchecked in a later run", w.run().finds().Counts.Unchecked, 0)
			w.order("paid somehow", sandbox.Paid)
			equal(t, "checked, although it reads paid", w.command("order", "paid somehow").code, exitIncomplete)

			w.wait(91 * day)
			w.order("left much later", sandbox.AwaitingPayment)
			w.json(exitIncomplete, "order", "left much later").counts(0, 0, 1)
		})
	}
}

package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

func (r *result) cases() (ids string) {
	for _, f := range r.Findings {
		ids += f.Case + " "
	}
	return ids
}

// twoIDs has the bank's own id of each payment beside the one that the shop stores.
const twoIDs = "payment_id,reference,order_id,status,amount,currency,created_at\n"

func TestPaymentsThatGetOtherIDsAreNotCountedTwice(t *testing.T) {
	t.Parallel()
	for name, first := range map[string][]string{"next run": nil, "explicit window": {"--since", "1h"}} {
		t.Run(name, func(t *testing.T) {
			w := newFilesWorld(t)
			at := createdAt(december("10 12:00"))
			w.order("short", sandbox.Paid, at)
			w.order("twice", sandbox.Paid, at)
			w.order("stored", sandbox.Paid, at, storing("ref-4"))
			w.save("1.csv", twoIDs+`tr-1,ref-1,short,succeeded,90.00,EUR,2026-12-10
tr-2,ref-2,twice,succeeded,100.00,EUR,2026-12-10
tr-3,ref-3,twice,succeeded,100.00,EUR,2026-12-10
tr-4,ref-4,,succeeded,100.00,EUR,2026-12-10
tr-5,ref-5,,succeeded,7.00,EUR,2026-12-10
`)
			lasting := []string{"short amount_mismatch -10.00 open", "twice duplicate_charge 100.00 open", "missing_order 7.00 open"}
			w.run().finds(append(lasting, "missing_order 100.00 open", "stored paid_without_payment -100.00 open")...)

			w.wait(hour)
			w.readFiles("columns: {payment_id: reference}")
			w.run(first...)
			for range 2 {
				r := w.run().finds(lasting...)
				for _, f := range r.Findings {
					if f.New || !strings.HasPrefix(f.PaymentIDs[0], "ref-") {
						t.Errorf("%+v should be its old case, with the new ids", f)
					}
				}
				w.wait(day)
			}
		})
	}
}

func TestLookalikeDoesNotStandInForAPaymentThatWasPutAway(t *testing.T) {
	w := newFilesWorld(t)
	w.export("morning.csv", "tr-1,,succeeded,100.00,EUR,2026-12-10\n")
	w.run().finds("missing_order 100.00 open")

	w.wait(hour)
	w.readFiles("timezone: UTC")
	w.run().finds("missing_order 100.00 open")
	w.putAway("morning.csv")
	w.order("2", sandbox.Paid, createdAt(december("10 18:00")), storing("tr-2"))
	w.export("evening.csv", "tr-2,,succeeded,100.00,EUR,2026-12-10\n")
	w.run().finds("missing_order 100.00 open")
}

func TestOneOrderIsJudgedWithThePaymentsThatItsCaseRemembers(t *testing.T) {
	w := newFilesWorld(t)
	w.export("1.csv", w.sale("1", december("10 12:00")))
	w.export("2.csv", "tr-again,1,succeeded,100.00,EUR,2026-12-11 12:00:00\n")
	const twice = "1 duplicate_charge 100.00 open"
	w.run().finds(twice)

	w.putAway("2.csv")
	w.json(exitComplete, "order", "1").finds(twice)
	w.json(exitComplete, "order", "1", "--fix").finds(twice)
	w.run().finds(twice)
}

func (w *world) renameStripe(name string) {
	w.onlyProviders = fmt.Sprintf(`%s: {type: stripe, api_key: "${STRIPE_KEY}", base_url: %q, rate_limit: 2000, %s}`, name, w.stripe.URL, w.stripeSettings)
}

func TestRenamedProviderKeepsItsCases(t *testing.T) {
	w := newWorld(t)
	w.shop.SetBehaviour(sandbox.Ignores)
	w.order("short", sandbox.Paid)
	w.pay("short", 9000)
	stray := w.pay("nobody", 700)
	w.run().finds("short amount_mismatch -10.00 open", "missing_order 7.00 open")
	w.wait(10 * day)
	w.loseWebhooks("unheard")
	want := []string{"short amount_mismatch -10.00 open", "missing_order 7.00 open", "unheard missed_completion 100.00 sent"}
	before := w.run().finds(want...).cases()

	w.renameStripe("cards")
	w.json(exitComplete, "order", "unheard").finds(want[2])
	equal(t, "the cases", w.run().finds(want...).cases(), before)
	w.resends(1)

	w.wait(day)
	w.shop.SetBehaviour(sandbox.Works)
	for _, f := range w.run().finds(want[0], want[1], "unheard missed_completion 100.00 fixed").Findings {
		equal(t, "the provider of "+f.Kind, f.Provider, "cards")
	}
	stray.Refund(w.now(), 700)
	w.wait(hour)
	w.run().finds(want[0])
}

func TestRenamedProviderKeepsItsRenewals(t *testing.T) {
	w := newClub(t)
	w.resendRenewals()
	w.shop.SetBehaviour(sandbox.Ignores)
	lost := w.join(10*day, 3, 2)
	before := w.run().finds(lost.unapplied("sent")).cases()

	w.renameStripe("cards")
	w.wait(hour)
	w.shop.SetBehaviour(sandbox.Works)
	equal(t, "the case", w.run().finds(lost.unapplied("fixed")).cases(), before)
}

func TestRenamedProviderStillFindsAnOldCheckoutPayment(t *testing.T) {
	w := newWorld(t)
	w.stripeSettings = "order_id: client_reference_id"
	w.order("1", sandbox.Paid)
	w.pay("", 10000, fakestripe.Checkout("1"))
	w.run().finds().counts(1, 0, 0)

	w.wait(40 * day)
	w.run()
	w.renameStripe("cards")
	w.db.MustExec("UPDATE orders SET customer_id = 'cus_1', updated_at = $1", w.now())
	w.wait(hour)
	w.run().finds().counts(1, 0, 0)
}

// With other ids, the one that a case remembers may be another order's.
func TestOrdersThatGetOtherIDsKeepTheirCases(t *testing.T) {
	w := newWorld(t)
	w.shop.SetBehaviour(sandbox.Ignores)
	w.loseWebhooks("1002")
	for number, cents := range map[string]int64{"1001": 10000, "1005": 9000} {
		// Without a payment id of its own, the order that becomes 1002 could be the one that the lost payment names.
		w.order(number, sandbox.Paid, createdAt(w.ago(3*hour+time.Minute)), storing(w.pay(number, cents).ID()))
	}
	before := w.run().finds("1002 missed_completion 100.00 sent", "1005 amount_mismatch -10.00 open").cases()

	w.query = strings.Replace(w.query, "number AS order_id", "number::int + 1 AS order_id, number AS reference", 1)
	r := w.run("--same-shop").finds("1003 missed_completion 100.00 sent", "1006 amount_mismatch -10.00 open")
	equal(t, "the cases", r.cases(), before)
	w.resends(1)
}

func TestFixOfOneOrderRefusesAnotherShopsStore(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid)
	w.pay("1", 9000)
	w.run().finds("1 amount_mismatch -10.00 open")

	own := w.query
	w.query = "SELECT order_id, status, 90 AS amount, currency, created_at - interval '1 minute' AS created_at FROM (" + own + ") other"
	contains(t, w.command("order", "1", "--fix").stderr, "another shop's records")
	w.query = own
	w.wait(hour)
	w.run().finds("1 amount_mismatch -10.00 open")
}

func TestAnotherOrdersPaymentIsNotTakenForOneThatWasPutAway(t *testing.T) {
	w := newFilesWorld(t)
	w.export("morning.csv", "tr-1,,succeeded,100.00,EUR,2026-12-10\n")
	w.export("evening.csv", "tr-2,,succeeded,100.00,EUR,2026-12-10\n")
	w.order("2", sandbox.Paid, createdAt(december("10 18:00")), storing("tr-2"))
	w.run().finds("missing_order 100.00 open")

	w.wait(hour)
	w.putAway("morning.csv")
	w.readFiles("timezone: UTC")
	w.run().finds("missing_order 100.00 open")
}

func TestAnotherProvidersPaymentWithTheSameIDClosesNoCase(t *testing.T) {
	w := newFilesWorld(t)
	w.export("1.csv", "17,,succeeded,100.00,EUR,2026-12-09\n")
	w.run().finds("missing_order 100.00 open")

	w.wait(hour)
	w.putAway("1.csv")
	w.onlyProviders = "other_" + w.onlyProviders
	w.order("2", sandbox.Paid, createdAt(december("10 12:00")))
	w.export("2.csv", "17,2,succeeded,100.00,EUR,2026-12-10\n")
	w.run().finds("missing_order 100.00 open")
}

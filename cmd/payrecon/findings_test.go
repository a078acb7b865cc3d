package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// One run over one order. No fix may be sent in any of these.
func TestFindings(t *testing.T) {
	t.Parallel()
	const matched, inFlight = "matched", "in flight"
	for _, c := range []struct {
		name    string
		arrange func(w *world)
		want    string
		says    []string
	}{
		{"declined, then accepted", func(w *world) {
			w.order("1", sandbox.Paid)
			w.start("1", w.ago(3*hour), 10000).Decline(w.ago(3 * hour))
			w.pay("1", 10000)
		}, matched, nil},
		{"abandoned checkout", func(w *world) { w.order("1", sandbox.AwaitingPayment); w.start("1", w.ago(hour), 10000) }, matched, nil},
		{"no checkout at all", func(w *world) { w.order("1", sandbox.AwaitingPayment) }, matched, nil},
		{"canceled and declined", func(w *world) {
			w.order("1", sandbox.Cancelled)
			w.start("1", w.ago(hour), 10000).Decline(w.ago(hour))
		}, matched, nil},
		{"canceled and the hold expired", func(w *world) {
			w.order("1", sandbox.Cancelled)
			w.start("1", w.ago(2*hour), 10000).Authorize(w.ago(2 * hour)).Expire(w.ago(hour))
		}, matched, nil},
		{"canceled and refunded in full", func(w *world) { w.order("1", sandbox.Cancelled); w.pay("1", 10000).Refund(w.ago(hour), 10000) }, matched, nil},
		{"unpaid and refunded in full", func(w *world) {
			w.order("1", sandbox.AwaitingPayment)
			w.pay("1", 10000).Refund(w.ago(hour), 10000)
		}, matched, nil},
		{"paid after the cancellation", func(w *world) { w.order("1", sandbox.Cancelled); w.pay("1", 10000) }, "1 paid_after_cancel 100.00 open", nil},
		{"paid with only declines", func(w *world) {
			w.order("1", sandbox.Paid)
			w.start("1", w.ago(2*hour), 10000).Decline(w.ago(2 * hour))
		}, "1 paid_without_payment -100.00 open", nil},
		{"paid with no payment", func(w *world) { w.order("1", sandbox.Paid) }, "1 paid_without_payment -100.00 open", nil},
		{"free order", func(w *world) { w.order("1", sandbox.Paid, total("0.00", "EUR")) }, matched, nil},
		{"two instalments", func(w *world) { w.order("1", sandbox.Paid); w.pay("1", 6000); w.pay("1", 4000) }, matched, nil},
		{"one instalment", func(w *world) { w.order("1", sandbox.Paid); w.pay("1", 6000) }, "1 amount_mismatch -40.00 open", []string{"EUR 40.00 short"}},
		{"two orders share a payment", func(w *world) {
			id := w.pay("", 10000).ID()
			w.order("1", sandbox.Paid, total("50.00", "EUR"), storing(id))
			w.order("2", sandbox.Paid, total("50.00", "EUR"), storing(id), createdAt(w.ago(8*day)))
		}, matched, nil},
		{"paid, authorized 6 days ago", func(w *world) {
			w.order("1", sandbox.Paid, createdAt(w.ago(6*day)))
			w.start("1", w.ago(6*day), 10000).Authorize(w.ago(6 * day))
		}, "1 not_captured -100.00 open", nil},
		{"pending, authorized 6 days ago", func(w *world) {
			w.order("1", sandbox.AwaitingPayment, createdAt(w.ago(6*day)))
			w.start("1", w.ago(6*day), 10000).Authorize(w.ago(6 * day))
		}, "1 not_captured 0.00 open", nil},
		{"authorized yesterday", func(w *world) {
			w.order("1", sandbox.Paid, createdAt(w.ago(day)))
			w.start("1", w.ago(day), 10000).Authorize(w.ago(day))
		}, inFlight, nil},
		{"short capture", func(w *world) {
			w.order("1", sandbox.Paid)
			w.start("1", w.ago(2*hour), 10000).Authorize(w.ago(2*hour)).Capture(w.ago(hour), 8000)
		}, "1 amount_mismatch -20.00 open", nil},
		{"short capture that made a refund", func(w *world) {
			w.order("1", sandbox.Paid)
			w.start("1", w.ago(2*hour), 10000, fakestripe.BeforeBasil()).Authorize(w.ago(2*hour)).Capture(w.ago(hour), 8000)
		}, "1 amount_mismatch -20.00 open", nil},
		{"a cent short", func(w *world) { w.order("1", sandbox.Paid); w.pay("1", 9999) }, "1 amount_mismatch -0.01 open", nil},
		{"unpaid and a cent short", func(w *world) { w.order("1", sandbox.AwaitingPayment); w.pay("1", 9999) }, "1 amount_mismatch 99.99 open", nil},
		{"yen sent as hundredths", func(w *world) {
			w.order("1", sandbox.Paid, total("5000", "JPY"))
			w.stripe.Pay(w.ago(hour), 500000, "jpy", fakestripe.Order("1"), fakestripe.LostWebhooks())
		}, "1 amount_mismatch 495000 open", []string{"factor of 100"}},
		{"another currency", func(w *world) {
			w.order("1", sandbox.AwaitingPayment, total("100.00", "USD"))
			w.pay("1", 10000)
		}, "1 currency_mismatch 0.00 open", []string{"USD 100.00", "EUR 100.00"}},
		{"declined in another currency", func(w *world) {
			w.order("1", sandbox.Paid)
			w.stripe.Create(w.ago(3*hour), 11000, "usd", fakestripe.Order("1")).Decline(w.ago(3 * hour))
			w.pay("1", 10000)
		}, matched, nil},
		{"shown in the buyer's currency", func(w *world) { w.order("1", sandbox.Paid); w.pay("1", 10000, fakestripe.Presented(43100, "pln")) }, matched, nil},
		{"the refund failed", func(w *world) {
			w.order("1", sandbox.Refunded)
			w.pay("1", 10000).Refund(w.ago(2*hour), 10000).FailRefund(w.ago(hour))
		}, "1 refund_not_sent 100.00 open", []string{"failed"}},
		{"partly refunded, amount unstated", func(w *world) {
			w.order("1", sandbox.PartiallyRefunded)
			w.pay("1", 10000).Refund(w.ago(hour), 3000)
		}, matched, nil},
		{"partly refunded on paper only", func(w *world) { w.order("1", sandbox.PartiallyRefunded); w.pay("1", 10000) }, "1 refund_not_sent 0.00 open", nil},
		{"partly refunded by another amount", func(w *world) {
			w.order("1", sandbox.PartiallyRefunded, func(o *sandbox.Order) { o.Refunded = "20.00" })
			w.pay("1", 10000).Refund(w.ago(hour), 3000)
		}, "1 refund_not_recorded -10.00 open", nil},
		{"unpaid and partly refunded", func(w *world) {
			w.order("1", sandbox.AwaitingPayment)
			w.pay("1", 10000).Refund(w.ago(hour), 3000)
		}, "1 refund_not_recorded 70.00 open", nil},
		{"dispute opened", func(w *world) {
			w.order("1", sandbox.Paid)
			w.pay("1", 10000).Dispute(w.ago(hour), 10000, w.now().Add(9*day))
		}, "1 dispute 0.00 open", []string{"respond by 2026-12-24"}},
		{"dispute lost", func(w *world) {
			w.order("1", sandbox.Paid)
			w.pay("1", 10000).Dispute(w.ago(2*hour), 10000, w.now()).LoseDispute(w.ago(hour))
		}, "1 dispute -100.00 open", []string{"lost"}},
		{"dispute lost and recorded", func(w *world) {
			w.order("1", sandbox.Disputed)
			w.pay("1", 10000).Dispute(w.ago(2*hour), 10000, w.now()).LoseDispute(w.ago(hour))
		}, matched, nil},
		{"dispute won", func(w *world) {
			w.order("1", sandbox.Paid)
			w.pay("1", 10000).Dispute(w.ago(2*hour), 10000, w.now()).WinDispute(w.ago(hour))
		}, matched, nil},
		{"dispute won but still shown", func(w *world) {
			w.order("1", sandbox.Disputed)
			w.pay("1", 10000).Dispute(w.ago(2*hour), 10000, w.now()).WinDispute(w.ago(hour))
		}, "1 dispute 0.00 open", []string{"won"}},
		{"a dispute does not wait for a pending refund", func(w *world) {
			w.order("1", sandbox.Paid)
			w.pay("1", 10000).StartRefund(w.ago(hour), 1000).Dispute(w.ago(hour), 9000, w.now().Add(day))
		}, "1 dispute 0.00 open", nil},
		{"no order", func(w *world) {
			w.order("7", sandbox.AwaitingPayment)
			w.order("8", sandbox.AwaitingPayment, total("99.00", "EUR"))
			w.pay("404", 10000)
		}, "missing_order 100.00 open", []string{"no order 404", "no payment: 7."}},
		{"only a cart", func(w *world) { w.order("1", sandbox.Cart); w.pay("1", 10000) }, "missing_order 100.00 open", []string{"cart"}},
		{"no order, declined", func(w *world) { w.start("404", w.ago(hour), 10000).Decline(w.ago(hour)) }, matched, nil},
		{"a placeholder links nothing", func(w *world) { w.order("0", sandbox.AwaitingPayment); w.pay("0", 10000) }, "missing_order 100.00 open", nil},
		{"linked by the charge id", func(w *world) { w.order("1", sandbox.Paid, storing(w.pay("", 10000).ChargeID())) }, matched, nil},
		{"a charge without an intent", func(w *world) { w.order("1", sandbox.Paid); w.pay("1", 10000, fakestripe.BareCharge()) }, matched, nil},
		{"a stored id that no payment has", func(w *world) {
			w.order("1", sandbox.Paid, storing("pi_gone"))
			w.pay("1", 10000)
		}, "1 reference_mismatch 0.00 open", []string{"pi_gone"}},
		{"swapped payment ids", func(w *world) {
			w.order("1", sandbox.Paid, storing(w.pay("2", 10000).ID()))
			w.order("2", sandbox.Paid, storing(w.pay("1", 10000).ID()))
		}, "1 reference_mismatch 0.00 open", nil},
		{"another customer", func(w *world) {
			w.order("1", sandbox.Paid, func(o *sandbox.Order) { o.CustomerID = "cus_a" })
			w.pay("1", 10000, fakestripe.Customer("cus_b"))
		}, "1 reference_mismatch 0.00 open", []string{"another customer"}},
		{"paid by card although cash on delivery", func(w *world) {
			w.order("1", sandbox.Paid, func(o *sandbox.Order) { o.Provider = "cod" })
			w.pay("1", 10000)
		}, matched, nil},
		{"unmapped status", func(w *world) { w.order("1", "on_hold"); w.pay("1", 10000) }, "1 invalid_record 100.00 open", []string{`"on_hold"`}},
		{"unknown currency", func(w *world) { w.order("1", sandbox.Paid, total("100.00", "EURO")) }, "1 invalid_record 0 open", []string{`"EURO"`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			c.arrange(w)
			switch r := w.run(); c.want {
			case matched:
				r.finds().counts(1, 0, 0)
			case inFlight:
				r.finds().counts(0, 1, 0)
			default:
				r.finds(c.want).explains(c.says...)
				// The next run reads it from the store and must come to the same case.
				w.wait(hour)
				again := w.run().finds(c.want)
				equal(t, "the case", again.Findings[0].Case, r.Findings[0].Case)
				equal(t, "the explanation", again.Findings[0].Explanation, r.Findings[0].Explanation)
				equal(t, "new", again.Findings[0].New, false)
			}
			w.resends(0)
		})
	}
}

func TestCurrenciesAreNeverAddedTogether(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid)
	w.stripe.Pay(w.ago(hour), 10000, "usd", fakestripe.Order("1"), fakestripe.LostWebhooks())
	r := w.run().finds("1 currency_mismatch -100.00 open")
	equal(t, "EUR", r.Totals[0].Currency+" "+r.Totals[0].Explained["currency_mismatch"], "EUR -100.00")
	equal(t, "USD", r.Totals[1].Currency+" "+r.Totals[1].Explained["currency_mismatch"], "USD 100.00")
}

func TestAnIgnoredCentStaysInTheTotals(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid)
	w.pay("1", 9999)
	w.run().finds("1 amount_mismatch -0.01 open")

	w.settings += "\nrules: rules.yaml"
	w.write("rules.yaml", "- {name: rounding, kind: amount_mismatch, max_difference: 0.01, action: ignore}")
	r := w.run().finds()
	equal(t, "the ignored sum", r.Totals[0].Explained["ignored"], "-0.01")
	equal(t, "cleared cases", len(r.Cleared), 1)
}

func TestOtherShopsAndCashOrdersAreExcluded(t *testing.T) {
	w := newWorld(t)
	w.stripeSettings += "\n    only: {metadata.site_url: \"https://shop.example\"}"
	w.order("1042", sandbox.AwaitingPayment)
	w.pay("1042", 10000, fakestripe.Metadata("site_url", "https://other.example"))
	w.order("1043", sandbox.Paid)
	w.pay("1043", 10000, fakestripe.Metadata("site_url", "https://shop.example"))
	w.order("1044", sandbox.Paid, func(o *sandbox.Order) { o.Provider = "cod" })
	r := w.run().finds().counts(2, 0, 0)
	equal(t, "excluded", r.Counts.Excluded, 2)
	equal(t, "the provider's net", r.Totals[0].ProviderNet.String(), "100")
	w.resends(0)
}

func TestManyUnmappedStatusesAreOneLineInSlack(t *testing.T) {
	w := newWorld(t)
	for _, number := range numbers(30) {
		w.order(number, "on_hold")
		w.pay(number, 10000)
	}
	equal(t, "findings", len(w.run().Findings), 30)
	equal(t, "lines about the status", strings.Count(w.lastSummary(), "on_hold"), 1)
}

func TestReferencesAndRows(t *testing.T) {
	w := newWorld(t)
	// Each order's display number is the next one's row id, and each has a row for each attempt.
	w.query = `SELECT number AS order_id, (number::int + 1)::text AS reference, state AS status, total AS amount, currency,
		attempt AS payment_id, created_at FROM orders CROSS JOIN LATERAL (VALUES (stripe_id), ('n/a')) AS a (attempt)`
	w.order("1", sandbox.Paid, storing(w.pay("2", 10000).ID()))
	w.order("2", sandbox.Paid)
	w.pay("3", 9000)
	w.order("3", sandbox.Paid)
	w.pay("4", 10000)
	r := w.run().finds("2 amount_mismatch -10.00 open").counts(2, 0, 0)
	equal(t, "orders", r.Counts.Orders, 3)
}

func TestRowsThatContradictEachOtherAreInvalid(t *testing.T) {
	w := newWorld(t)
	w.query = `SELECT number AS order_id, state AS status, total + extra AS amount, currency, created_at FROM orders, (VALUES (0), (1)) AS e (extra)`
	w.order("1", sandbox.AwaitingPayment)
	w.pay("1", 10000)
	w.run().finds("1 invalid_record 100.00 open").explains("rows of one order")
	w.resends(0)
}

func TestHostileOrderIDStaysText(t *testing.T) {
	onBothStores(t, func(w *world) {
		const id = "<!channel> =1+1 <script>'; -- \" OR \x1b[2J"
		w.order(id, sandbox.Cancelled, createdAt(w.ago(30*day)))
		w.pay(id, 10000)
		w.run().finds(id + " paid_after_cancel 100.00 open")
		for _, post := range w.slack.Posts() {
			equal(w, "mentions", len(post.Mentions()), 0)
		}
		for _, args := range [][]string{{"run"}, {"order", id}} {
			if out := w.command(args...); out.code != 0 || strings.Contains(out.stdout, "\x1b") || !strings.Contains(out.stdout, "<script>'; --") {
				w.Errorf("%s exits %d with %q", args[0], out.code, out.stdout)
			}
		}
		w.json(0, "order", id).finds(id + " paid_after_cancel 100.00 open")
	})
}

func TestHostileOrderIDStaysTextInFiles(t *testing.T) {
	const id = "=1+1 <script>"
	w := newWorld(t)
	w.order(id, sandbox.Paid)
	out := filepath.Join(w.dir, "out.")
	w.run("--out", out+"csv", "--out", out+"html", "--out", out+"xlsx")

	contains(t, string(must(os.ReadFile(out+"csv"))), "'"+id)
	page := string(must(os.ReadFile(out + "html")))
	contains(t, page, "1 &lt;script&gt;")
	omits(t, page, "1 <script>")

	book := must(excelize.OpenFile(out + "xlsx"))
	cells := 0
	for _, sheet := range book.GetSheetList() {
		for _, cell := range must(book.SearchSheet(sheet, id)) {
			cells++
			equal(t, "the formula of "+cell, must(book.GetCellFormula(sheet, cell)), "")
		}
	}
	equal(t, "the id is in the workbook", cells > 0, true)
}

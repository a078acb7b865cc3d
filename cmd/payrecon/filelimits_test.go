package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
)

// The tests here are about what a file cannot show.

func (r *result) hasNoCaveat() { omits(r.t, r.Findings[0].NextStep, "Move no money") }

func TestPaymentThatMayLieBetweenTwoFilesIsNotAskedForAgain(t *testing.T) {
	w := newFilesWorld(t)
	morning := w.sale("1", december("13 08:00")) + w.sale("2", december("13 15:00"))
	w.sale("cut off", december("13 18:00"))
	w.export("13.csv", morning)
	next := w.sale("3", december("14 08:00")) + w.sale("4", december("14 20:00"))
	w.export("14.csv", next)
	const unpaid = "cut off paid_without_payment -100.00 open"
	for range 2 {
		w.run().finds(unpaid).explains("2026-12-13 15:00 UTC", "2026-12-14 08:00 UTC", "Move no money yet")
		w.wait(hour)
	}
	w.json(exitComplete, "order", "cut off").finds(unpaid).explains("Move no money yet")

	w.export("both.csv", morning, next)
	w.run().finds(unpaid).hasNoCaveat()
}

func TestFileThatMayBeCutInsideItsLastCellMovesNoMoney(t *testing.T) {
	w := newFilesWorld(t)
	w.order("1", sandbox.Paid, createdAt(december("14 08:00")), total("9.50", "EUR"))
	w.order("2", sandbox.Paid, createdAt(december("14 20:00")), total("7.00", "EUR"))
	w.sale("3", december("14 12:00"))
	const whole = "payment_id,order_id,status,currency,created_at,amount\na,1,succeeded,EUR,2026-12-14 08:00:00,9.5\n" +
		"b,2,succeeded,EUR,2026-12-14 20:00:00,7\nc,3,succeeded,EUR,2026-12-14 12:00:00,100"
	w.save("1.csv", whole)
	w.run("--dry-run").finds().counts(3, 0, 0)

	cut := strings.TrimSuffix(whole, "0")
	w.save("1.csv", cut)
	const short = "3 amount_mismatch -90.00 open"
	w.run().finds(short).movesNoMoney(`export-1.csv ends in "10"`)

	w.save("1.csv", cut+"\n")
	w.run().finds(short).hasNoCaveat()
}

func TestOrderNumberThatMayBeCutIsNotRefunded(t *testing.T) {
	w := newFilesWorld(t)
	w.sale("9", december("14 08:00"))
	w.sale("10", december("14 20:00"))
	w.save("1.csv", "payment_id,status,amount,currency,created_at,order_id\na,succeeded,100.00,EUR,2026-12-14 08:00:00,9\n"+
		"b,succeeded,100.00,EUR,2026-12-14 20:00:00,10\nc,succeeded,100.00,EUR,2026-12-14 12:00:00,1")
	for range 2 {
		w.run().finds("missing_order 100.00 open").movesNoMoney(`ends in "1"`)
		w.wait(hour)
	}
}

func TestPayoutWhoseFirstRowsMayBeInNoFileSaysSo(t *testing.T) {
	w := newFilesWorld(t)
	const header = "Transaction Date,Type,Order,Payout Date,Payout ID,Amount,Fee,Currency\n"
	sale := func(day int, payout, paid string) string {
		at := december(fmt.Sprintf("%02d 10:00", day))
		w.order(fmt.Sprint(day), sandbox.Paid, createdAt(at), total("100.00", "PLN"))
		return fmt.Sprintf("%s,charge,%d,%s,%s,100.00,2.00,PLN\n", at.Format(time.DateTime), day, paid, payout)
	}
	w.save("2.csv", header+sale(8, "701", "2026-12-10")+sale(9, "", "")+sale(14, "", ""))
	w.booksAt("bank")("701", "196.00", december("10 12:00"))
	for range 2 {
		w.run().finds("701 payout_mismatch -98.00 open").explains("may lack some", "Export all the rows of the payout")
		w.wait(hour)
	}

	w.save("1.csv", header+sale(5, "", "")+strings.Replace(sale(7, "701", "2026-12-10"), "2.00", "3.00", 1))
	omits(t, w.run().finds("701 payout_mismatch -1.00 open").Findings[0].Explanation, "may lack")
}

func TestUnknownZoneNameIsNotTakenForAnother(t *testing.T) {
	w := newFilesWorld(t)
	w.readFiles("timezone: Europe/Warsaw")
	w.sale("2", december("14 12:00"))
	w.export("1.csv", w.sale("1", december("14 08:00")), "tr-2,2,succeeded,100.00,EUR,2026-12-14 07:00:00 Hora del Este\n")
	r := w.run("--dry-run")
	equal(t, "the invalid records", len(r.ofKind("invalid_record")), 1)
	r.explains("Hora del Este", "zones")

	w.readFiles("timezone: Europe/Warsaw", "zones: {Hora del Este: America/New_York}")
	contains(t, w.json(exitComplete, "order", "2").finds().stdout, "2026-12-14T12:00:00Z")
}

const stripePaymentsHeader = "id,Created date (UTC),Amount,Amount Refunded,Currency,Converted Amount,Converted Currency,Status," +
	"Disputed Amount,Dispute Status,order_id (metadata)\n"

// convertedCharge is a row of Stripe's payments for EUR 100.00 that was settled in PLN.
func convertedCharge(order, converted, dispute string) string {
	return "ch_" + order + ",2026-12-14 12:00:00,100.00,0.00,eur," + converted + ",pln,Paid," + dispute + "," + order + "\n"
}

func TestDisputeOverPartOfAConvertedPayment(t *testing.T) {
	w := newFilesWorld(t)
	w.sale("1", december("14 12:00"))
	w.save("1.csv", stripePaymentsHeader+convertedCharge("1", "430.00", "433.10,lost"))
	w.run("--dry-run").finds("1 dispute -100.00 open")

	w.save("1.csv", stripePaymentsHeader+convertedCharge("1", "430.00", "86.00,needs_response"))
	r := w.run("--dry-run").explains("may be about only a part")
	equal(t, "the disputes", len(r.ofKind("dispute")), 1)

	w.save("1.csv", stripePaymentsHeader+convertedCharge("1", "430.00", "86.00,lost"))
	r = w.run("--dry-run").explains(`"86.00"`, "in which currency")
	equal(t, "the invalid records", len(r.ofKind("invalid_record")), 1)
}

func TestConvertedHoldThatWasCapturedInPart(t *testing.T) {
	w := newFilesWorld(t)
	w.sale("1", december("14 12:00"))
	w.sale("2", december("14 12:00"))
	w.save("1.csv", stripePaymentsHeader+convertedCharge("1", "258.00", ",")+convertedCharge("2", "430.00", ","))
	r := w.run("--dry-run").counts(1, 0, 0)
	equal(t, "the invalid records", len(r.ofKind("invalid_record")), 1)
	r.explains("captured in part")

	// Too small a part to tell from a change of the rate.
	w.order("3", sandbox.Paid, createdAt(december("14 12:00")), total("97.00", "EUR"))
	w.save("1.csv", stripePaymentsHeader+convertedCharge("1", "430.00", ",")+convertedCharge("2", "428.00", ",")+convertedCharge("3", "417.10", ","))
	w.run().finds("3 amount_mismatch 3.00 open").explains("Move no money yet", "was captured")
}

func TestStripesPaymentsWithoutDisputesAreNotAllClear(t *testing.T) {
	w := newFilesWorld(t)
	w.sale("1", december("14 12:00"))
	w.save("1.csv", "id,Created date (UTC),Amount,Amount Refunded,Currency,Status,order_id (metadata)\nch_1,2026-12-14 12:00:00,100.00,0.00,eur,Paid,1\n")
	w.lacks("export-1.csv", "Dispute Status").finds().counts(1, 0, 0)
	w.lacks("export-1.csv")

	w.save("1.csv", stripePaymentsHeader+convertedCharge("1", "430.00", ","))
	w.run().finds()
}

func TestWhatStripesBalanceDoesNotShow(t *testing.T) {
	const header = "balance_transaction_id,created_utc,currency,gross,reporting_category,charge_id,payment_metadata[order_id]\n"
	t.Parallel()
	for rows, want := range map[string]string{
		"txn_1,2026-12-14 10:00:00,pln,430.00,charge,ch_1,1\n":                                                       "export it with the customer's amount and currency",
		"txn_1,2026-12-14 10:00:00,eur,100.00,charge,ch_1,1\ntxn_2,2026-12-14 12:00:00,eur,-100.00,dispute,ch_1,1\n": "may still be open",
	} {
		t.Run(want, func(t *testing.T) {
			w := newFilesWorld(t)
			w.sale("1", december("14 10:00"))
			w.save("1.csv", header+rows)
			w.run().explains(want)
		})
	}
}

func TestRivalLedgersWithoutIDsMoveNoMoney(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ idColumn, older, newer, want string }{
		"a corrected amount":         {"", "1,sale,80.00,2026-12-14 12:00:07", "1,sale,100.00,2026-12-14 12:00:07", "1 duplicate_charge 80.00 open"},
		"another zone":               {"", "1,sale,100.00,2026-12-14 12:00:07", "1,sale,100.00,2026-12-14 13:00:07", "1 duplicate_charge 100.00 open"},
		"an id of the payment alone": {"order_id", "1,sale,100.00,2026-12-14 12:00:07", "1,sale,100.00,2026-12-14 12:00:00", "1 amount_mismatch 100.00 open"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorldWithoutIDs(t)
			w.readFiles("currency: EUR", fmt.Sprintf("columns: {payment_id: %q}", c.idColumn))
			export := func(name string, rows ...string) {
				w.save(name, "order_id,type,amount,created_at\nfirst,sale,100.00,2026-12-14 08:00:00\n"+
					strings.Join(rows, "\n")+"\nlast,sale,100.00,2026-12-14 20:00:00\n")
				w.wait(hour)
			}
			export("14.csv", c.older)
			w.run()
			export("again.csv", c.newer)
			for range 2 {
				w.run().finds(c.want).movesNoMoney("export-14.csv or export-again.csv")
				w.wait(hour)
			}

			// A later export that has both rows shows that they are two.
			export("again.csv", c.older, c.newer)
			w.run().finds(c.want).hasNoCaveat()
		})
	}
}

func TestHoldThatALedgerCannotShowHasItsUsualTime(t *testing.T) {
	w := newFilesWorld(t)
	w.query = "SELECT 'held' AS order_id, 'authorized' AS status, 100 AS amount, 'EUR' AS currency, timestamptz '2026-12-14 10:00Z' AS created_at"
	const header = "balance_transaction_id,created_utc,currency,gross,reporting_category,charge_id\n"
	w.save("1.csv", header+"txn_1,2026-12-14 08:00:00,eur,-1.00,fee,\ntxn_2,2026-12-14 20:00:00,eur,-1.00,fee,\n")
	w.run().finds().counts(0, 1, 0)

	w.wait(5 * day)
	w.run().finds("held not_captured 0.00 open")
}

package main

import (
	"strings"
	"testing"
)

func TestNoOrderIsCompletedUnattendedOnceItsMoneyMayHaveGoneBack(t *testing.T) {
	w := newBankWorld(t, `fix: {via: sql, database: "${SHOP_URL}", covers_fulfilment: true, statement: "UPDATE orders SET state = 'paid' WHERE number = :order_id AND state = 'awaiting_payment'"}`)
	w.write("rules.yaml", "rules: [{name: transfers, kind: missed_completion, provider: mbank, action: auto_fix}]")
	w.settings += "\nrules: rules.yaml"
	for _, number := range []string{"ORD-1101", "ORD-2202", "ORD-3303", "ORD-4404"} {
		w.transferOrder(number, "awaiting_payment")
	}
	w.transfer(5, 10000, "JUERGEN MUELLER", "ORD-1101")
	w.transfer(5, 10000, "Eva Kurz", "ORD-2202")
	w.transfer(4, -10000, "Jürgen Müller", "Erstattung")
	w.transfer(4, -10000, "", "SEPA Recall")
	w.transfer(3, 10000, "Parcels Ltd", "Erstattung Versandschaden ORD-3303")
	w.transfer(3, 10000, "Tom Maier", "Bestellung ORD-4404")
	w.transfer(2, -10000, "Landlord", "rent")
	w.nextRun(0).finds("ORD-2202 missed_completion 100.00 withheld", "refund_not_recorded -100.00 open",
		"ORD-3303 missed_completion 100.00 withheld", "ORD-4404 missed_completion 100.00 fixed")
	for _, number := range []string{"ORD-1101", "ORD-2202", "ORD-3303"} {
		equal(w, number, w.state(number), "awaiting_payment")
	}
}

func TestARefundFindsAnOldPaymentUnderAnotherSpelling(t *testing.T) {
	w := newBankWorld(t)
	w.opened = w.ago(62 * day)
	w.transferOrder("ORD-1101", "paid", createdAt(w.ago(61*day)))
	w.transfer(60, 10000, "LUKASZ WOJCIK", "ORD-1101")
	w.nextRun(0).finds()
	w.transfer(0, -10000, "Wójcik Łukasz", "")
	w.nextRun(day).finds("ORD-1101 refund_not_recorded -100.00 open")
}

func TestNoRefundIsAdvisedWhileADebitMayBeIt(t *testing.T) {
	const usual, linkFirst = "then transfer it", "Move no money yet"
	w := newBankWorld(t)
	w.transferOrder("ORD-1101", "refunded")
	w.transfer(5, 10000, "Fred Po", "ORD-1101")
	contains(w, w.nextRun(0).finds("ORD-1101 refund_not_sent 100.00 open").stdout, usual)

	debit := w.transfer(0, -10500, "Fred Po", "Refund ORD-1101 with postage")
	var lone string
	for range 2 {
		r := w.nextRun(day).finds("ORD-1101 refund_not_sent 100.00 open", "refund_not_recorded -105.00 open")
		lone = r.caseOf("refund_not_recorded")
		for _, said := range []string{r.stdout, w.command("order", "ORD-1101").stdout} {
			contains(w, said, linkFirst, debit.Reference+", which is linked to no order")
			equal(w, "a transfer is advised", strings.Contains(said, usual), false)
		}
	}
	w.expect(0, "cases", "accept", lone, "--reason", "Wages")
	contains(w, w.command("order", "ORD-1101").stdout, usual)
	contains(w, w.nextRun(hour).finds("ORD-1101 refund_not_sent 100.00 open").stdout, usual)
}

func TestAnOrdersAnswerNamesTheCasesThatSuggestIt(t *testing.T) {
	w := newBankWorld(t)
	w.transferOrder("ORD-1101", "awaiting_payment")
	w.transferOrder("ORD-2202", "paid")
	w.transfer(4, 10000, "Anna Berg", "Invoice 1101")
	w.transfer(5, 10000, "Eva Kurz", "ORD-2202")
	w.transfer(3, -10000, "Tom Maier", "Refund ORD-2202")
	r := w.nextRun(0).finds("missing_order 100.00 open", "refund_not_recorded -100.00 open")
	answer := func(order string) string { return w.command("order", order, "--format", "json").stdout }
	contains(w, answer("ORD-1101"), r.caseOf("missing_order"), `"charged": "could_not_check"`)
	contains(w, answer("ORD-2202"), r.caseOf("refund_not_recorded"), `"safe_to_ship": "could_not_check"`)

	w.expect(0, "cases", "link", r.caseOf("missing_order"), "ORD-1101", "--reason", "Our invoice")
	w.expect(0, "cases", "accept", r.caseOf("refund_not_recorded"), "--reason", "A supplier")
	equal(w, "a linked credit is in doubt", strings.Contains(answer("ORD-1101"), "linked to no order"), false)
	contains(w, answer("ORD-2202"), `"safe_to_ship": "yes"`)
}

package main

import (
	"testing"

	"payrecon/internal/sandbox"
)

func TestRemovedFileChangesTheAdviceInTheNextRun(t *testing.T) {
	w := newFilesWorld(t)
	w.export("14.csv", w.sale("1", december("14 08:00")), w.sale("2", december("14 20:00")))
	w.export("wrong.csv", "tr-again,1,succeeded,100.00,EUR,2026-12-14 12:00:00\n")
	const twice = "1 duplicate_charge 100.00 open"
	w.run().finds(twice).explains("Refund the extra payment")

	w.putAway("wrong.csv")
	for range 2 {
		w.wait(hour)
		w.run().finds(twice).movesNoMoney("tr-again has changed or gone")
	}
	contains(t, w.command("cases", "show", "C-1").stdout, "Move no money")
}

func TestNoStepActsOnAPaymentThatMayBeAnEarlierOrders(t *testing.T) {
	w := newWorld(t)
	for number, age := range map[string]int{"withheld": 6, "in review": 8} {
		paidAt := w.now().AddDate(0, 0, -age)
		w.order(number, sandbox.AwaitingPayment)
		w.start(number, paidAt, 10000).Succeed(paidAt)
	}
	w.order("twice", sandbox.Paid)
	w.start("twice", w.ago(9*day), 10000).Succeed(w.ago(9 * day))
	w.pay("twice", 10000)
	r := w.run("--since", "240h").finds("withheld missed_completion 100.00 withheld", "in review missed_completion 100.00 open", "twice duplicate_charge 100.00 open")
	for _, f := range r.Findings {
		contains(t, f.NextStep, "Move no money yet", "whose payment it is")
		omits(t, f.NextStep, "Resend")
	}
}

func TestOldMissedCompletionIsNotResentByHandWhileAGuardHolds(t *testing.T) {
	w := newWorld(t)
	paidAt := w.ago(9 * day)
	id := w.start("1", paidAt, 10000).Succeed(paidAt).ID()
	w.order("1", sandbox.AwaitingPayment, createdAt(paidAt), storing(id))
	w.order("2", sandbox.Cancelled, createdAt(paidAt), storing(id))
	r := w.run("--since", "240h").finds("1 missed_completion 100.00 open").explains("is canceled")
	omits(t, r.Findings[0].NextStep, "Resend")
}

func TestFractionOfACentIsNotToBeCollected(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid, total("33.3333", "EUR"))
	w.pay("1", 3333)
	w.run().finds("1 amount_mismatch -0.0033 open").explains("move no money", "round the amounts")
}

func TestSentencesNameOnlyTheRecordsThatTheyAreAbout(t *testing.T) {
	w := newFilesWorld(t)
	at := december("14 12:00")
	w.order("", sandbox.Paid, createdAt(at))
	w.order("unpaid", sandbox.Paid, createdAt(at))
	w.export("14.csv", w.sale("1", december("14 08:00")), "tr-hold,1,authorized,100.00,EUR,2026-12-14 08:01:00\n",
		row("unknown", "succeeded", "100.00", at), w.sale("2", december("14 20:00")))
	r := w.run()
	contains(t, r.ofKind("missing_order")[0].Explanation, "have no payment: unpaid.")
	contains(t, r.ofKind("invalid_record")[0].Explanation, "An order without an id")
	w.wait(6 * day)
	contains(t, w.jsonWhateverTheExit("order", "1").Groups[0].Summary, "held in tr-1, and the shop agrees")
}

func TestStoredPaymentIDSpeaksAgainstAnotherWayToPay(t *testing.T) {
	w := newWorld(t)
	w.order("card", sandbox.Paid, paidThrough("credit_card"), storing("pi_never"))
	w.order("cash after a decline", sandbox.Paid, paidThrough("cash"), storing(w.start("", w.ago(2*hour), 10000).Decline(w.ago(2*hour)).ID()))
	w.order("klarna", sandbox.Paid, paidThrough("klarna"))
	w.order("abandoned", sandbox.AwaitingPayment, paidThrough("twint"))
	text := w.command("run").stdout
	contains(t, text, "1 unchecked (card)", `"credit_card"`, `does not map their provider: "cash", "klarna".`)
	w.isNotAllClear()
	contains(t, w.runMapping("{credit_card: stripe}"), "1 open case", "paid without payment")
}

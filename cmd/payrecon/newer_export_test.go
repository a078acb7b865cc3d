package main

import (
	"testing"

	"payrecon/internal/sandbox"
)

func TestNewerExportThatTakesAPaymentBack(t *testing.T) {
	w := newFilesWorld(t)
	sold := december("14 12:00")
	older := []string{w.sale("bounced", sold), w.sale("1", december("14 20:00"))}
	w.export("14.csv", older...)
	w.run().finds()

	w.wait(day)
	w.export("15.csv", row("bounced", "failed", "100.00", sold), older[1], w.sale("2", december("15 20:00")))
	w.run().finds("bounced paid_without_payment -100.00 open")
}

func TestExportsInAnUnclearOrderAreACaseAndNoFix(t *testing.T) {
	w := newFilesWorld(t)
	w.readFiles(sqlSettings(markPaidSQL, true))
	sold := december("14 12:00")
	w.order("bounced", sandbox.AwaitingPayment, createdAt(sold))
	w.export("newer.csv", row("bounced", "failed", "100.00", sold), w.sale("1", december("14 20:00")))
	w.wait(hour)
	w.export("copied.csv", row("bounced", "succeeded", "100.00", sold))
	w.run().findsKind("bounced", "invalid_record")
	r := w.json(exitComplete, "order", "bounced", "--fix")
	r.findsKind("bounced", "invalid_record")
	r.explains("export-newer.csv shows it as failed and export-copied.csv as succeeded")
	equal(t, "fixed", r.outcomes()["fixed"], 0)
}

func TestRowThatARewrittenFileHasLostIsNotAskedForAgain(t *testing.T) {
	w := newFilesWorld(t)
	rows := w.sale("1", december("14 08:00")) + w.sale("2", december("14 20:00"))
	w.export("14.csv", rows, w.sale("lost", december("14 12:00")))
	w.run().finds()

	const unpaid = "lost paid_without_payment -100.00 open"
	w.wait(hour)
	w.export("14.csv", rows, w.sale("3", december("14 22:00")))
	w.json(exitComplete, "order", "lost").finds(unpaid).movesNoMoney("has lost a row")
	for range 2 {
		w.run("--day", "2026-12-14").finds(unpaid).movesNoMoney("has lost a row")
	}
}

func TestRowsOfAnUnknownTypeGiveNoAdviceToMoveMoney(t *testing.T) {
	w := newFilesWorld(t)
	w.sale("1", december("14 10:00"))
	w.order("canceled", sandbox.Cancelled, createdAt(december("14 09:00")))
	w.save("1.csv", "payment_id,order_id,type,amount,currency,created_at\nq,canceled,sale,100.00,EUR,2026-12-14 09:00\n"+
		"p,1,purchase,100.00,EUR,2026-12-14 10:00\nv,,Reversal,-100.00,EUR,2026-12-14 20:00\n")
	r := w.run()
	r.notes(`a row has the type "purchase"`)
	equal(t, "findings", len(r.Findings), 3)
	w.json(exitComplete, "order", "canceled").explains("Move no money", "may be the refund")
}

func TestAReversalCountsInItsOwnMonth(t *testing.T) {
	w := newFilesWorld(t)
	w.readFiles("period: {from: 2026-10-01, to: 2026-12-14}")
	w.sale("1", instant("2026-10-10 10:00"))
	w.sale("2", instant("2026-10-10 10:00"))
	w.save("1.csv", `payment_id,order_id,type,amount,currency,created_at
p,1,sale,100.00,EUR,2026-10-10 10:00
q,2,sale,100.00,EUR,2026-10-10 10:00
p,1,refund,-30.00,EUR,2026-10-20 10:00
q,2,chargeback,-100.00,EUR,2026-10-20 10:00
p,1,refund,30.00,EUR,2026-11-02 10:00
q,2,chargeback,100.00,EUR,2026-11-02 10:00
`)
	for month, net := range map[string]string{"2026-10": "70", "2026-11": "130"} {
		total := w.json(exitComplete, "close", month, "--by", "ann").Totals[0]
		equal(t, "the net of "+month, total.ProviderNet.String(), net)
		equal(t, "unexplained", total.Unexplained.String(), "0")
	}
}

func TestARefundsRowThatHasGoneClosesNoCase(t *testing.T) {
	w := newFilesWorld(t)
	w.sale("1", december("14 08:00"))
	w.sale("2", december("14 20:00"))
	w.order("canceled", sandbox.Cancelled, createdAt(december("14 09:00")))
	const (
		sales = "payment_id,order_id,type,amount,currency,created_at\np,1,sale,100.00,EUR,2026-12-14 08:00\n" +
			"q,2,sale,100.00,EUR,2026-12-14 20:00\nr,canceled,sale,100.00,EUR,2026-12-14 09:00\n"
		refunds = "p,1,refund,-5.00,EUR,2026-12-14 12:00\nr,canceled,refund,-100.00,EUR,2026-12-14 15:00\n"
		missed  = "1 refund_not_recorded -5.00 open"
	)
	w.save("1.csv", sales+refunds)
	w.run().finds(missed)

	w.wait(hour)
	w.save("1.csv", sales)
	for range 2 {
		w.run().finds(missed, "canceled paid_after_cancel 100.00 open")
	}
	w.json(exitComplete, "order", "canceled").movesNoMoney("has lost a row")

	w.wait(hour)
	w.save("1.csv", sales+refunds)
	w.run().finds(missed)
}

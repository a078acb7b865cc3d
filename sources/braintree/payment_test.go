package braintree

import (
	"testing"

	fake "payrecon/internal/sandbox/fakebraintree"
	"payrecon/reconcile"
)

func TestPartialCapturesCountOnce(t *testing.T) {
	g := newGateway(t, fake.Options{})
	parent := g.sell(lastWeek, "1", "AUTHORIZED")
	first := parent.CapturePart(lastWeek, "60.00")
	parent.CapturePart(lastWeek, "25.00").Become(lastWeek, "SETTLEMENT_DECLINED")
	parent.CapturePart(lastWeek, "15.00")
	first.Refund(today, "10.00")
	const want = "1 partially_refunded 75.00 65.00"
	checkPayments(t, must(g.list()).Payments, want)
	parent.Become(today, "SETTLEMENT_CONFIRMED")
	for _, queries := range [][]reconcile.Query{byOrder("1"), byID(first.ID), byID(parent.ID, first.GlobalID)} {
		checkPayments(t, g.lookup(queries), want)
	}
}

func TestRefundsAndDisputes(t *testing.T) {
	g := newGateway(t, fake.Options{})
	dispute := func(order, kind, status string) *fake.Transaction {
		sale := g.sell(today, order)
		sale.Dispute(today, kind, "100.00").Become(today, status)
		return sale
	}
	dispute("won", "CHARGEBACK", "WON")
	dispute("expired", "CHARGEBACK", "EXPIRED")
	dispute("accepted", "CHARGEBACK", "AUTO_ACCEPTED")
	dispute("retrieval", "RETRIEVAL", "ACCEPTED")
	dispute("lost-twice", "CHARGEBACK", "LOST").Dispute(today, "PRE_ARBITRATION", "100.00").Become(today, "LOST")
	g.sell(today, "whole").Refund(today, "100.00")
	g.sell(today, "pending").Refund(today, "100.00").Become(today, "SETTLEMENT_PENDING")
	g.sell(today, "odd").Refund(today, "100.00").Become(today, "ESCROWED")
	g.Credit(today, fake.Sale{OrderID: "detached", Amount: "5.00", Currency: "EUR"})
	checkPayments(t, must(g.list()).Payments,
		"won succeeded 100.00 100.00", "expired disputed 100.00 0.00", "accepted disputed 100.00 0.00",
		"retrieval succeeded 100.00 100.00", "lost-twice disputed 100.00 0.00",
		"whole refunded 100.00 0.00", "pending succeeded 100.00 100.00", "detached refunded 0.00 -5.00",
		`odd succeeded 100.00 100.00status "ESCROWED" of t0000011: not a status of a Braintree payment`)
}

func TestDisputesOfConvertedAndPayPalSales(t *testing.T) {
	g := newGateway(t, fake.Options{})
	dispute := func(sale fake.Sale, kind, amount, status string) *fake.Transaction {
		sale.Amount, sale.Currency = "100.00", "EUR"
		charged := g.Charge(today, sale, fake.Paid...)
		charged.Dispute(today, kind, amount).Become(today, status)
		return charged
	}
	dispute(fake.Sale{OrderID: "undisbursed", SettledIn: "GBP"}, "CHARGEBACK", "86.00", "LOST")
	dispute(fake.Sale{OrderID: "won", SettledIn: "GBP"}, "CHARGEBACK", "86.00", "WON")
	dispute(fake.Sale{OrderID: "given-in", Method: "PayPalTransactionDetails"}, "RETRIEVAL", "100.00", "ACCEPTED")
	dispute(fake.Sale{OrderID: "refunded", Method: "PayPalTransactionDetails"}, "RETRIEVAL", "100.00", "ACCEPTED").Refund(today, "100.00")
	checkPayments(t, must(g.list()).Payments,
		"undisbursed disputed 100.00 100.00", "won succeeded 100.00 100.00", "given-in disputed 100.00 100.00", "refunded refunded 100.00 0.00")
}

func TestAnAuthorizationSaysWhenItLapses(t *testing.T) {
	g := newGateway(t, fake.Options{})
	g.sell(today, "1", "AUTHORIZED")
	var got reconcile.Payment
	for p := range g.lookup(byOrder("1"))[0].All {
		got = *p
	}
	if !got.CaptureBy.Equal(today.Add(7*day)) || got.Method != "card" {
		t.Errorf("got %+v", got)
	}
}

func TestASaleThatAFraudToolHoldsIsInReview(t *testing.T) {
	g := newGateway(t, fake.Options{})
	for _, decision := range []string{"REVIEW", "APPROVE", ""} {
		g.Charge(today, fake.Sale{OrderID: decision, Amount: "100.00", Currency: "EUR", RiskDecision: decision}, fake.Paid...)
	}
	var inReview []string
	for p := range must(g.list()).Payments[0].All {
		if p.InReview {
			inReview = append(inReview, p.OrderRef)
		}
	}
	if len(inReview) != 1 || inReview[0] != "REVIEW" {
		t.Errorf("in review are the sales with the decisions %q", inReview)
	}
}

func TestAConvertedSaleIsLostOnlyIfAllThatWasDisbursedIs(t *testing.T) {
	g := newGateway(t, fake.Options{})
	for order, disputed := range map[string][]string{
		"part": {"40.00"}, "nearly": {"84.00"}, "whole": {"86.00"}, "dearer": {"88.00"}, "in-parts": {"40.00", "46.00"},
	} {
		sale := g.Charge(today, fake.Sale{OrderID: order, Amount: "100.00", Currency: "EUR", SettledIn: "GBP"}, fake.Paid...)
		sale.Disburse(fake.Disbursement{Date: "2026-01-02", Amount: "86.00", Currency: "GBP"})
		for _, amount := range disputed {
			sale.Dispute(today, "CHARGEBACK", amount).Become(today, "LOST")
		}
	}
	checkPayments(t, must(g.list()).Payments, "part disputed 100.00 100.00", "nearly disputed 100.00 100.00",
		"whole disputed 100.00 0.00", "dearer disputed 100.00 0.00", "in-parts disputed 100.00 0.00")
}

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
	holds(t, must(g.list()).Payments, want)
	parent.Become(today, "SETTLEMENT_CONFIRMED")
	for _, queries := range [][]reconcile.Query{byOrder("1"), byID(first.ID), byID(parent.ID, first.GlobalID)} {
		holds(t, g.lookup(queries), want)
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
	holds(t, must(g.list()).Payments,
		"won succeeded 100.00 100.00", "expired disputed 100.00 100.00", "accepted disputed 100.00 0.00",
		"retrieval succeeded 100.00 100.00", "lost-twice disputed 100.00 0.00",
		"whole refunded 100.00 0.00", "pending succeeded 100.00 100.00", "detached refunded 0.00 -5.00",
		`odd succeeded 100.00 100.00status "ESCROWED" of t0000011: not a status of a Braintree payment`)
}

func TestADisputeWonInPartStaysOpen(t *testing.T) {
	d := dispute{record: record{Status: "WON"}, Type: "CHARGEBACK", Won: money{"95.00", "USD"}}
	if got := d.state(reconcile.MinorUnits(100, 0)); got != reconcile.DisputeOpen {
		t.Errorf("the dispute is %s", got)
	}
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

package braintree

import (
	"errors"
	"fmt"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakebraintree"
)

func TestEveryChangeToAnOlderSaleIsListed(t *testing.T) {
	g := newGateway(t, fake.Options{})
	var want []string
	for status, description := range map[string]string{
		"AUTHORIZED": "authorized 0.00 0.00", "AUTHORIZATION_EXPIRED": "expired 0.00 0.00", "VOIDED": "canceled 0.00 0.00",
		"SUBMITTED_FOR_SETTLEMENT": "succeeded 100.00 100.00", "SETTLED": "succeeded 100.00 100.00",
		"FAILED": "failed 0.00 0.00", "GATEWAY_REJECTED": "failed 0.00 0.00",
		"PROCESSOR_DECLINED": "failed 0.00 0.00", "SETTLEMENT_DECLINED": "failed 0.00 0.00",
	} {
		g.sell(lastWeek, status, "AUTHORIZING").Become(today, status)
		g.sell(lastWeek, "unchanged", status)
		want = append(want, status+" "+description)
	}
	march := now.AddDate(0, -9, 0)
	g.sell(march, "refund").Refund(today, "30.00")
	g.sell(march, "voided-refund").Refund(lastWeek, "30.00").Become(today, "VOIDED")
	g.sell(march, "dispute").Dispute(today, "CHARGEBACK", "100.00")
	g.sell(march, "outcome").Dispute(march, "CHARGEBACK", "100.00").Become(today, "LOST")
	g.sell(march, "unchanged").Dispute(lastWeek, "CHARGEBACK", "100.00")
	checkPayments(t, must(g.list()).Payments, append(want, "refund partially_refunded 100.00 70.00",
		"voided-refund succeeded 100.00 100.00", "dispute disputed 100.00 100.00", "outcome disputed 100.00 0.00")...)
}

func TestTheWindowIsHalfOpenThoughBoundsAreCoarse(t *testing.T) {
	g := newGateway(t, fake.Options{})
	g.sell(lastDay.From.Add(-time.Second), "before")
	g.sell(lastDay.From, "first")
	g.sell(lastDay.To.Add(-time.Second), "last")
	g.sell(lastDay.To, "after")
	checkPayments(t, must(g.list()).Payments, "first succeeded 100.00 100.00", "last succeeded 100.00 100.00")
}

func TestACappedSearchIsHalvedUntilItFits(t *testing.T) {
	g := newGateway(t, fake.Options{ResultCap: 120})
	g.provider.resultCap = 120
	var want []string
	for i := range 300 {
		g.sell(today.Add(time.Duration(i)*2*time.Second), fmt.Sprint(i))
		want = append(want, fmt.Sprint(i, " succeeded 100.00 100.00"))
	}
	checkPayments(t, must(g.list()).Payments, want...)

	for range 120 {
		g.sell(today, "burst")
	}
	if _, err := g.list(); !errors.Is(err, errCapped) {
		t.Errorf("a minute that does not fit gave %v", err)
	}
}

// A settlement batch gives all its payments one time, so only their creation can part them.
func TestASettlementBatchAboveTheCapIsReadWhole(t *testing.T) {
	g := newGateway(t, fake.Options{ResultCap: 60})
	g.provider.resultCap = 60
	for i := range 150 {
		g.sell(lastWeek.Add(time.Duration(i)*time.Minute), fmt.Sprint(i)).Become(today, "SETTLED")
	}
	if got := must(g.list()).Payments[0].Len(); got != 150 {
		t.Errorf("read %d of 150 payments", got)
	}
}

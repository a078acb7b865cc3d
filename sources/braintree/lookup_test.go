package braintree

import (
	"fmt"
	"strings"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakebraintree"
	"payrecon/reconcile"
)

func byID(ids ...string) []reconcile.Query {
	return []reconcile.Query{{Keys: reconcile.Keys{PaymentIDs: ids}}}
}

func byOrder(refs ...string) []reconcile.Query {
	return []reconcile.Query{{Keys: reconcile.Keys{OrderRefs: refs}}}
}

func (g *gateway) lookup(queries []reconcile.Query) []*reconcile.Payments {
	return must(g.provider.Lookup(g.t.Context(), queries)).Payments
}

func TestLookupsAreBatched(t *testing.T) {
	g := newGateway(t, fake.Options{})
	var refs, ids, globalIDs, want []string
	for i := range 100 {
		sale := g.sell(lastWeek, fmt.Sprintf(`"} #%d`, i))
		refs, ids, globalIDs = append(refs, sale.OrderID), append(ids, sale.ID), append(globalIDs, sale.GlobalID)
		want = append(want, sale.OrderID+" succeeded 100.00 100.00")
	}
	g.sell(lastWeek, "other")
	for requests, queries := range map[int][]reconcile.Query{10: byOrder(refs...), 4: byID(ids...), 2: byID(globalIDs...)} {
		before := g.Requests()
		checkPayments(t, g.lookup(queries), want...)
		if got := g.Requests() - before; got != requests {
			t.Errorf("%d requests, want %d", got, requests)
		}
	}
}

func TestAnOrderWithManyAttemptsIsReadWhole(t *testing.T) {
	g := newGateway(t, fake.Options{})
	for range 120 {
		g.sell(lastWeek, "1", "PROCESSOR_DECLINED")
	}
	if got := g.lookup(byOrder("none", "1"))[0].Len(); got != 120 {
		t.Errorf("read %d of 120 attempts", got)
	}
}

func TestKeysThatCannotBeBraintreesAreNotSent(t *testing.T) {
	g := newGateway(t, fake.Options{})
	g.sell(lastWeek, "1")
	checkPayments(t, g.lookup(append(byID("pi_123", ""), byOrder("", strings.Repeat("x", 256))...)))
	if g.Requests() != 1 {
		t.Errorf("%d requests, want only the one for the merchant accounts", g.Requests())
	}
}

func TestAListingSparesOnlyTheOrdersItCovered(t *testing.T) {
	g := newGateway(t, fake.Options{})
	g.sell(lastDay.From.Add(-time.Second), "charged-first")
	g.sell(today, "listed")
	queries := append(byOrder("charged-first"), byOrder("listed")...)
	queries[0].Listed, queries[0].Created = true, lastDay.From
	queries[1].Listed, queries[1].Created = true, today
	checkPayments(t, must(must(g.list()).Lookup(t.Context(), queries)).Payments, "charged-first succeeded 100.00 100.00")
}

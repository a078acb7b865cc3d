package braintree

import (
	"fmt"
	"strings"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakebraintree"
	"payrecon/reconcile"
)

func (g *gateway) payouts(w reconcile.Window, ids ...string) (reconcile.PayoutListing, error) {
	g.provider.settings.GrossPayouts = true
	return g.provider.Payouts(g.t.Context(), reconcile.PayoutRequest{ListRequest: reconcile.ListRequest{Window: w}, IDs: ids})
}

func summed(listing reconcile.PayoutListing) (all []string) {
	for _, p := range listing.Payouts {
		all = append(all, fmt.Sprintf("%s %s of %d", p.ID, p.Amount.Format(2), len(p.Items)))
	}
	return all
}

func TestDisbursementsAreSummedByDayAccountAndCurrency(t *testing.T) {
	g := newGateway(t, fake.Options{ResultCap: 60})
	g.provider.resultCap, g.provider.settings.MerchantAccounts = 60, []string{"eu", "us"}
	sell := func(at time.Time, account string, d fake.Disbursement) *fake.Transaction {
		return g.Charge(at, fake.Sale{Amount: "10.00", Currency: "EUR", MerchantAccount: account}, "SETTLED").Disburse(d)
	}
	euros := func(date, amount string) fake.Disbursement {
		return fake.Disbursement{Date: date, Amount: amount, Currency: "EUR"}
	}
	for i := range 100 {
		sell(lastWeek.Add(time.Duration(i)*time.Minute), "eu", euros("2026-12-10", "10.00"))
	}
	sell(on(3, 1), "eu", euros("2026-03-03", "10.00")).Refund(lastWeek, "4.00").Disburse(euros("2026-12-10", "-4.00"))
	sell(lastWeek, "us", fake.Disbursement{Date: "2026-12-10", Amount: "11.50", Currency: "USD"})
	sell(lastWeek, "eu", fake.Disbursement{Date: "2026-12-10", Amount: "10.00", Currency: "EUR", Held: true})
	sell(lastWeek, "eu", euros("2026-12-11", "6.00")).CapturePart(lastWeek, "6.00").Disburse(euros("2026-12-11", "6.00"))
	sell(lastWeek, "theirs", euros("2026-12-10", "10.00"))
	sell(lastWeek, "eu", euros("2026-12-12", "10.00"))

	listing := must(g.payouts(reconcile.Window{From: lastWeek, To: now}))
	reads(t, summed(listing), "2026-12-10_eu_EUR 996.00 of 101; 2026-12-10_us_USD 11.50 of 1; 2026-12-11_eu_EUR 6.00 of 1")
	if want := on(12, 12).Truncate(day); !listing.Covered.To.Equal(want) {
		t.Errorf("the listing reaches %v, though the days from %v can still grow", listing.Covered.To, want)
	}
	old := must(g.payouts(reconcile.Window{}, "2026-03-03_eu_EUR", "po_1"))
	reads(t, summed(old), "2026-03-03_eu_EUR 10.00 of 1")
	if recent := must(g.payouts(reconcile.Window{}, "2026-12-12_eu_EUR")); !old.LookedUp || recent.LookedUp || len(recent.Payouts) > 0 {
		t.Errorf("only a complete day is conclusive, yet got %+v and %+v", old, recent)
	}
}

func TestAnUnreadableDisbursementFailsTheListing(t *testing.T) {
	g := newGateway(t, fake.Options{})
	g.sell(lastWeek, "1").Disburse(fake.Disbursement{Date: "2026-12-11", Amount: "ten", Currency: "EUR"})
	if _, err := g.payouts(lastDay); err == nil || !strings.Contains(err.Error(), `"ten"`) {
		t.Errorf("got %v", err)
	}
}

func TestSampleDisbursements(t *testing.T) {
	sums := disbursements{Provider: &Provider{env: env}, seen: map[string]bool{}, byID: map[string]*reconcile.Payout{}}
	for _, name := range []string{"raw_settlement_batch_report.json", "raw_batch_report_refund.json"} {
		for i, n := range sample[node](t, name) {
			n.ID, n.MerchantAccount = fmt.Sprint(name, i), name // the samples' ids are cut short
			sums.add(&n)
		}
	}
	reads(t, summed(reconcile.PayoutListing{Payouts: sums.payouts()}),
		"2025-12-22_raw_batch_report_refund.json_USD -62.40 of 2; 2025-12-22_raw_settlement_batch_report.json_USD 9.20 of 3")
}

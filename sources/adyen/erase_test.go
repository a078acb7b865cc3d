package adyen

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"payrecon/reconcile"
)

func (a *account) payAs(shopper string, at time.Time) (id string) {
	payment := a.Receive("1", at, "10.00", "EUR")
	payment.Shopper = shopper
	return payment.Authorise(at).Capture(at).ID
}

// storedRows is all that the store holds of a day's report.
func (a *account) storedRows(at time.Time) (rows []byte) {
	p := a.open()
	err := p.archive.scan(a.Context(), dayOf(at, p.zone).report(), anyKey, func(_ []byte, e entry) { rows = append(rows, e.rows...) })
	if err != nil {
		a.Fatal(err)
	}
	return rows
}

func (a *account) shopperAndMoney(id string, at time.Time) string {
	answer := must(a.open().Lookup(a.Context(), []reconcile.Query{{Keys: reconcile.Keys{PaymentIDs: []string{id}}, Created: at}}))
	for _, batch := range answer.Payments {
		for p := range batch.All {
			return fmt.Sprintf("%q %s", p.CustomerID, p.Net())
		}
	}
	return "no payment"
}

func TestShopperReferencesAreErasedWhenTheirReportIsOld(t *testing.T) {
	a := newAccount(t)
	at := a.ago(2)
	id := a.payAs("shopper-77", at)
	must(a.list())
	same(t, []string{a.shopperAndMoney(id, at)}, `"shopper-77" 10`)

	// The first release noted no progress.
	if err := a.memory.Remember(t.Context(), []reconcile.Fact{{Key: a.MerchantAccount + "/shoppers-erased"}}); err != nil {
		t.Fatal(err)
	}
	a.now = a.now.AddDate(0, 0, shopperDays)
	a.cursor = nil
	must(a.list())
	same(t, []string{a.shopperAndMoney(id, at)}, `"" 10`)
	if rows := a.storedRows(at); bytes.Contains(rows, []byte("shopper")) {
		t.Errorf("the store still holds %s", rows)
	}
}

func TestAnOldReportIsStoredWithoutShopperReferences(t *testing.T) {
	a := newAccount(t)
	at := a.ago(shopperDays + 1)
	a.payAs("shopper-77", at)
	must(a.open().List(t.Context(), reconcile.ListRequest{Window: reconcile.Window{From: at, To: at.Add(time.Hour)}}))
	if rows := a.storedRows(at); len(rows) == 0 || bytes.Contains(rows, []byte("shopper")) {
		t.Errorf("the store holds %q", rows)
	}
}

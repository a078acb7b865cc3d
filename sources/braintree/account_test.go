package braintree

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	fake "payrecon/internal/sandbox/fakebraintree"
)

func TestEveryPageOfMerchantAccountsIsSearched(t *testing.T) {
	g := newGateway(t, fake.Options{})
	for i := range 45 {
		g.Charge(lastWeek, fake.Sale{OrderID: "old", Amount: "1.00", Currency: "EUR", MerchantAccount: fmt.Sprint("shop", i)}, fake.Paid...)
	}
	g.AddMerchantAccount("unused", "USD")
	access := must(g.provider.checkAccounts(t.Context(), nil))
	if want := []merchantAccount{{"unused", "active", "USD"}}; !slices.Equal(access.empty, want) {
		t.Errorf("the empty accounts are %v, want %v", access.empty, want)
	}
}

func TestAKeyThatMayNotListMerchantAccountsStillWorks(t *testing.T) {
	g := newGateway(t, fake.Options{})
	g.Charge(lastWeek, fake.Sale{OrderID: "1", Amount: "1.00", Currency: "EUR", MerchantAccount: "shop"}, fake.Paid...)
	for _, c := range []struct{ named, notes []string }{{nil, []string{cannotListAccounts}}, {[]string{"shop"}, nil}} {
		g.provider.settings.MerchantAccounts = c.named
		g.Fail(fake.Fault{Status: http.StatusForbidden})
		if got := must(g.provider.checkAccounts(t.Context(), nil)).notes(); !slices.Equal(got, c.notes) {
			t.Errorf("with %q the notes are %q", c.named, got)
		}
	}
}

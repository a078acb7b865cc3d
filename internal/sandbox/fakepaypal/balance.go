package fakepaypal

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/shopspring/decimal"
)

// Charge has PayPal keep a fee of the capture.
func (c *Capture) Charge(fee string) *Capture {
	defer c.account.lock()()
	c.row.fee = "-" + fee
	return c
}

// balances counts a withdrawal that is still pending, as the money has left.
func (a *Account) balances(r *http.Request) reply {
	asOf := moment(r.URL.Query(), "as_of_time")
	sums := map[string]decimal.Decimal{}
	for _, x := range a.rows {
		amount, unreadable := decimal.NewFromString(x.amount)
		if unreadable == nil && !x.created.After(asOf) && (x.movesMoney() || x.status == "P" && amount.IsNegative()) {
			sums[x.currency] = sums[x.currency].Add(amount).Add(decimal.RequireFromString(cmp.Or(x.fee, "0")))
		}
	}
	balances := []object{}
	for _, currency := range slices.Sorted(maps.Keys(sums)) {
		balances = append(balances, object{"currency": currency, "total_balance": money(sums[currency].String(), currency)})
	}
	return ok(object{"balances": balances, "as_of_time": stamp(asOf), "last_refresh_time": stamp(a.options.Now().Add(-a.lag))})
}

package sourcetest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"payrecon/reconcile"
)

// Terms sums up a listing's lines, with a line for each currency.
func Terms(listing reconcile.BalanceListing) string {
	sums := map[reconcile.Currency]reconcile.Balance{}
	for _, l := range listing.Lines {
		b := sums[l.Currency]
		b.Add(&l)
		sums[l.Currency] = b
	}
	var lines []string
	for _, currency := range slices.Sorted(maps.Keys(sums)) {
		b := sums[currency]
		b.Opening = listing.Openings[currency].Amount
		line := fmt.Sprintf("%s captured %s, refunds %s, disputes %s, fees %s, payouts %s", currency, b.Captured, b.Refunds, b.Disputes, b.Fees, b.Payouts)
		if stated, ok := listing.Closings[currency]; ok {
			line += ", off by " + stated.Sub(b.Closing()).String()
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

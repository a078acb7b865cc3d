package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
)

// AgeRange holds the cases of up to so many days. Filter is as `cases list --age` takes it.
type AgeRange struct {
	UpTo          int
	Label, Filter string
}

var AgeRanges = []AgeRange{
	{2, "Up to 2 days", "0-2"}, {7, "3 to 7 days", "3-7"}, {14, "8 to 14 days", "8-14"}, {30, "15 to 30 days", "15-30"}, {1 << 30, "Over 30 days", "31-"},
}

// age counts the midnights in UTC since the case opened, as `cases list` does.
func age(opened, now time.Time) int {
	const day = 24 * 60 * 60
	return int(max(now.Unix()/day-opened.Unix()/day, 0))
}

// caseTotals sums up a document's cases one at a time, so that they need not all be in memory.
type caseTotals struct {
	asOf    time.Time
	changes reconcile.Changes
	// critical counts open cases.
	critical  int
	subtotals map[subtotalKey]subtotal
	// balanceDiffers is set for a close, even if the case is accepted or the difference came after it was frozen.
	balanceDiffers bool
}

// subtotalKey is what some open cases have in common.
type subtotalKey struct {
	currency reconcile.Currency
	kind     reconcile.Kind
	ageRange int
}

type subtotal struct {
	cases  int
	atRisk reconcile.Amount
}

func (s subtotal) plus(other subtotal) subtotal {
	return subtotal{s.cases + other.cases, s.atRisk.Add(other.atRisk)}
}

func (d *Document) newCaseTotals() *caseTotals {
	differs := func(b reconcile.Balance) bool { return b.Proof() == reconcile.Differs }
	return &caseTotals{
		asOf: d.AsOf, subtotals: map[subtotalKey]subtotal{},
		balanceDiffers: d.Close != nil && slices.ContainsFunc(slices.Concat(d.Close.Balances, d.Close.Latest), differs),
	}
}

// totalCases reads all the cases. A format that lists the cases first can instead add each one as it goes.
func (d *Document) totalCases() (*caseTotals, error) {
	totals := d.newCaseTotals()
	return totals, d.each(func(r Row) error { totals.add(r); return nil }, "", reconcile.EventFixed, reconcile.EventCleared)
}

func caseTotalsOf(r *reconcile.Report) *caseTotals {
	totals, _ := Of(r, time.UTC).totalCases() // cases in memory cannot fail
	return totals
}

func (totals *caseTotals) add(r Row) {
	switch r.Ending {
	case reconcile.EventFixed:
		totals.changes.Fixed++
	case reconcile.EventCleared:
		totals.changes.Cleared++
	case reconcile.EventAccepted:
	default:
		if r.New {
			totals.changes.New++
		} else {
			totals.changes.StillOpen++
		}
		if r.Severity == reconcile.Critical {
			totals.critical++
		}
		days := age(r.OpenedAt, totals.asOf)
		key := subtotalKey{r.Currency, r.Kind, slices.IndexFunc(AgeRanges, func(a AgeRange) bool { return days <= a.UpTo })}
		totals.subtotals[key] = totals.subtotals[key].plus(subtotal{1, r.AtRisk})
	}
}

func (totals *caseTotals) open() int { return totals.changes.New + totals.changes.StillOpen }

func (totals *caseTotals) sum(wanted func(subtotalKey) bool) (sum subtotal) {
	for key, s := range totals.subtotals {
		if wanted(key) {
			sum = sum.plus(s)
		}
	}
	return sum
}

func (totals *caseTotals) inCurrency(c reconcile.Currency) subtotal {
	return totals.sum(func(k subtotalKey) bool { return k.currency == c })
}

// groups returns each currency and kind that has open cases, sorted by currency and then by the most at risk.
func (totals *caseTotals) groups() []subtotalKey {
	sums := map[subtotalKey]subtotal{}
	for key, s := range totals.subtotals {
		key.ageRange = 0
		sums[key] = sums[key].plus(s)
	}
	return slices.SortedFunc(maps.Keys(sums), func(a, b subtotalKey) int {
		return cmp.Or(cmp.Compare(a.currency, b.currency), sums[b].atRisk.Cmp(sums[a].atRisk), cmp.Compare(a.kind, b.kind))
	})
}

func (totals *caseTotals) currencies() []reconcile.Currency {
	return slices.Compact(each(totals.groups(), func(k subtotalKey) reconcile.Currency { return k.currency }))
}

func (totals *caseTotals) atRisk() (sums reconcile.Sums) {
	for _, c := range totals.currencies() {
		if amount := totals.inCurrency(c).atRisk; amount.Positive() {
			sums.Add(c, amount)
		}
	}
	return sums
}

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
	g := d.newCaseTotals()
	return g, d.each(func(r Row) error { g.add(r); return nil }, "", reconcile.EventFixed, reconcile.EventCleared)
}

func caseTotalsOf(r *reconcile.Report) *caseTotals {
	g, _ := Of(r, time.UTC).totalCases() // cases in memory cannot fail
	return g
}

func (g *caseTotals) add(r Row) {
	switch r.Ending {
	case reconcile.EventFixed:
		g.changes.Fixed++
	case reconcile.EventCleared:
		g.changes.Cleared++
	case reconcile.EventAccepted:
	default:
		if r.New {
			g.changes.New++
		} else {
			g.changes.StillOpen++
		}
		if r.Severity == reconcile.Critical {
			g.critical++
		}
		days := age(r.OpenedAt, g.asOf)
		key := subtotalKey{r.Currency, r.Kind, slices.IndexFunc(AgeRanges, func(a AgeRange) bool { return days <= a.UpTo })}
		g.subtotals[key] = g.subtotals[key].plus(subtotal{1, r.AtRisk})
	}
}

func (g *caseTotals) open() int { return g.changes.New + g.changes.StillOpen }

func (g *caseTotals) sum(wanted func(subtotalKey) bool) (sum subtotal) {
	for key, s := range g.subtotals {
		if wanted(key) {
			sum = sum.plus(s)
		}
	}
	return sum
}

func (g *caseTotals) inCurrency(c reconcile.Currency) subtotal {
	return g.sum(func(k subtotalKey) bool { return k.currency == c })
}

// groups returns each currency and kind that has open cases, sorted by currency and then by the most at risk.
func (g *caseTotals) groups() []subtotalKey {
	sums := map[subtotalKey]subtotal{}
	for key, s := range g.subtotals {
		key.ageRange = 0
		sums[key] = sums[key].plus(s)
	}
	return slices.SortedFunc(maps.Keys(sums), func(a, b subtotalKey) int {
		return cmp.Or(cmp.Compare(a.currency, b.currency), sums[b].atRisk.Cmp(sums[a].atRisk), cmp.Compare(a.kind, b.kind))
	})
}

func (g *caseTotals) currencies() []reconcile.Currency {
	return slices.Compact(each(g.groups(), func(k subtotalKey) reconcile.Currency { return k.currency }))
}

func (g *caseTotals) atRisk() (sums reconcile.Sums) {
	for _, c := range g.currencies() {
		if amount := g.inCurrency(c).atRisk; amount.Positive() {
			sums.Add(c, amount)
		}
	}
	return sums
}

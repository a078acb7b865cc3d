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

// age counts the midnights in UTC, as the queue does.
func age(opened, now time.Time) int {
	const day = 24 * 60 * 60
	return int(max(now.Unix()/day-opened.Unix()/day, 0))
}

// digest sums up a document's cases as they stream by.
type digest struct {
	asOf    time.Time
	changes reconcile.Changes
	// critical counts open cases.
	critical int
	shares   map[shareKey]share
	// balanceDiffers is set for a close, even if the case is accepted or the difference came after it was frozen.
	balanceDiffers bool
}

// shareKey is what some open cases have in common.
type shareKey struct {
	currency reconcile.Currency
	kind     reconcile.Kind
	ageRange int
}

type share struct {
	cases  int
	atRisk reconcile.Amount
}

func (s share) plus(other share) share {
	return share{s.cases + other.cases, s.atRisk.Add(other.atRisk)}
}

func (d *Document) newDigest() *digest {
	differs := func(b reconcile.Balance) bool { return b.Proof() == reconcile.Differs }
	return &digest{
		asOf: d.AsOf, shares: map[shareKey]share{},
		balanceDiffers: d.Close != nil && slices.ContainsFunc(slices.Concat(d.Close.Balances, d.Close.Latest), differs),
	}
}

// digest reads all cases. A format that lists them first can add them on the way instead.
func (d *Document) digest() (*digest, error) {
	g := d.newDigest()
	return g, d.each(func(r Row) error { g.add(r); return nil }, "", reconcile.EventFixed, reconcile.EventCleared)
}

func digestOf(r *reconcile.Report) *digest {
	g, _ := Of(r, time.UTC).digest() // cases in memory cannot fail
	return g
}

func (g *digest) add(r Row) {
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
		key := shareKey{r.Currency, r.Kind, slices.IndexFunc(AgeRanges, func(a AgeRange) bool { return days <= a.UpTo })}
		g.shares[key] = g.shares[key].plus(share{1, r.AtRisk})
	}
}

func (g *digest) open() int { return g.changes.New + g.changes.StillOpen }

func (g *digest) sum(wanted func(shareKey) bool) (sum share) {
	for key, s := range g.shares {
		if wanted(key) {
			sum = sum.plus(s)
		}
	}
	return sum
}

func (g *digest) inCurrency(c reconcile.Currency) share {
	return g.sum(func(k shareKey) bool { return k.currency == c })
}

// groups returns each currency and kind that has open cases, sorted by currency and then by the most at risk.
func (g *digest) groups() []shareKey {
	sums := map[shareKey]share{}
	for key, s := range g.shares {
		key.ageRange = 0
		sums[key] = sums[key].plus(s)
	}
	return slices.SortedFunc(maps.Keys(sums), func(a, b shareKey) int {
		return cmp.Or(cmp.Compare(a.currency, b.currency), sums[b].atRisk.Cmp(sums[a].atRisk), cmp.Compare(a.kind, b.kind))
	})
}

func (g *digest) currencies() []reconcile.Currency {
	return slices.Compact(each(g.groups(), func(k shareKey) reconcile.Currency { return k.currency }))
}

func (g *digest) atRisk() (sums reconcile.Sums) {
	for _, c := range g.currencies() {
		if amount := g.inCurrency(c).atRisk; amount.Positive() {
			sums.Add(c, amount)
		}
	}
	return sums
}

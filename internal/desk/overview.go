package desk

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

// Share is a group of open cases, with their count and money at risk.
type Share struct {
	// Label is for people, and Value selects the same cases in a Filter.
	Label, Value string
	Cases        int
	AtRisk       reconcile.Sums // sorted by currency
}

// Overview sums up the open cases, snoozed ones included.
type Overview struct {
	Share
	Critical, Proposed int
	// ByAge has every range, the youngest first. The others have the most cases first.
	ByAge, ByKind, ByCurrency []*Share
}

func (d *Desk) Overview(ctx context.Context) (o Overview, err error) {
	tallies, err := d.Store.Tallies(ctx)
	if err != nil {
		return o, err
	}
	if o.Proposed, err = d.Store.CountCases(ctx, store.CaseFilter{State: reconcile.CaseOpen, Proposed: true}); err != nil {
		return o, err
	}
	for _, r := range report.AgeRanges {
		o.ByAge = append(o.ByAge, &Share{Label: r.Label, Value: r.Filter})
	}
	kinds, currencies := shares{}, shares{}
	slices.SortFunc(tallies, func(a, b store.Tally) int { return cmp.Compare(a.Currency, b.Currency) })
	for _, t := range tallies {
		age := 0
		for d.age(t.Day) > report.AgeRanges[age].UpTo {
			age++
		}
		for _, share := range []*Share{&o.Share, o.ByAge[age], kinds.of(string(t.Kind)), currencies.of(string(t.Currency))} {
			share.Cases += t.Cases
			if t.AtRisk.Positive() {
				share.AtRisk.Add(t.Currency, t.AtRisk)
			}
		}
		if t.Severity == reconcile.Critical {
			o.Critical += t.Cases
		}
	}
	delete(currencies, "") // it was unreadable
	o.ByKind = kinds.mostFirst()
	o.ByCurrency = currencies.mostFirst()
	return o, nil
}

type shares map[string]*Share

func (s shares) of(value string) *Share {
	if s[value] == nil {
		s[value] = &Share{Label: report.Label(value), Value: value}
	}
	return s[value]
}

func (s shares) mostFirst() []*Share {
	return slices.SortedFunc(maps.Values(s), func(a, b *Share) int { return cmp.Or(b.Cases-a.Cases, cmp.Compare(a.Value, b.Value)) })
}

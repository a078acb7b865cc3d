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

// Share is some of the open cases.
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

var ageRanges = []struct {
	upTo         int
	label, value string
}{{2, "Up to 2 days", "0-2"}, {7, "3 to 7 days", "3-7"}, {14, "8 to 14 days", "8-14"}, {30, "15 to 30 days", "15-30"}, {1 << 30, "Over 30 days", "31-"}}

func (d *Desk) Overview(ctx context.Context) (o Overview, err error) {
	tallies, err := d.Store.Tallies(ctx)
	if err != nil {
		return o, err
	}
	if o.Proposed, err = d.Store.CountCases(ctx, store.CaseFilter{State: reconcile.CaseOpen, Proposed: true}); err != nil {
		return o, err
	}
	for _, r := range ageRanges {
		o.ByAge = append(o.ByAge, &Share{Label: r.label, Value: r.value})
	}
	kinds, currencies := shares{}, shares{}
	slices.SortFunc(tallies, func(a, b store.Tally) int { return cmp.Compare(a.Currency, b.Currency) })
	for _, t := range tallies {
		age := 0
		for d.age(t.Day) > ageRanges[age].upTo {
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
	o.ByKind, o.ByCurrency = kinds.mostFirst(), currencies.mostFirst()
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

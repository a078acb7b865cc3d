package bank

import (
	"context"
	"fmt"
	"slices"

	"payrecon/reconcile"
)

// A table that names no account may be a download of one whose statements lie beside it. It may date a line differently, or list
// the parts of a batch singly, and those lines would count twice. Or it may be of another account, whose lines must all count.

// provesDays reports whether no line of the statement's account and days can be missing from it.
func (s *summary) provesDays() bool { return s.Format <= mt940 && s.Proved && s.Account != "" }

// overlap is how a table compares with the proved statements of one account, on the days that both have.
type overlap struct {
	account     account
	days        map[day]bool
	equalDays   int
	ours, their reconcile.Amount
	// sameOpening is set if both begin the table's first day with one balance.
	sameOpening bool
}

func (o overlap) isSameAccount() bool {
	// Where prices are few, two accounts may have equal sums for a day or two.
	const fewestDays = 3
	sameSums := 2*o.equalDays > len(o.days) || o.ours == o.their && !o.ours.IsZero()
	return o.sameOpening || sameSums && len(o.days) >= fewestDays
}

func overlapsOf(table *summary, chains [][]*summary) (found []overlap) {
	if table.Account != "" || table.Format <= mt940 {
		return nil
	}
	for _, chain := range chains {
		o := overlap{account: chain[0].Account, days: map[day]bool{}}
		nets := map[day]reconcile.Amount{}
		for _, s := range chain {
			if !s.provesDays() || s.Last < table.First || s.First > table.Last || !slices.Contains(table.Currencies, s.Balances.Currency) {
				continue
			}
			for d := max(s.First, table.First); d <= min(s.Last, table.Last); d++ {
				nets[d] = s.balanceBefore(d + 1).Sub(s.balanceBefore(d))
			}
			if opening := s.balanceBefore(table.First); s.First <= table.First && table.Balances != nil && !opening.IsZero() {
				o.sameOpening = o.sameOpening || opening == table.Balances.Opening
			}
		}
		for _, net := range nets {
			o.their = o.their.Add(net)
		}
		for _, total := range table.Days {
			if net, covered := nets[total.Day]; covered {
				o.days[total.Day] = true
				o.ours = o.ours.Add(total.Net)
				if net == total.Net {
					o.equalDays++
				}
			}
		}
		if len(o.days) > 0 {
			found = append(found, o)
		}
	}
	return found
}

// identifyTables gives each statement the account that it names, or else the one whose sums it has.
func (a *archive) identifyTables() {
	chains := byAccount(a.statements)
	for _, s := range a.statements {
		s.likelyAccount = s.Account
		for _, o := range overlapsOf(s, chains) {
			if o.isSameAccount() {
				s.likelyAccount = o.account
			}
		}
	}
}

// unidentifiedTables names those that have lines of their own on days which another account's statements cover,
// and no balances to show that they are of a further account.
func (a *archive) unidentifiedTables(ctx context.Context, matters func(first, last day) bool) (faults []string, err error) {
	chains := byAccount(a.statements)
	for _, s := range a.statements {
		if s.likelyAccount != "" || s.Balances != nil || s.Partial || !matters(s.First, s.Last) {
			continue
		}
		for _, o := range overlapsOf(s, chains) {
			alone, err := a.lines(ctx, o.days, func(l *line) bool { return l.best().in.summary == s && !l.best().pending })
			if err != nil {
				return nil, err
			}
			if len(alone) > 0 {
				faults = append(faults, fmt.Sprintf("%s names no account, and has a line on %s that the statements of that day lack, so it may count twice; "+
					"remove the file or, if it is of another account, give it a provider of its own", s.Place, alone[0].best().day))
				break
			}
		}
	}
	return faults, nil
}

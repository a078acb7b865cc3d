package bank

import (
	"fmt"
	"slices"

	"payrecon/reconcile"
)

// doubtSilences looks at the days between two statements of an account whose balances join. Those had no lines, or else a
// statement is missing whose lines add up to zero. The bank's numbers tell which. Without them, the account's habits must.
func doubtSilences(links []link, all []*summary) []link {
	numbered, needsEveryDay := countsUp(links), slices.ContainsFunc(links, func(l link) bool { return l.statement.isEmptyDay() })
	for i := range links {
		l := &links[i]
		if l.previous == nil || l.broken {
			continue
		}
		if from, to := l.between(); from >= to || slices.ContainsFunc(all, l.isBridgedBy) {
			continue
		}
		step := l.step()
		switch {
		case numbered && step > 1:
			l.skipped = true
		case step != 1:
			l.unproved = needsEveryDay || l.previous.isSwept() && l.statement.isSwept()
		}
	}
	return links
}

// step is how much higher the statement's number is than that of the one before. It is zero if they cannot be compared.
func (l link) step() int {
	if l.previous == nil || l.previous.Number == 0 || l.statement.Number == 0 || l.previous.Format != l.statement.Format {
		return 0
	}
	return l.statement.Number - l.previous.Number
}

// countsUp reports whether the numbers mostly rise by one. A bank may also count across its accounts.
func countsUp(links []link) bool {
	steps, jumps := 0, 0
	for _, l := range links {
		if l.step() == 1 {
			steps++
		} else if l.step() > 1 {
			jumps++
		}
	}
	return steps >= jumps
}

// isEmptyDay shows that the bank sends a statement even for a day without lines.
func (s *summary) isEmptyDay() bool { return len(s.Days) == 0 && s.First == s.Last }

// isSwept is true if its lines add up to zero, as on an account that is emptied every night.
func (s *summary) isSwept() bool { return len(s.Days) > 0 && s.Balances.Opening == s.Balances.Closing }

// isBridgedBy reports whether another file has some of the days between the two statements.
func (l link) isBridgedBy(other *summary) bool {
	from, to := l.between()
	inOtherCurrency := other.Balances != nil && other.Balances.Currency != l.statement.Balances.Currency
	return !other.Partial && other.First < to && other.Last >= from && !inOtherCurrency && other.Account.mayBe(l.statement.Account)
}

// stoppedAccounts names those whose statements have stopped, while another account's go on. The newest file of all would hide that.
// An account is late once it has been silent twice as long as ever before.
func (p *Provider) stoppedAccounts(a *archive, matters reconcile.Window) (faults []string) {
	const fewestStatements, shortestSilence = 8, 5
	var newest day
	for _, s := range a.statements {
		newest = max(newest, s.Last)
	}
	for _, chain := range byAccount(a.statements) {
		last, longest := chain[0], day(0)
		for _, s := range chain {
			if s.Last > last.Last {
				longest = max(longest, s.Last-last.Last)
				last = s
			}
		}
		goesOn := slices.ContainsFunc(a.statements, func(s *summary) bool {
			inOtherCurrency := s.Balances != nil && s.Balances.Currency != last.Balances.Currency
			return s.Last > last.Last && s.Account.mayBe(last.Account) && !inOtherCurrency
		})
		next := p.window(last.Last+1, last.Last+2).From
		isLate := len(chain) >= fewestStatements && newest-last.Last > max(2*longest, shortestSilence)
		if isLate && !goesOn && matters.Contains(next) && !p.arrivals.IsQuietDate(next) {
			faults = append(faults, fmt.Sprintf("the statements of one account end on %s, with %s, while those of another go on; "+
				"add them or, if the account is closed, put %s in quiet_days", last.Last, last.Place, last.Last+1))
		}
	}
	return faults
}

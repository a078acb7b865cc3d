package bank

import (
	"cmp"
	"fmt"
	"slices"

	"payrecon/reconcile"
)

// An OFX statement has one balance, so only the statement before it can show that it lacks a line.
// Banks differ in what they put there. So a balance proves nothing, and counts against the lines only if no usual reading of it fits.

// ledgerStep is two statements of an account that have a ledger balance, with no such statement between them.
type ledgerStep struct{ previous, statement *summary }

// netOf is the sum of the booked entries from one day to another, both included.
func (s *summary) netOf(first, last day) (net reconcile.Amount) {
	for _, total := range s.Days {
		if total.Day >= first && total.Day <= last {
			net = net.Add(total.Net)
		}
	}
	return net
}

// expected is the balance that the lines lead to. On days that both statements have, it believes the later one.
func (l ledgerStep) expected() reconcile.Amount {
	shared := max(l.previous.First, l.statement.First)
	return l.previous.Ledger.Amount.Sub(l.previous.netOf(shared, l.previous.Last)).Add(l.statement.netOf(shared, l.statement.Last))
}

func (l ledgerStep) surplus() reconcile.Amount { return l.statement.Ledger.Amount.Sub(l.expected()) }

func (l ledgerStep) fits() bool {
	previous, s := l.previous, l.statement
	before := previous.Ledger.Amount
	return slices.Contains([]reconcile.Amount{
		l.expected(),
		before.Add(s.netOf(previous.Last+1, s.Last)),          // The earlier statement has more of the days that they share.
		before.Add(s.netOf(s.First, s.Last)),                  // Each download has only what is new since the last.
		before.Add(previous.netOf(previous.First, s.First-1)), // The bank gives the opening balance.
		before, // The bank gives a fixed number, or the balance of the one day on which both were downloaded.
	}, s.Ledger.Amount)
}

// doubted returns the first and last day on which lines may be missing.
func (l ledgerStep) doubted() (first, last day) {
	return min(l.previous.Last+1, l.statement.Last), l.statement.Last
}

func (l ledgerStep) complaint() string {
	s := l.statement
	first, _ := l.doubted()
	return fmt.Sprintf("lines are missing: the balance of %s is %s its lines and the balance of %s add up to; "+
		"download %s to %s again or, if the bank's balance is wrong, put %s in quiet_days",
		s.Place, difference(s.Ledger.Currency, s.Ledger.Amount, l.expected()), l.previous.Place, l.previous.Last, s.Last, first)
}

// isShownBy reports whether a statement without a ledger balance has some of the doubted days, and so may have the missing lines.
func (l ledgerStep) isShownBy(other *summary) bool {
	first, last := l.doubted()
	return other.Ledger == nil && !other.Partial && other.First <= last && other.Last >= first && other.Account.mayBe(l.statement.Account)
}

// ledgerBreaks are the steps in which lines are missing.
func (p *Provider) ledgerBreaks(a *archive) (breaks []ledgerStep) {
	for _, steps := range ledgerSteps(a.statements) {
		breaks = append(breaks, unexplained(steps)...)
	}
	return slices.DeleteFunc(breaks, func(l ledgerStep) bool {
		first, _ := l.doubted()
		return slices.ContainsFunc(a.statements, l.isShownBy) || p.arrivals.IsQuietDate(p.window(first, first+1).From)
	})
}

// ledgerSteps returns those of each account and currency, from the oldest. The statements are in the order of saving.
func ledgerSteps(all []*summary) (chains [][]ledgerStep) {
	dated := slices.DeleteFunc(slices.Clone(all), func(s *summary) bool { return s.Ledger == nil || s.First == 0 })
	slices.SortStableFunc(dated, func(a, b *summary) int { return cmp.Compare(a.Last, b.Last) })
	var latest []*summary
	for _, s := range dated {
		i := slices.IndexFunc(latest, func(other *summary) bool {
			return other.Account == s.Account && other.Ledger.Currency == s.Ledger.Currency
		})
		if i < 0 {
			latest = append(latest, s)
			chains = append(chains, nil)
			continue
		}
		chains[i] = append(chains[i], ledgerStep{latest[i], s})
		latest[i] = s
	}
	return chains
}

// unexplained returns the steps of one account that do not fit, and that no later statement makes up for.
// It returns none if most do not fit, since the bank's balance is then not that of its lines.
func unexplained(steps []ledgerStep) (breaks []ledgerStep) {
	const fewestForAHabit = 3
	for i := 0; i < len(steps); i++ {
		if steps[i].fits() {
			continue
		}
		if count := stepsToMakeUp(steps[i:]); count > 0 {
			i += count - 1
		} else {
			breaks = append(breaks, steps[i])
		}
	}
	if len(breaks) >= fewestForAHabit && 2*len(breaks) > len(steps) {
		return nil
	}
	return breaks
}

// stepsToMakeUp counts the steps until the balance agrees with the lines again, as when it had a line early
// or a file was downloaded anew. It is zero if that never happens.
func stepsToMakeUp(steps []ledgerStep) int {
	var surplus reconcile.Amount
	for i, step := range steps {
		if surplus = surplus.Add(step.surplus()); surplus.IsZero() {
			return i + 1
		}
	}
	return 0
}

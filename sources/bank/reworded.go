package bank

import (
	"slices"

	"payrecon/reconcile"
)

// Some banks add to a line's text, or give it a new id, between two downloads. The balances still show that it is the same money.

// joinByBalance adds the sightings to the lines that leave the same balance, and returns the others.
func joinByBalance(byMoney map[reconcile.Money][]*line, sightings []sighting) []sighting {
	type step struct {
		money   reconcile.Money
		balance reconcile.Amount
	}
	byStep := map[step][]*line{}
	for money, lines := range byMoney {
		for _, l := range lines {
			for _, s := range l.sightings {
				if s.hasBalance() {
					key := step{money, *s.balance}
					byStep[key] = append(byStep[key], l)
				}
			}
		}
	}
	return slices.DeleteFunc(sightings, func(s sighting) bool {
		return s.hasBalance() && joinReworded(byStep[step{s.money(), *s.balance}], s, func(sighting) bool { return true })
	})
}

// hasBalance is false in a table whose balances do not follow from its rows.
func (s sighting) hasBalance() bool { return s.balance != nil && !s.pending && s.in.Fault == "" }

// joinByDaysBalances is for statements that sort a day anew, or give no balance for each line.
func joinByDaysBalances(byMoney map[reconcile.Money][]*line, sightings []sighting) []sighting {
	return slices.DeleteFunc(sightings, func(s sighting) bool {
		return s.in.Proved && joinReworded(byMoney[s.money()], s, s.sharesDayWith)
	})
}

// sharesDayWith reports whether both statements begin the day with one balance, and end it with one.
func (s sighting) sharesDayWith(other sighting) bool {
	a, b := s.in, other.in
	if !a.Proved || !b.Proved || s.pending || other.pending {
		return false
	}
	return a.balanceBefore(s.day) == b.balanceBefore(s.day) && a.balanceBefore(s.day+1) == b.balanceBefore(s.day+1)
}

func joinReworded(lines []*line, s sighting, sameBalances func(sighting) bool) bool {
	for _, l := range lines {
		if !slices.ContainsFunc(l.sightings, s.mayShareBalanceByChance) && slices.ContainsFunc(l.sightings, sameBalances) {
			l.sightings = append(l.sightings, s)
			return true
		}
	}
	return false
}

// mayShareBalanceByChance allows for a balance that comes back within a day, where one file begins with the balance that the other ends with.
func (s sighting) mayShareBalanceByChance(other sighting) bool {
	a, b := s.in.summary, other.in.summary
	if a == b || !a.Account.mayBe(b.Account) {
		return true
	}
	if a.Balances == nil || b.Balances == nil {
		return false
	}
	consecutive := a.Balances.Closing == b.Balances.Opening || b.Balances.Closing == a.Balances.Opening
	otherReference := s.reference != "" && other.reference != "" && s.reference != other.reference
	return consecutive && (otherReference || s.contradicts(other.entry))
}

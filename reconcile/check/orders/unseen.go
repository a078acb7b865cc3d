package orders

import (
	"slices"

	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
)

// checkoutLife is how long after an order's last change its buyer can usually still pay.
const checkoutLife = 3 * times.Day

// unseenPayments says where a buyer who has paid nothing that can be seen may just have paid.
// A run can wait for such a payment to show. Someone with the buyer on the phone must be told.
func (s *snapshot) unseenPayments(c *compare.Comparison) []check.Doubt {
	g, t := &c.Group, &c.Tally
	if !t.HasOrder || t.Captured.Positive() || t.Unmeasured || t.Unverified.Positive() {
		return nil
	}
	doubts, _ := s.doubtsThatMatter(c, t.Kind(), s.notesOf(g).doubts)
	if _, changed := s.life(g); !t.NoMoney() || s.now.Sub(changed) > checkoutLife {
		return doubts
	}
	for _, p := range s.providers {
		doubted := slices.ContainsFunc(doubts, func(d check.Doubt) bool { return d.Provider == p.name() })
		if !doubted && !p.dataEnd.IsZero() && s.concerns(p, g) {
			doubts = append(doubts, check.Doubt{Provider: p.name(), Cause: check.Unseen, Reason: "its data end at " + words.Date(p.dataEnd)})
		}
	}
	return doubts
}

package orders

import (
	"testing"
	"time"

	"payrecon/reconcile"
)

func TestWhichRowsOfMoneyBackAreLost(t *testing.T) {
	t.Parallel()
	row := func(amount int64, after time.Duration) moneyBack {
		return moneyBack{amount: reconcile.MinorUnits(amount, 0), at: time.Date(2026, 3, 1, 10, 0, 17, 0, time.UTC).Add(after)}
	}
	refund := row(5, 0)
	for name, c := range map[string]struct {
		before, now []moneyBack
		lost        bool
	}{
		"the only one":            {[]moneyBack{refund}, nil, true},
		"one of two equal ones":   {[]moneyBack{refund, row(5, 48*time.Hour)}, []moneyBack{refund}, true},
		"a corrected row":         {[]moneyBack{refund}, []moneyBack{row(6, 48*time.Hour)}, false},
		"a copy with a slip":      {[]moneyBack{refund, row(50, 0)}, []moneyBack{refund}, false},
		"a copy in another zone":  {[]moneyBack{refund, row(5, time.Hour)}, []moneyBack{refund}, false},
		"another of the same day": {[]moneyBack{refund, row(7, time.Hour)}, []moneyBack{refund}, true},
	} {
		if lost := firstLost(c.before, c.now) != nil; lost != c.lost {
			t.Errorf("%s: lost is %t", name, lost)
		}
	}
}

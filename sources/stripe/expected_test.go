package stripe

import (
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakestripe"
)

func TestEmptySearchForAPaidOrderIsDoubtedOnlyIfItsTimeCannotBeListed(t *testing.T) {
	for name, c := range map[string]struct{ others, doubts int }{
		"few charges":      {10, 0},
		"too many charges": {(maxExpectedPages + 5) * pageSize, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			for i := range c.others {
				at := lastWeek.Add(time.Duration(i) * time.Second)
				s.Create(at, 100, "eur", fake.Order("other")).Succeed(at)
			}
			query := forOrder("7", lastWeek)
			query.PaidBy = lastWeek
			found, doubts := look(t, open(t, s.URL, ""), query)
			if len(found) != 0 || len(doubts) != c.doubts {
				t.Errorf("got %d payments and the doubts %v, want none and %d", len(found), doubts, c.doubts)
			}
		})
	}
}

package match

import (
	"slices"
	"testing"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/recordtest"
)

func inStatus(status reconcile.Status, paymentID string) reconcile.Order {
	o := paid("7", paymentID)
	o.Status = status
	return o
}

func sighted(orders ...reconcile.Order) []reconcile.OrderList {
	list, _ := Sighting(nil, time.Time{}, recordtest.Orders(orders...))
	return []reconcile.OrderList{list}
}

func TestWhichEarlierRowsShowThatAnOrderWasConcluded(t *testing.T) {
	deposit := inStatus(reconcile.Underpaid, "pi_0")
	deposit.HasCaptured = true
	deposit.Captured = recordtest.Cents(3000)
	for name, c := range map[string]struct {
		was       reconcile.Order
		concluded bool
	}{
		"paid":                          {inStatus(reconcile.Succeeded, "pi_1"), true},
		"canceled":                      {inStatus(reconcile.Canceled, "pi_1"), true},
		"canceled with another payment": {inStatus(reconcile.Canceled, "pi_0"), true},
		"canceled without a payment":    {inStatus(reconcile.Canceled, ""), true},
		"expired":                       {inStatus(reconcile.Expired, ""), true},
		"failed":                        {inStatus(reconcile.Failed, "pi_0"), false},
		"pending":                       {inStatus(reconcile.Pending, ""), false},
		"with a deposit":                {deposit, false},
	} {
		is := inStatus(reconcile.Pending, "pi_1")
		for by, lists := range map[string][]reconcile.OrderList{"a plain run": stored(c.was), "a window": sighted(c.was)} {
			losses, err := FindLosses(lists, recordtest.Orders(is), time.Time{})
			rows := slices.Concat(losses.Overwritten, Uncanceled(lists, []reconcile.Order{is}))
			if got := slices.ContainsFunc(rows, func(k KnownOrder) bool { return k.Concluded() }); err != nil || got != c.concluded {
				t.Errorf("%s, seen by %s: got %+v and %v", name, by, rows, err)
			}
		}
	}
}

func TestASightingHoldsOnlyWhatIsNew(t *testing.T) {
	isPaid, canceled := inStatus(reconcile.Succeeded, "pi_1"), inStatus(reconcile.Canceled, "pi_1")
	for name, c := range map[string]struct {
		stored []reconcile.OrderList
		since  time.Time
		is     reconcile.Order
		rows   int
	}{
		"new":                   {is: isPaid, rows: 1},
		"last seen pending":     {stored: stored(inStatus(reconcile.Pending, "pi_1")), is: isPaid, rows: 1},
		"last seen canceled":    {stored: stored(canceled), is: isPaid, rows: 1},
		"seen by a plain run":   {stored: stored(isPaid), is: isPaid},
		"seen by a window":      {stored: sighted(canceled), is: canceled},
		"past the horizon":      {since: recordtest.Now, is: isPaid},
		"that awaits its money": {is: inStatus(reconcile.Pending, "pi_1")},
	} {
		if list, rows := Sighting(c.stored, c.since, recordtest.Orders(c.is)); rows != c.rows || len(list.Known) > 0 != (rows > 0) {
			t.Errorf("an order %s: %d rows in %q", name, rows, list.Known)
		}
	}
}

func TestOnlyOldSightingsAreDropped(t *testing.T) {
	recent := paid("8", "")
	recent.UpdatedAt = recordtest.Now
	old := sighted(paid("6", "pi_0"), paid("7", "pi_1"))
	lists := slices.Concat([]reconcile.OrderList{{}}, old, sighted(recent))
	if kept, worthIt := WithoutOldSightings(lists, recordtest.Now); len(kept) != 2 || !worthIt || !HasFingerprints(kept) {
		t.Errorf("kept %q, worth it: %v", kept, worthIt)
	}
	if kept, worthIt := WithoutOldSightings(slices.Concat(stored(paid("6", "pi_0"), paid("7", "pi_1")), old), recordtest.Now); len(kept) != 1 || worthIt {
		t.Errorf("beside a plain run's list: kept %q, worth it: %v", kept, worthIt)
	}
}

func TestOnlyALaterRowOfTheSameOrderShowsThatItWentBack(t *testing.T) {
	now := paid("7", "pi_1")
	now.UpdatedAt = now.CreatedAt.Add(time.Hour)
	for name, c := range map[string]struct {
		created, updated time.Duration // of the stored row, after those of the present one
		later            int
	}{
		"the same row":                {},
		"an earlier row":              {updated: -time.Minute},
		"a later row":                 {updated: time.Minute, later: 1},
		"another order of its number": {created: time.Minute, updated: time.Minute},
	} {
		was := now
		was.CreatedAt = now.CreatedAt.Add(c.created)
		was.UpdatedAt = now.UpdatedAt.Add(c.updated)
		present := LastChanges{}
		present.Add(&now)
		if got := LaterRows(stored(was), present); len(got) != c.later {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

package bank

import (
	"strings"
	"testing"

	"payrecon/reconcile"
)

func TestANumberIsDoubtedOnlyWhenARivalFitsBetter(t *testing.T) {
	t.Parallel()
	type edit func(named, rival *reconcile.Order)
	asTheyAre := func(_, _ *reconcile.Order) {}
	credit := booked("a", 21, 100, "Anna Nowak", "ORD-5001")
	const linked, left = "a [ORD-5001] succeeded 100", "a [] succeeded 100"
	for name, c := range map[string]struct {
		edit              edit
		lines             lines
		want, reservation string
	}{
		"nothing speaks against it": {asTheyAre, lines{credit}, linked, "ORD-5010, which is one typo away"},
		"the rival is paid":         {asTheyAre, lines{credit, booked("b", 21, 100, "Bob", "ORD-5010")}, linked + "; b [ORD-5010] succeeded 100", ""},
		"the sender is the customer": {
			func(named, _ *reconcile.Order) { named.CustomerID = "nowak@example.com" }, lines{credit}, linked, "",
		},
		"the sender is the rival's customer": {
			func(named, rival *reconcile.Order) {
				named.CustomerID = "bob@example.com"
				rival.CustomerID = "nowak@example.com"
			}, lines{credit}, left, "",
		},
		"the order is old":  {func(named, _ *reconcile.Order) { named.CreatedAt = day(-120) }, lines{credit}, left, ""},
		"the buyer is late": {func(named, _ *reconcile.Order) { named.CreatedAt = day(1) }, lines{credit}, linked, "one typo away"},
		"two instalments": {
			func(named, _ *reconcile.Order) { named.Amount = whole(300) },
			lines{credit, booked("b", 22, 200, "Anna Nowak", "ORD-5001")}, linked + "; b [ORD-5001] succeeded 200", "",
		},
		"the order is newer":      {func(named, _ *reconcile.Order) { named.CreatedAt = day(22) }, lines{credit}, left, ""},
		"the order is cancelled":  {func(named, _ *reconcile.Order) { named.Status = reconcile.Canceled }, lines{credit}, left, ""},
		"the rival has the price": {func(named, _ *reconcile.Order) { named.Amount = whole(300) }, lines{credit}, left, ""},
		"neither has the price": {
			func(named, rival *reconcile.Order) {
				named.Amount = whole(300)
				rival.Amount = whole(200)
			}, lines{credit}, linked, "",
		},
		"two people claim it": {asTheyAre, lines{credit, booked("b", 22, 100, "Bob", "ORD-5001")}, left + "; b [] succeeded 100", ""},
		"one person twice": {
			asTheyAre, lines{credit, booked("b", 22, 100, "Anna Nowak", "ORD-5001")}, linked + "; b [ORD-5001] succeeded 100", "one typo away",
		},
		"one person twice, who has both orders": {
			func(named, rival *reconcile.Order) {
				named.CustomerID = "17"
				rival.CustomerID = "17"
			}, lines{credit, booked("b", 22, 100, "Anna Nowak", "ORD-5001")}, linked + "; b [] succeeded 100", "one typo away",
		},
		"one of two is mistyped": {
			func(named, _ *reconcile.Order) { named.Amount = whole(30) }, lines{booked("a", 21, 200, "Anna", "ORD-5001 ORD-7777")}, "a [] succeeded 200", "",
		},
		"a suffix": {func(_, rival *reconcile.Order) { rival.Amount = whole(7) }, lines{booked("a", 21, 100, "Anna", "ORD-5001-2")}, linked, "says more"},
		"a letter": {func(_, rival *reconcile.Order) { rival.Amount = whole(7) }, lines{booked("a", 21, 100, "Anna", "ORD-5001B")}, linked, "says more"},
		"a denial": {asTheyAre, lines{booked("a", 21, 100, "Anna", "not for ORD-5001")}, left, ""},
	} {
		var all []reconcile.Order
		for _, id := range []string{"ORD-5001", "ORD-5010", "ORD-7777"} {
			all = append(all, reconcile.Order{ID: id, Provider: "bank", Status: reconcile.Pending, Currency: "EUR", Amount: whole(100), CreatedAt: day(20)})
		}
		c.edit(&all[0], &all[1])
		var batch reconcile.Orders
		for i := range all {
			batch.Add(&all[i])
		}
		s := Sort(Input{Statements: Statements{{Bank: "bank", Lines: c.lines}}, Orders: NewOrders(&batch, []string{"bank"})})
		if got := summary(s); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if got := s.Reservation("bank", []string{"a"}); (got == "") != (c.reservation == "") || !strings.Contains(got, c.reservation) {
			t.Errorf("%s: the reservation is %q, want %q", name, got, c.reservation)
		}
	}
}

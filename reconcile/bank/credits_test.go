package bank

import (
	"strings"
	"testing"

	"payrecon/reconcile"
)

type shopOrders = []reconcile.Order

func ordered(id, provider, customer string, price int64, status reconcile.Status) reconcile.Order {
	return reconcile.Order{ID: id, Provider: provider, CustomerID: customer, Currency: "EUR", Amount: whole(price), Status: status, CreatedAt: day(1)}
}

func sortWith(all shopOrders, statement lines, payouts ...reconcile.Payout) *Sorted {
	var orders reconcile.Orders
	for i := range all {
		orders.Add(&all[i])
	}
	return Sort(Input{
		Statements: Statements{{Bank: "bank", Lines: statement}}, Orders: NewOrders(&orders, []string{"bank"}), Accounts: testAccounts, Payouts: payouts,
	})
}

func TestACreditThatFitsItsBuyersOpenOrderGoesToAPerson(t *testing.T) {
	t.Parallel()
	const open, paid = reconcile.Pending, reconcile.Succeeded
	first := func(status reconcile.Status) reconcile.Order { return ordered("ORD-1234", "bank", "c1", 50, status) }
	second := func(price int64) reconcile.Order { return ordered("ORD-8765", "bank", "c1", price, open) }
	credit := func(amount int64) reconcile.BankLine { return booked("a", 5, amount, "Anna", "ORD-1234") }
	for name, c := range map[string]struct {
		orders shopOrders
		lines  lines
		// suggests is blank for a credit that stays linked.
		suggests string
	}{
		"ordered again":          {shopOrders{first(reconcile.Expired), second(50)}, lines{credit(50)}, "ORD-8765 ORD-1234"},
		"ordered something else": {shopOrders{first(open), second(70)}, lines{credit(70)}, "ORD-8765 ORD-1234"},
		"two paid, one named":    {shopOrders{first(open), second(31)}, lines{credit(81)}, "ORD-8765 ORD-1234"},
		"three paid, one named": {
			shopOrders{first(open), second(31), ordered("ORD-9999", "bank", "c1", 9, open)}, lines{credit(90)}, "ORD-8765 ORD-9999 ORD-1234",
		},
		"the last order's number": {shopOrders{first(paid), second(50)}, lines{booked("0", 2, 50, "Anna", "ORD-1234"), credit(50)}, "ORD-8765 ORD-1234"},
		"a card order's number":   {shopOrders{ordered("ORD-1234", "cards", "c1", 50, paid), second(50)}, lines{credit(50)}, "ORD-8765 ORD-1234"},

		"the named order fits":   {shopOrders{first(open), second(50)}, lines{credit(50)}, ""},
		"another price":          {shopOrders{first(reconcile.Expired), second(51)}, lines{credit(50)}, ""},
		"another buyer's":        {shopOrders{first(reconcile.Expired), ordered("ORD-8765", "bank", "c2", 50, open)}, lines{credit(50)}, ""},
		"it has its own credit":  {shopOrders{first(reconcile.Expired), second(50)}, lines{credit(50), booked("b", 6, 50, "Anna", "ORD-8765")}, ""},
		"the rest was sent back": {shopOrders{first(open), second(31)}, lines{credit(81), booked("b", 6, -31, "Anna", "refund ORD-1234")}, ""},
	} {
		said, suggested := sortWith(c.orders, c.lines).ExplainUnplaced(reconcile.Keyed{Provider: "bank", ID: "a"})
		if got := strings.Join(suggested, " "); got != c.suggests || (said == "") != (got == "") {
			t.Errorf("%s: suggests %q, want %q: %s", name, got, c.suggests, said)
		}
	}
}

func TestACouriersRemittanceIsNoBuyersPayment(t *testing.T) {
	t.Parallel()
	parcels := func(customer, otherCustomer string) shopOrders {
		return shopOrders{ordered("ORD-1234", "dhl_cod", customer, 60, reconcile.Succeeded), ordered("ORD-8765", "dhl_cod", otherCustomer, 40, reconcile.Succeeded)}
	}
	payout := func(amount int64) []reconcile.Payout {
		p := sent("R1", 10, amount)
		p.Provider = "dhl_cod"
		return []reconcile.Payout{p}
	}
	const post, both = "Deutsche Post AG", "ORD-1234 ORD-8765"
	for name, c := range map[string]struct {
		orders  shopOrders
		payouts []reconcile.Payout
		lines   lines
		want    string
	}{
		"it lists the orders":    {parcels("", ""), payout(100), lines{booked("a", 11, 100, post, both)}, "R1 amount a 100"},
		"less the courier's fee": {parcels("c1", "c2"), payout(97), lines{booked("a", 11, 97, post, both)}, "R1 amount a 97"},
		"the payout is unknown":  {parcels("c1", "c2"), nil, lines{booked("a", 11, 100, post, both)}, "a deposit"},
		"one order":              {parcels("", ""), payout(58), lines{booked("a", 11, 58, post, "ORD-1234")}, "R1 maybe a"},
		"one buyer's orders":     {parcels("c1", "c1"), payout(100), lines{booked("a", 11, 100, post, both)}, "R1 maybe a"},
		"a buyer pays both":      {parcels("c1", "c1"), payout(500), lines{booked("a", 11, 100, "Anna", both)}, "a [ORD-1234 ORD-8765] succeeded 100"},
		"the payout has its line": {
			parcels("", ""), payout(60), lines{booked("a", 11, 60, "Anna", "ORD-1234"), booked("b", 20, 60, "DHL Paket GmbH", "")},
			"R1 amount b 60; a [ORD-1234] succeeded 60",
		},
	} {
		if got := summary(sortWith(c.orders, c.lines, c.payouts...)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestATransferForAnOrderThatWasPaidInAnotherWay(t *testing.T) {
	t.Parallel()
	by := func(word string, status reconcile.Status) reconcile.Order {
		o := ordered("ORD-1234", "", "", 50, status)
		o.Excluded, o.Unmapped.Text = true, word
		return o
	}
	const paid, linked, unlinked = reconcile.Succeeded, "a [ORD-1234] succeeded 50", "a [] succeeded 50"
	usual, credit := ordered("ORD-8765", "bank", "", 10, paid), booked("a", 5, 50, "Anna", "ORD-1234")
	for name, c := range map[string]struct {
		orders shopOrders
		lines  lines
		want   string
	}{
		"a wallet":                      {shopOrders{by("paypal", paid)}, lines{credit}, unlinked},
		"on delivery":                   {shopOrders{by("cash_on_delivery", paid)}, lines{credit}, unlinked},
		"a word beside the bank's":      {shopOrders{by("zahlfix", paid), usual}, lines{credit}, unlinked},
		"a word that is ignored":        {shopOrders{by("", paid), usual}, lines{credit}, unlinked},
		"it was sent back":              {shopOrders{by("paypal", paid)}, lines{credit, booked("b", 6, -50, "Anna", "refund ORD-1234")}, "a [] refunded 0"},
		"not paid in that way":          {shopOrders{by("paypal", reconcile.Pending), usual}, lines{credit}, linked},
		"a word that may be the bank's": {shopOrders{by("zahlfix", paid)}, lines{credit}, linked},
		"another word for transfers":    {shopOrders{by("bank_transfer", paid), usual}, lines{credit}, linked},
	} {
		if got := summary(sortWith(c.orders, c.lines)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

package bank

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/reconcile"
)

func day(n int) time.Time { return time.Date(2026, 11, n, 0, 0, 0, 0, time.UTC) }

func whole(n int64) reconcile.Amount { return reconcile.MinorUnits(n, 0) }

type lines = []reconcile.BankLine

func booked(id string, on int, amount int64, from, title string) reconcile.BankLine {
	return reconcile.BankLine{ID: id, BookedAt: day(on), Currency: "EUR", Amount: whole(amount), Counterparty: from, Title: title}
}

func reversing(l reconcile.BankLine, id string) reconcile.BankLine {
	l.Reversal = true
	l.Reverses = id
	return l
}

func markedAs(l reconcile.BankLine, purpose reconcile.BankPurpose) reconcile.BankLine {
	l.Purpose = purpose
	return l
}

func sent(id string, on int, amount int64, altIDs ...string) reconcile.Payout {
	return reconcile.Payout{Provider: "cards", ID: id, AltIDs: altIDs, Status: reconcile.Succeeded, Currency: "EUR", Amount: whole(amount), PaidAt: day(on)}
}

type payingProvider struct{ reconcile.Provider }

func (payingProvider) Payouts(context.Context, reconcile.PayoutRequest) (reconcile.PayoutListing, error) {
	return reconcile.PayoutListing{}, nil
}

var testAccounts = []reconcile.Account{
	{Name: "cards", Type: "stripe", Provider: payingProvider{}},
	{Name: "dhl_cod", Type: "statement", Provider: payingProvider{}},
	{Name: "crypto", Type: "qvard"},
}

func sortLines(all lines, payouts []reconcile.Payout, links ...reconcile.Link) *Sorted {
	var orders reconcile.Orders
	for _, o := range []reconcile.Order{
		{ID: "ORD-5001", Provider: "bank"}, {ID: "ORD-5001", Provider: "bank", PaymentID: "second row"},
		{ID: "ORD-6112", Provider: "bank", CustomerID: "anna.nowak@example.com"}, {ID: "ORD-6113", Provider: "cards"},
		{ID: "ORD-3777", Excluded: true},
		{ID: "ORD-7333", Provider: "cards"}, {ID: "ORD-8444", Provider: "dhl_cod"}, {ID: "ORD-9555", Provider: "bank", CreatedAt: day(20)},
	} {
		o.Currency, o.Amount, o.Status = "EUR", whole(100), reconcile.Pending
		if o.CreatedAt.IsZero() {
			o.CreatedAt = day(1)
		}
		orders.Add(&o)
	}
	return Sort(Input{
		Statements: Statements{{Bank: "bank", Lines: all}}, Orders: NewOrders(&orders, []string{"bank"}),
		Accounts: testAccounts, Payouts: payouts, Links: links,
	})
}

// summary has "id order status net" for each payment that counts, "id deposit", and "payout by line".
func summary(s *Sorted) string {
	var parts []string
	for _, l := range s.lines {
		if p := s.payment(l); l.partOf == nil && !p.Excluded {
			parts = append(parts, fmt.Sprint(l.ID, " ", s.OrdersOf(l.key()), " ", p.Status, " ", p.Net()))
		}
	}
	for _, d := range s.Deposits() {
		parts = append(parts, d.LineID+" deposit")
	}
	for payout, tied := range s.Ties {
		for _, r := range tied.Received {
			parts = append(parts, fmt.Sprint(payout.ID, " ", r.TiedBy, " ", r.LineID, " ", r.Amount))
		}
		for _, r := range tied.Candidates {
			parts = append(parts, payout.ID+" maybe "+r.LineID)
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, "; ")
}

func TestWhatALineIs(t *testing.T) {
	t.Parallel()
	paid := booked("a", 2, 100, "Anna", "ORD-5001")
	for name, c := range map[string]struct {
		lines lines
		want  string
	}{
		"a payment":                  {lines{paid}, "a [ORD-5001] succeeded 100"},
		"an unplaced credit":         {lines{booked("a", 2, 100, "Anna", "shoes")}, "a [] succeeded 100"},
		"rent":                       {lines{booked("a", 2, -100, "Landlord", "rent 5001")}, ""},
		"a partial refund":           {lines{paid, booked("b", 3, -30, "Anna N.", "refund ORD-5001")}, "a [ORD-5001] partially_refunded 70"},
		"a refund by bare digits":    {lines{paid, booked("b", 3, -30, "Anna", "5001")}, "a [ORD-5001] partially_refunded 70"},
		"a refund without a number":  {lines{paid, booked("b", 3, -100, "Anna", "refund")}, "a [ORD-5001] refunded 0"},
		"an unplaced credit returns": {lines{booked("a", 2, 55, "Anna", "?"), booked("b", 3, -55, "Anna", "return")}, "a [] refunded 0"},
		"a card order's refund":      {lines{booked("b", 3, -100, "Anna", "ORD-7333")}, "b [ORD-7333] refunded -100"},
		"a reversal":                 {lines{paid, reversing(booked("b", 3, -100, "Anna", ""), "a")}, "a [ORD-5001] failed 0"},
		"a refund that came back": {
			lines{paid, booked("b", 3, -100, "Anna", "ORD-5001"), reversing(booked("c", 4, 100, "Anna", "ORD-5001"), "b")}, "a [ORD-5001] succeeded 100",
		},
		"a returned debit of nobody's":  {lines{reversing(booked("b", 3, -100, "Anna", ""), "")}, "b [] refunded -100"},
		"the settings overrule a title": {lines{markedAs(paid, reconcile.OtherBusiness)}, ""},
		"paid before the order existed": {lines{booked("a", 2, 100, "Anna", "ORD-9555")}, "a [] succeeded 100"},
		"digits of a card order":        {lines{booked("a", 2, 100, "Anna", "7333")}, "a [] succeeded 100"},
		"digits of a cash order":        {lines{booked("a", 2, 100, "Anna", "3777")}, "a [] succeeded 100"},
		"said to be a payout":           {lines{markedAs(paid, reconcile.ProviderPayout)}, "a deposit"},
		"a card order paid again":       {lines{booked("a", 2, 100, "Anna", "ORD-7333")}, "a [ORD-7333] succeeded 100"},
		"a slip onto a card order":      {lines{booked("a", 2, 100, "Anna", "ORD-6113")}, "a [] succeeded 100"},
		"paid twice":                    {lines{paid, booked("b", 3, 100, "Anna", "5001")}, "a [ORD-5001] succeeded 100; b [ORD-5001] succeeded 100"},
		"digits of another's order":     {lines{booked("0", 2, 100, "Bob", "5001"), paid}, "0 [] succeeded 100; a [ORD-5001] succeeded 100"},
		"a provider's deposit":          {lines{booked("a", 2, 100, "Stripe Payments Europe", "5001")}, "a deposit"},
		"a courier lists its orders":    {lines{booked("a", 2, 100, "DHL Parcel", "ORD-8444")}, "a deposit"},
		"a provider without payouts":    {lines{booked("a", 2, 100, "Qvard Ltd", "")}, ""},
		"a buyer speaks of a provider":  {lines{booked("a", 2, 100, "Anna", "stripe failed, 5001")}, "a [ORD-5001] succeeded 100"},
	} {
		if got := summary(sortLines(c.lines, nil)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPayoutsAreTiedOnlyWhenNothingElseFits(t *testing.T) {
	t.Parallel()
	type payouts = []reconcile.Payout
	two := payouts{sent("po_1Ab2", 10, 500), sent("po_1Cd3", 18, 600)}
	one, twins := payouts{sent("po_1Ab2", 10, 500, "091000019876543")}, payouts{sent("po_1Ab2", 10, 500), sent("po_1Cd3", 11, 500)}
	takenBack := sent("po_1Ef4", 10, 500)
	takenBack.Status = reconcile.Canceled
	for name, c := range map[string]struct {
		payouts payouts
		lines   lines
		want    string
	}{
		"by id, at any amount": {one, lines{booked("a", 25, 300, "Citibank", "STRIPE po_1Ab2")}, "po_1Ab2 id a 300"},
		"by trace id":          {one, lines{booked("a", 10, 480, "", "ACH TRACE 091000019876543")}, "po_1Ab2 id a 480"},
		"a stranger's amount":  {one, lines{booked("a", 12, 500, "Citibank", "SHOP")}, "po_1Ab2 maybe a"},
		"a sender with two amounts": {
			two, lines{booked("a", 12, 500, "Citibank", "SHOP"), booked("b", 19, 600, "Citibank", "SHOP")}, "po_1Ab2 amount a 500; po_1Cd3 amount b 600",
		},
		"a sender who brought an id": {
			two, lines{booked("a", 12, 500, "Citibank", "SHOP"), booked("b", 19, 600, "Citibank", "po_1Cd3")}, "po_1Ab2 amount a 500; po_1Cd3 id b 600",
		},
		"titles for senders": {
			two, lines{booked("a", 12, 500, "", "ACH SHOP X7K2"), booked("b", 19, 600, "", "ACH SHOP 9QQ1")}, "po_1Ab2 amount a 500; po_1Cd3 amount b 600",
		},
		"two strangers": {two, lines{booked("a", 12, 500, "X", ""), booked("b", 19, 600, "Y", "")}, "po_1Ab2 maybe a; po_1Cd3 maybe b"},
		"a stranger before the late line": {
			one, lines{booked("a", 11, 500, "X", ""), booked("b", 20, 500, "Stripe", "")}, "a [] succeeded 500; po_1Ab2 amount b 500",
		},
		"a buyer speaks of the provider": {one, lines{booked("a", 11, 500, "Anna", "stripe failed, order 4")}, "a [] succeeded 500; po_1Ab2 maybe a"},
		"too late for that":              {one, lines{booked("a", 20, 500, "Citibank", "SHOP")}, "a [] succeeded 500"},
		"late, with its name":            {one, lines{booked("a", 20, 500, "Stripe", "")}, "po_1Ab2 amount a 500"},
		"less a fee":                     {one, lines{booked("a", 11, 485, "Stripe", "")}, "po_1Ab2 name a 485"},
		"another sum entirely":           {one, lines{booked("a", 11, 90, "Stripe", "")}, "a deposit"},
		"another provider's":             {one, lines{booked("a", 11, 500, "DHL", "")}, "a deposit"},
		"the name decides":               {one, lines{booked("a", 10, 500, "Anna", ""), booked("b", 11, 500, "Stripe", "")}, "a [] succeeded 500; po_1Ab2 amount b 500"},
		"two lines":                      {one, lines{booked("a", 10, 500, "X", ""), booked("b", 11, 500, "Y", "")}, "po_1Ab2 maybe a; po_1Ab2 maybe b"},
		"two payouts":                    {twins, lines{booked("a", 11, 500, "Stripe", "")}, "po_1Ab2 maybe a; po_1Cd3 maybe a"},
		"an id frees the other": {
			twins, lines{booked("a", 11, 500, "Stripe", "po_1Cd3"), booked("b", 11, 500, "Stripe", "")}, "po_1Ab2 amount b 500; po_1Cd3 id a 500",
		},
		"one line for two": {twins, lines{booked("a", 11, 1000, "Stripe", "po_1Ab2 po_1Cd3")}, "po_1Ab2 id a 500; po_1Cd3 id a 500"},
		"a buyer's line":   {payouts{sent("5001", 2, 100)}, lines{booked("a", 2, 100, "Anna", "ORD-5001")}, "a [ORD-5001] succeeded 100"},
		"an order awaits the amount": {
			payouts{sent("po_1Ab2", 10, 100)}, lines{booked("a", 11, 100, "Anna", "for the shoes")}, "a [] succeeded 100; po_1Ab2 maybe a",
		},
		"an unknown order's number": {one, lines{booked("a", 11, 500, "Anna", "ORD-99999 shoes")}, "a [] succeeded 500; po_1Ab2 maybe a"},
		"late, after a buyer's line": {
			one, lines{booked("a", 11, 500, "Anna", "Bestellung 4"), booked("b", 20, 500, "Stripe", "")}, "a [] succeeded 500; po_1Ab2 amount b 500",
		},
		"it arrived, and failed":        {payouts{takenBack}, lines{booked("a", 11, 500, "Stripe", "")}, "po_1Ef4 amount a 500"},
		"it failed, and was sent again": {payouts{takenBack, one[0]}, lines{booked("a", 11, 500, "Stripe", "")}, "po_1Ab2 amount a 500"},
		"it was drawn back": {
			payouts{takenBack}, lines{booked("a", 11, 500, "Stripe", "po_1Ef4"), booked("b", 18, -500, "Stripe", "")}, "po_1Ef4 amount b -500; po_1Ef4 id a 500",
		},
		"drawn from us": {payouts{sent("po_1Ab2", 10, -40)}, lines{booked("a", 11, -40, "Stripe", "")}, "po_1Ab2 amount a -40"},
		"reversed":      {one, lines{booked("a", 10, 500, "Stripe", ""), reversing(booked("b", 11, -500, "Stripe", ""), "a")}, ""},
	} {
		if got := summary(sortLines(c.lines, c.payouts)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	link := reconcile.Link{Payment: reconcile.Keyed{Provider: "bank", ID: "b"}, Payout: reconcile.Keyed{Provider: "cards", ID: "po_1Ab2"}}
	got := summary(sortLines(lines{booked("a", 11, 500, "Stripe", ""), booked("b", 11, 500, "Stripe", "")}, twins, link))
	if want := "po_1Ab2 person b 500; po_1Cd3 amount a 500"; got != want {
		t.Errorf("with a link: got %q, want %q", got, want)
	}
}

func TestSuggestionsAreRankedAndQuoteNothing(t *testing.T) {
	t.Parallel()
	s := sortLines(lines{booked("a", 2, 100, "Bob Secret", "ORD-5010 secret"), booked("b", 2, 100, "ANNA NOWAK", "shoes")}, nil)
	for id, want := range map[string]string{
		"a": "order ORD-5001 (same amount, a similar number is in the title), or ORD-6112 (same amount).",
		"b": "order ORD-6112 (same amount, the sender fits its customer), or ORD-5001 (same amount).",
	} {
		got, _ := s.ExplainUnplaced(reconcile.Keyed{Provider: "bank", ID: id})
		if lower := strings.ToLower(got); !strings.HasSuffix(got, want) || strings.Contains(lower, "secret") || strings.Contains(lower, "nowak") {
			t.Errorf("line %s is explained as %q, want it to end in %q", id, got, want)
		}
	}
}

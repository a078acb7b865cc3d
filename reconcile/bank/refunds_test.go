package bank

import (
	"fmt"
	"strings"
	"testing"

	"payrecon/reconcile"
)

func withAccount(l reconcile.BankLine, account string) reconcile.BankLine {
	l.CounterpartyAccount = account
	return l
}

func TestADebitIsARefundOnlyWhenItCanBeNothingElse(t *testing.T) {
	t.Parallel()
	annas := func(id string, on int, amount int64, title string) reconcile.BankLine {
		return withAccount(booked(id, on, amount, "Anna", title), "DE11")
	}
	paid := annas("a", 2, 100, "ORD-5001")
	const kept = "a [ORD-5001] succeeded 100"
	for name, c := range map[string]struct {
		lines lines
		want  string
	}{
		"a part, without a number": {lines{paid, annas("b", 3, -30, "refund")}, "a [ORD-5001] partially_refunded 70"},
		"a payee with only a name": {lines{paid, booked("b", 3, -30, "ANNA", "refund")}, "a [ORD-5001] partially_refunded 70"},
		"paid back twice":          {lines{paid, annas("b", 3, -100, "ORD-5001"), annas("c", 4, -100, "refund")}, "a [ORD-5001] refunded 0; c [] refunded -100"},
		"reversed and paid back": {
			lines{paid, reversing(annas("b", 3, -100, ""), "a"), annas("c", 4, -100, "refund")}, "a [ORD-5001] failed 0; c [] refunded -100",
		},
		"a buyer of two orders": {
			lines{paid, annas("b", 2, 100, "ORD-6112"), annas("c", 3, -30, "refund")}, kept + "; b [ORD-6112] succeeded 100; c [] refunded -30",
		},
		"a name that is spelt otherwise": {
			lines{booked("a", 2, 100, "MUELLER JUERGEN", "ORD-5001"), booked("b", 3, -100, "Jürgen Müller", "")}, "a [ORD-5001] refunded 0",
		},
		"a shortened name with the number": {
			lines{booked("a", 2, 100, "J MUELLER", "ORD-5001"), booked("b", 3, -30, "Jürgen Müller", "ORD-5001")}, "a [ORD-5001] partially_refunded 70",
		},
		"another firm of the same legal form": {
			lines{booked("a", 2, 100, "Berg GmbH", "ORD-5001"), booked("b", 3, -30, "Paper GmbH", "ORD-5001")}, kept + "; b [] refunded -30",
		},
		"a supplier's order, and no payer's name": {
			lines{booked("a", 2, 100, "", "ORD-5001"), booked("b", 3, -80, "Paper GmbH", "Bestellung ORD-5001")}, kept + "; b [] refunded -80",
		},
		"a refund, and no payer's name": {
			lines{booked("a", 2, 100, "", "ORD-5001"), booked("b", 3, -80, "Anna", "Refund ORD-5001")}, "a [ORD-5001] partially_refunded 20",
		},
		"the name only in the titles": {
			lines{booked("a", 2, 100, "", "DEPOSIT Anna Berg ORD-5001"), booked("b", 3, -100, "", "ONLINE TRANSFER BERG ANNA")}, kept + "; b [] refunded -100",
		},
		"another name in the title": {
			lines{booked("a", 2, 100, "", "ONLINE TRANSFER Anna Berg ORD-5001"), booked("b", 3, -100, "", "ONLINE TRANSFER Anna Kurz")}, kept,
		},
		"two names after the bank's words": {
			lines{booked("a", 2, 100, "TRANSFER Anna", "ORD-5001"), booked("b", 3, -100, "TRANSFER Paper", "ORD-5001")}, kept + "; b [] refunded -100",
		},
		"a supplier quotes a card's order": {lines{booked("b", 3, -100, "Paper GmbH", "Invoice 5521 your ref ORD-7333")}, "b [] refunded -100"},
		"a supplier quotes a nameless payer's order": {
			lines{booked("a", 2, 100, "", "ORD-5001"), booked("b", 3, -100, "Paper GmbH", "Freight for ORD-5001")}, kept + "; b [] refunded -100",
		},
		"a card's order, said to be refunded": {lines{booked("b", 3, -100, "Anna", "Refund for shoes ORD-7333")}, "b [ORD-7333] refunded -100"},
		"more words, to the order's customer": {lines{booked("b", 3, -100, "Anna Nowak", "shoes ORD-6112")}, "b [ORD-6112] refunded -100"},
		"only a name, and another purpose": {
			lines{booked("a", 2, 100, "TEF", "ORD-5001"), booked("b", 3, -100, "TEF", "Acme Supplies")}, kept + "; b [] refunded -100",
		},
		"a part of a card's order": {lines{annas("b", 3, -80, "ORD-7333")}, "b [] refunded -80"},
		"other money for a buyer":  {lines{paid, annas("b", 3, -42, "Auslagen Porto")}, kept + "; b [] refunded -42"},
		"a refund after 137 days":  {lines{paid, annas("b", 139, -100, "Refund")}, kept + "; b [] refunded -100"},
		"a recall without a name":  {lines{paid, booked("b", 3, -100, "", "SEPA Recall")}, kept + "; b [] refunded -100"},
		"an employee's expenses":   {lines{paid, booked("b", 3, -100, "Bob", "Erstattung Reisekosten")}, kept},
		"a provider's refunds":     {lines{paid, booked("b", 3, -100, "Stripe", "Refunds")}, kept + "; b deposit"},
		"a buyer of long ago":      {lines{paid, annas("b", 130, -30, "wages")}, kept},
		"a namesake":               {lines{paid, withAccount(annas("b", 3, -30, "wages"), "DE99")}, kept},
		"said to be other":         {lines{paid, markedAs(annas("b", 3, -30, "wages"), reconcile.OtherBusiness)}, kept},
		"to another account":       {lines{paid, withAccount(annas("b", 3, -100, "ORD-5001"), "DE99")}, kept + "; b [] refunded -100"},
		"to another name":          {lines{paid, booked("b", 3, -100, "Paper GmbH", "ORD-5001")}, kept + "; b [] refunded -100"},
		"more than was paid":       {lines{paid, annas("b", 3, -1200, "ORD-5001")}, kept + "; b [] refunded -1200"},
		"more than a card's order": {lines{annas("b", 3, -1200, "ORD-7333")}, "b [] refunded -1200"},
	} {
		if got := summary(sortLines(c.lines, nil)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	link := reconcile.Link{Payment: reconcile.Keyed{Provider: "bank", ID: "b"}, Orders: []string{"ORD-5001"}}
	if got, want := summary(sortLines(lines{paid, booked("b", 3, -100, "Bob", "ORD-5001")}, nil, link)), "a [ORD-5001] refunded 0"; got != want {
		t.Errorf("with a link: got %q, want %q", got, want)
	}
}

func TestWhenAPersonMustCompleteTheOrder(t *testing.T) {
	t.Parallel()
	paid := withAccount(booked("a", 2, 100, "Anna", "ORD-5001"), "DE11")
	const back, digits = "gone back in b", "some digits"
	for name, c := range map[string]struct {
		lines lines
		want  string
	}{
		"nothing speaks against it":                   {lines{paid, booked("b", 3, -100, "Landlord", "rent")}, ""},
		"an unexplained reversal":                     {lines{paid, reversing(booked("b", 14, -100, "", "recall"), "")}, back},
		"an earlier reversal":                         {lines{reversing(booked("b", 1, -100, "", "recall"), ""), paid}, ""},
		"another account's reversal":                  {lines{paid, withAccount(reversing(booked("b", 3, -100, "", ""), ""), "DE99")}, ""},
		"a part went to the payer":                    {lines{paid, withAccount(booked("b", 3, -30, "", ""), "DE11")}, back},
		"more went to the payer":                      {lines{paid, withAccount(booked("b", 3, -130, "", ""), "DE11")}, back},
		"a debit has the digits":                      {lines{paid, booked("b", 3, -100, "Bob", "Erstattung 5001")}, back},
		"a refund that came back":                     {lines{paid, booked("b", 3, -100, "Anna", ""), reversing(booked("c", 4, 100, "Anna", ""), "b")}, ""},
		"its amount, to nobody":                       {lines{paid, booked("b", 3, -100, "", "")}, back},
		"its amount, earlier":                         {lines{booked("b", 1, -100, "", ""), paid}, ""},
		"another amount, to nobody":                   {lines{paid, booked("b", 3, -7, "", "account fee")}, ""},
		"its amount, to another account of that name": {lines{paid, withAccount(booked("b", 3, -100, "Anna N", ""), "DE99")}, back},
		"a recall in the bank's name":                 {lines{paid, booked("b", 3, -100, "Sparkasse", "SEPA Recall")}, back},
		"a recall with a fee":                         {lines{paid, booked("b", 3, -105, "", "SEPA Recall")}, back},
		"somebody else's refund":                      {lines{paid, booked("b", 3, -55, "Bob", "Refund")}, ""},
		"a voucher":                                   {lines{booked("a", 2, 100, "Anna", "Gutschein fuer ORD-5001")}, "says more"},
		"a telephone number":                          {lines{booked("a", 2, 100, "Anna", "Tel 0171 5001")}, digits},
		"a postcode":                                  {lines{booked("a", 2, 100, "Anna", "5001 Aarau Hauptstr 5")}, digits},
	} {
		got := sortLines(c.lines, nil).Reservation("bank", []string{"a"})
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhichOrdersAnUnplacedDebitMayRefund(t *testing.T) {
	t.Parallel()
	smiths, others := booked("a", 2, 100, "J Smith", "ORD-5001"), booked("c", 2, 100, "Anna Nowak", "ORD-6112")
	for name, c := range map[string]struct {
		debit reconcile.BankLine
		want  string
	}{
		"a like name":         {booked("b", 3, -100, "John Smith", "Refund"), "ORD-5001"},
		"no name":             {booked("b", 3, -100, "", "SEPA Recall"), "ORD-5001 ORD-6112"},
		"digits in the title": {booked("b", 3, -30, "Bob", "Refund of invoice 6112"), "ORD-6112"},
		"a stranger":          {booked("b", 3, -100, "Bob", "Refund"), ""},
	} {
		explanation, orders := sortLines(lines{smiths, others, c.debit}, nil).ExplainUnplaced(reconcile.Keyed{Provider: "bank", ID: "b"})
		if got := strings.Join(orders, " "); got != c.want || explanation == "" {
			t.Errorf("%s: got %q in %q, want %q", name, got, explanation, c.want)
		}
	}
}

func TestTheShopsRecordSaysWhichOrderOfABuyerIsRefunded(t *testing.T) {
	t.Parallel()
	const first, second, neither = "[ORD-5001]", "[ORD-6112]", "[]"
	for name, c := range map[string]struct {
		recorded [2]int64
		more     lines
		want     string
	}{
		"nothing is recorded":       {want: second},
		"a part of the dearer one":  {recorded: [2]int64{30, 0}, want: first},
		"all of the cheaper one":    {recorded: [2]int64{0, 30}, want: second},
		"both":                      {recorded: [2]int64{30, 30}, want: neither},
		"more than the debit":       {recorded: [2]int64{50, 0}, want: neither},
		"less than the debit":       {recorded: [2]int64{10, 0}, want: second},
		"a later debit has paid it": {recorded: [2]int64{30, 0}, more: lines{booked("d", 4, -30, "Anna", "ORD-5001")}, want: second},
	} {
		var orders reconcile.Orders
		for i, o := range []reconcile.Order{{ID: "ORD-5001", Amount: whole(50)}, {ID: "ORD-6112", Amount: whole(30)}} {
			o.Provider, o.Currency, o.Status, o.CreatedAt = "bank", "EUR", reconcile.Succeeded, day(1)
			o.Refunded = whole(c.recorded[i])
			orders.Add(&o)
		}
		all := append(lines{booked("a", 2, 50, "Anna", "ORD-5001"), booked("b", 2, 30, "Anna", "ORD-6112"), booked("c", 3, -30, "Anna", "Refund")}, c.more...)
		s := Sort(Input{Statements: Statements{{Bank: "bank", Lines: all}}, Orders: NewOrders(&orders, []string{"bank"})})
		if got := fmt.Sprint(s.OrdersOf(reconcile.Keyed{Provider: "bank", ID: "c"})); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

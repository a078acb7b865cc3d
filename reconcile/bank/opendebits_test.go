package bank

import (
	"testing"

	"payrecon/reconcile"
)

func TestWhichOpenDebitsBearOnAnOrder(t *testing.T) {
	t.Parallel()
	key := func(id string) reconcile.Keyed { return reconcile.Keyed{Provider: "bank", ID: id} }
	owed := reconcile.Money{Currency: "EUR", Amount: whole(40)}
	byCard := Enquiry{Order: "ORD-7333", Owed: owed, PaidAt: day(5)}
	byTransfer := Enquiry{Order: "ORD-5001", Owed: owed, PaidAt: day(5), Credits: []reconcile.Keyed{key("a")}}
	toShip := Enquiry{Order: "ORD-5001", Recalls: true, Credits: byTransfer.Credits}
	for name, c := range map[string]struct {
		enquiry Enquiry
		debit   reconcile.BankLine
		state   reconcile.CaseState
		want    bool
	}{
		"a card's refund by transfer": {enquiry: byCard, debit: booked("b", 6, -40, "Bob", "Refund"), want: true},
		"a part of it":                {enquiry: byCard, debit: booked("b", 6, -15, "Bob", "Refund"), want: true},
		"accepted":                    {enquiry: byCard, debit: booked("b", 6, -40, "Bob", "Refund"), state: reconcile.CaseAccepted},
		"before the payment":          {enquiry: byCard, debit: booked("b", 1, -40, "Bob", "Refund")},
		"another order's buyer":       {enquiry: byCard, debit: booked("b", 6, -15, "Anna", "postage")},
		"rent":                        {enquiry: byCard, debit: booked("b", 6, -40, "Landlord", "rent")},
		"a batch":                     {enquiry: byTransfer, debit: booked("b", 6, -900, "", "Refunds"), want: true},
		"the amount, to a stranger":   {enquiry: byTransfer, debit: booked("b", 6, -40, "Bob", "Refund"), want: true},
		"a stranger's refund":         {enquiry: byTransfer, debit: booked("b", 6, -15, "Bob", "Refund")},
		"a recall with a fee":         {enquiry: toShip, debit: booked("b", 6, -105, "", "Recall"), want: true},
		"a recall in the bank's name": {enquiry: toShip, debit: booked("b", 6, -100, "Sparkasse", "Recall"), want: true},
		"an earlier recall":           {enquiry: toShip, debit: booked("b", 4, -105, "", "Recall")},
		"no recall":                   {enquiry: toShip, debit: booked("b", 6, -15, "Bob", "Refund")},
	} {
		s := sortLines(lines{booked("a", 5, 100, "Anna", "ORD-5001"), c.debit}, nil)
		debits := s.openDebitsOf(s.unplacedDebits(), DebitCases{key("b"): c.state})
		if got := debits.candidates(&c.enquiry, s.byID); len(got) > 0 != c.want {
			t.Errorf("%s: got %v, want the debit: %t", name, got, c.want)
		}
	}
}

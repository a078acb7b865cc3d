package braintree

import (
	"slices"
	"strings"

	"payrecon/reconcile"
)

var lostStatuses = []string{"LOST", "ACCEPTED", "AUTO_ACCEPTED", "EXPIRED"}

// addDisputes adds the last stage of each, since a pre-arbitration is about the same money as its chargeback.
func (d *paymentBuilder) addDisputes(sale *node) {
	var converted []reconcile.Dispute
	for _, one := range sale.Disputes {
		superseded := slices.ContainsFunc(sale.Disputes, func(later *dispute) bool { return later.Original.ID == one.ID })
		added := slices.ContainsFunc(d.Disputes, func(known reconcile.Dispute) bool { return known.ID == one.name() })
		if superseded || added {
			continue
		}
		read := reconcile.Dispute{ID: one.name(), Reason: strings.ToLower(one.Processor.Reason), At: one.CreatedAt, RespondBy: one.Deadline}
		read.State, read.Unclear = one.outcome(d.Method == "paypal" && d.Refunded.IsZero())
		if code := one.Disputed.CurrencyCode; code != "" && code != sale.Amount.CurrencyCode {
			converted = append(converted, d.inSettlementCurrency(read, one))
			continue
		}
		read.Amount = d.amount(one.Disputed, one.name())
		if won, inPart := one.wonInPart(); inPart {
			rest := read
			rest.State = reconcile.DisputeLost
			rest.Amount = read.Amount.Sub(won)
			d.Disputes = append(d.Disputes, rest)
			read.Amount = won
		}
		d.Disputes = append(d.Disputes, read)
	}
	if len(converted) > 0 {
		d.Disputes = append(d.Disputes, withSaleAmounts(converted, d.amount(sale.Amount, sale.name()), sale.Disbursement.Amount)...)
	}
}

// inSettlementCurrency completes the dispute of a converted sale, but for its Amount.
func (d *paymentBuilder) inSettlementCurrency(read reconcile.Dispute, one *dispute) reconcile.Dispute {
	stated, err := one.Disputed.parse()
	if err != nil {
		d.invalid("amount %q %q of %s: %v", one.Disputed.CurrencyCode, one.Disputed.Value, one.name(), err)
	}
	read.Stated = stated
	if won, inPart := one.wonInPart(); inPart {
		read.State = reconcile.DisputeOpen
		read.Unclear = "was won, but only " + reconcile.Money{Currency: stated.Currency, Amount: won}.String() + " came back"
	}
	return read
}

// withSaleAmounts gives the disputes of a converted sale their amounts in the sale's currency. Braintree states neither
// those nor the rate of the dispute's day. So the sale is lost only if the shop has lost all that was disbursed for it,
// and any smaller loss is left to a person. The sale's amount counts once, however many disputes it has.
func withSaleAmounts(disputes []reconcile.Dispute, sale reconcile.Amount, disbursement money) []reconcile.Dispute {
	disbursed, err := disbursement.parse()
	var lost reconcile.Amount
	for _, d := range disputes {
		if d.State == reconcile.DisputeLost && d.Stated.Currency == disbursed.Currency {
			lost = lost.Add(d.Stated.Amount)
		}
	}
	allLost := err == nil && disbursed.Amount.Positive() && !disbursed.Amount.Exceeds(lost)
	counted := map[reconcile.DisputeState]bool{}
	for i := range disputes {
		d := &disputes[i]
		if d.State == reconcile.DisputeLost && !allLost {
			d.State = reconcile.DisputeOpen
			d.Unclear = "was lost, and Braintree does not say how much of the sale that is"
		}
		if !counted[d.State] {
			d.Amount = sale
			counted[d.State] = true
		}
	}
	return disputes
}

// outcome goes by the status, since a lost dispute can still show an amount won.
// A card's retrieval only asks for information. PayPal's holds the money, and without a refund nothing says who got it.
func (d *dispute) outcome(unrefundedPayPal bool) (state reconcile.DisputeState, unclear string) {
	lost := slices.Contains(lostStatuses, d.Status)
	switch {
	case d.Type == "RETRIEVAL" && lost && unrefundedPayPal:
		return reconcile.DisputeOpen, "was lost, and Braintree does not say whether PayPal gave the money to the buyer"
	case d.Type == "RETRIEVAL" && lost:
		return reconcile.DisputeWon, ""
	case lost:
		return reconcile.DisputeLost, ""
	case d.Status == "WON":
		return reconcile.DisputeWon, ""
	}
	return reconcile.DisputeOpen, ""
}

// wonInPart returns what came back, if that is only some of what was taken. A retrieval takes nothing.
func (d *dispute) wonInPart() (won reconcile.Amount, inPart bool) {
	disputed, _ := reconcile.ParseAmount(d.Disputed.Value) // the caller reports an unreadable one
	won, err := reconcile.ParseAmount(d.Won.Value)
	return won, err == nil && d.Status == "WON" && d.Type != "RETRIEVAL" && won.Positive() && disputed.Exceeds(won)
}

package compare

import (
	"cmp"
	"strings"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/words"
)

// mostSentences bounds what is said of a list of records.
const mostSentences = 3

// say tells one way in which the group disagrees.
func (c *Comparison) say(kind reconcile.Kind) string {
	t := &c.Tally
	switch kind {
	case reconcile.MissingOrder:
		return c.sayNoOrder()
	case reconcile.CurrencyMismatch:
		return c.sayCurrencies()
	case reconcile.DisputeKind:
		return cmp.Or(strings.Join(c.disputes(t.HasOrder), " "), "The provider knows no dispute, but "+c.state()+".")
	case reconcile.DuplicateCharge:
		return c.holding() + ", for " + c.order() + " of " + c.money(t.Worth) + "."
	case reconcile.PaidAfterCancel:
		return c.sayPaidAfterCancel()
	case reconcile.RefundNotSent, reconcile.RefundNotRecorded:
		return c.sayRefunds()
	case reconcile.NotCaptured:
		return c.sayNotCaptured()
	case reconcile.StuckPending:
		return c.sayStuck()
	case reconcile.PaidWithoutPayment:
		if len(c.Group.Payments) == 0 {
			return "No payment exists, but " + c.state() + " (" + c.money(t.Wanted) + ")."
		}
		return "Nothing was collected by " + c.payment() + ", but " + c.state() + " (" + c.money(t.Wanted) + ")."
	case reconcile.AmountMismatch:
		return c.sayAmounts()
	case reconcile.MissedCompletion:
		return c.money(t.Captured.Add(t.Unverified)) + " was paid in " + c.paymentsThat(collected) + ", but " + c.state() + "."
	}
	return c.sayReferences()
}

func (c *Comparison) sayInvalid() string {
	var sentences []string
	for _, o := range c.Group.Orders {
		switch {
		case o.Invalid == "":
		case strings.TrimSpace(o.ID) == "":
			sentences = append(sentences, "An order without an id: "+o.Invalid+".")
		default:
			sentences = append(sentences, "Order "+o.ID+": "+o.Invalid+".")
		}
	}
	for _, p := range c.Group.Relevant() {
		if p.Invalid != "" {
			sentences = append(sentences, "Payment "+p.ID+": "+p.Invalid+".")
		}
	}
	sentences = sentences[:min(len(sentences), mostSentences)]
	if c.Tally.Held().Positive() {
		sentences = append(sentences, c.holding()+".")
	}
	return strings.Join(sentences, " ")
}

func (c *Comparison) sayNoOrder() string {
	g, r := &c.Group, c.Tally.references
	switch {
	case r.mayBeOwn:
		return c.money(r.earlierHeld) + " is held in " + r.earlierPayment + ", which paid an order " + r.earlierOrder +
			" that was created earlier than the present " + c.order() + ". Either the number was used again, or created_at was rewritten."
	case g.Parted && len(g.Orders) == 0:
		number := g.Payments[0].OrderRef
		return c.holding() + ", which paid an earlier order " + number + ". The shop no longer shows that, and the present order " + number + " is another."
	case r.earlierOrder != "":
		return c.money(r.earlierHeld) + " is held in " + r.earlierPayment + ", which paid an earlier order " + r.earlierOrder +
			". The shop no longer shows that, and the present " + c.order() + " is another."
	case len(g.SetAside) > 0:
		return c.holding() + ", but order " + g.SetAside[0].ID + " is only a cart or draft (" + g.SetAside[0].RawStatus + ")."
	case len(g.LooseRefs) > 0:
		return c.holding() + ", but the shop has no order " + g.LooseRefs[0] + "."
	}
	return c.holding() + ", but it names no order and no order stores its id."
}

func (c *Comparison) sayCurrencies() string {
	var ordered, paid reconcile.Sums
	for _, o := range c.Group.Orders {
		ordered.Add(o.Currency, o.Amount)
	}
	for _, p := range c.Group.Relevant() {
		paid.Add(p.Currency, cmp.Or(p.Captured, p.Amount))
	}
	list := func(sums reconcile.Sums) string {
		texts := make([]string, len(sums))
		for i, sum := range sums {
			texts[i] = sum.String()
		}
		return cmp.Or(words.Few(texts), "nothing")
	}
	return "The shop expects " + list(ordered) + "; the provider has " + list(paid) + " in " + c.payment() + "."
}

// disputes has a sentence for each. With contradicted set, one that has ended is set against the order's status.
func (c *Comparison) disputes(contradicted bool) (sentences []string) {
	for _, p := range c.Group.Relevant() {
		if p.Status == reconcile.Disputed && len(p.Disputes) == 0 {
			sentences = append(sentences, "Payment "+p.ID+" is disputed.")
		}
		for _, d := range p.Disputes {
			sentence := "A dispute of " + d.Money(p.Currency).String() + " on " + p.ID
			if d.Reason != "" {
				sentence += " (" + d.Reason + ")"
			}
			switch {
			case d.Unclear != "":
				sentence += " " + d.Unclear + "; look it up, correct the order, and accept the case"
			case d.State != reconcile.DisputeOpen && contradicted:
				sentence += " was " + string(d.State) + ", but " + c.state()
			case d.State != reconcile.DisputeOpen:
				sentence += " was " + string(d.State)
			case d.RespondBy.IsZero():
				sentence += " is open"
			default:
				sentence += " is open; respond by " + words.Date(d.RespondBy)
			}
			sentences = append(sentences, sentence+".")
		}
	}
	return sentences[:min(len(sentences), mostSentences)]
}

func refundName(id string) string {
	if id == "" {
		return "A refund"
	}
	return "Refund " + id
}

func (c *Comparison) sayRefunds() string {
	t := &c.Tally
	sentence := "The provider refunded " + c.money(t.Refunded)
	if surplus := t.returnedSurplus(); surplus.Positive() && t.HasOrder {
		sentence += " (" + c.money(surplus) + " of it was paid beyond the price)"
	}
	if excess := t.overRefunded(); excess.Positive() {
		sentence += ", which is " + c.money(excess) + " more than was paid"
	}
	if t.HasOrder {
		sentence += "; the shop shows " + c.shownRefund() + " refunded on " + c.order()
	}
	var lastFailure string
	for _, p := range c.Group.Relevant() {
		for _, refund := range p.Refunds {
			if refund.Status == reconcile.Failed && (lastFailure == "" || !refund.Canceled) {
				lastFailure = " " + refundName(refund.ID) + " of " + reconcile.Money{Currency: p.Currency, Amount: refund.Amount}.String() + " failed."
			}
		}
	}
	return sentence + "." + lastFailure
}

// shownRefund is the shop's own figure, without what the tally filled in.
func (c *Comparison) shownRefund() string {
	var shown reconcile.Amount
	for _, o := range c.Group.Orders {
		if o.Status == reconcile.PartiallyRefunded && o.Refunded.IsZero() {
			return "a part"
		}
		if o.Currency == c.Tally.Currency {
			shown = shown.Add(o.PaidBack())
		}
	}
	return c.money(shown)
}

func (c *Comparison) sayNotCaptured() string {
	t := &c.Tally
	switch {
	case t.Unverified.Positive():
		return c.money(t.Unverified) + " was paid in " + c.paymentsThat(isUnverified) + " but never verified, so it is not collected."
	case t.lapsing.IsZero():
		return "The provider holds no authorization, but " + c.state() + "."
	}
	sentence := c.money(t.lapsing) + " is authorized in " + c.paymentsThat(isAuthorized) + " and was never captured"
	if t.HasOrder {
		sentence += ", and " + c.state()
	}
	for _, p := range c.Group.Relevant() {
		if !p.CaptureBy.IsZero() {
			return sentence + "; the hold ends " + words.Date(p.CaptureBy) + "."
		}
	}
	return sentence + "."
}

func (c *Comparison) sayStuck() string {
	t := &c.Tally
	var sentences []string
	if t.stuck.Positive() {
		sentences = append(sentences, c.money(t.stuck)+" in "+c.paymentsThat(isProcessing)+" has been processing for longer than its method takes.")
	}
	if t.stuckRefunds.Positive() {
		sentences = append(sentences, "A refund of "+c.money(t.stuckRefunds)+" on "+c.payment()+" has been pending for longer than its method takes.")
	}
	return strings.Join(sentences, " ")
}

func (c *Comparison) sayAmounts() string {
	t := &c.Tally
	kept, price := c.kept(), c.price()
	switch {
	case t.Unmeasured:
		return "Only a part of " + c.money(t.Worth) + " arrived in " + c.paymentsThat(isUnmeasured) + "; the provider's figure cannot be compared with the price."
	case t.overpaid().Positive() && t.Difference().IsZero():
		return c.holding() + ", as the shop shows, but the price of " + c.order() + " is now " + c.money(t.Worth) +
			", so " + c.money(t.overpaid()) + " is owed back."
	case !t.HasOrder || kept == price && (kept == t.Collected || !t.Paid):
		return c.holding() + "; the shop counts " + c.money(t.ShopNet()) + "."
	}
	sentence := c.money(kept) + " was collected in " + c.paymentsThat(collected) + " for " + nameOrders(c.payable()) + " of " + c.money(price)
	switch {
	case kept.Exceeds(price):
		sentence += ": " + c.money(kept.Sub(price)) + " too much."
	case price.Exceeds(kept):
		sentence += ": " + c.money(price.Sub(kept)) + " short."
	default:
		sentence += "."
	}
	if t.Paid && t.Collected != price {
		sentence += " The shop shows " + c.money(t.Collected) + " captured."
	}
	if hundredfold(kept, price) || hundredfold(price, kept) {
		sentence += " The amounts differ by a factor of 100: major and minor units may be mixed up."
	}
	return sentence
}

func hundredfold(large, small reconcile.Amount) bool {
	// The quick test spares most findings the decimal arithmetic.
	return small.Positive() && large.Exceeds(small.Add(small)) && large.Decimal().Equal(small.Decimal().Shift(2))
}

func (c *Comparison) sayReferences() string {
	r := c.Tally.references
	var sentences []string
	if r.strangeID != "" {
		sentences = append(sentences, "The shop stores the payment id "+r.strangeID+" for "+c.order()+", but the money is in "+c.paymentsThat(collected)+".")
	}
	if m := r.misplaced; m.onlyNamed {
		sentences = append(sentences, "Payment "+m.payment+" names order "+m.order+", which is not paid, but the shop counts that money for "+c.otherOrders(m.order)+".")
	} else if m.order != "" {
		sentences = append(sentences, "Order "+m.order+" is not paid and stores the id of "+m.payment+", but that money covers only "+c.otherOrders(m.order)+".")
	}
	if r.rivalOrder != "" {
		sentences = append(sentences, "The payment names "+r.rivalOrder+", so it may be for order "+r.rivalOrder+", which has the same amount.")
	}
	if r.otherCustomer != "" {
		sentences = append(sentences, "Payment "+r.otherCustomer+" has another customer than "+c.order()+".")
	}
	if r.otherPayer != "" {
		sentences = append(sentences, "The payments have different customers, so "+r.otherPayer+" may be another buyer's.")
	}
	if r.paidTooEarly != "" {
		sentences = append(sentences, "Payment "+r.paidTooEarly+" was made before "+c.order()+" existed, so it may be for an earlier order of that number.")
	}
	if r.otherAccount != "" {
		sentences = append(sentences, "The shop names the account "+c.Group.Orders[0].Provider+" for "+c.order()+", but it was paid into "+r.otherAccount+".")
	}
	return strings.Join(sentences, " ")
}

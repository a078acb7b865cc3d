package reconcile

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Explanations are stored and shown for days, so they give dates and never ages.
func date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

var nextSteps = map[Kind]string{
	InvalidRecord:      "Correct the value, or map it in the configuration.",
	MissingOrder:       "Find the buyer from the payment, then create the order or refund.",
	CurrencyMismatch:   "Find out which currency was agreed, then settle the difference with the buyer.",
	DisputeKind:        "Answer the dispute at the provider, and record its outcome on the order.",
	DuplicateCharge:    "Refund the extra payment at the provider.",
	PaidAfterCancel:    "Refund the payment, or restore the order.",
	RefundNotSent:      "Check that the buyer is owed it, then send the refund at the provider.",
	RefundNotRecorded:  "Record the refund on the order.",
	NotCaptured:        "Capture the payment at the provider, or ask the buyer to pay again.",
	StuckPending:       "Ask the provider what holds the money up.",
	PaidWithoutPayment: "Hold the goods. Find the payment, or ask the buyer to pay.",
	AmountMismatch:     "Collect or refund the difference, or accept it.",
	MissedCompletion:   "Resend the payment's notification from the provider's panel, or complete the order by hand.",
	ReferenceMismatch:  "Check that the payment belongs to this order, and correct the order.",
	RenewalNotApplied:  "Extend the customer's access to the end of the paid period.",
	AccessNotPaid:      "Collect the payment, or end the access.",
	PayoutNotRecorded:  "Find the transfer on the bank statement, and record it in the books.",
	PayoutMismatch:     "Compare the bank statement with the provider's payout; then correct the books, or ask the provider.",
}

// story tells what is wrong with a group, in words for finance and support.
type story struct {
	*group
	*tally
	telling []Payment
}

// explain leads with the finding's kind and then names every other difference.
func (s story) explain(kind Kind) string {
	sentences := []string{s.say(kind)}
	if kind == InvalidRecord {
		return sentences[0]
	}
	for _, c := range checks {
		// Most findings leave the nets unequal, and an uncaptured hold leaves the order unpaid. Neither is news.
		echo := c.kind == AmountMismatch && (!s.hasOrder || s.captured.IsZero() || s.kept() == s.price() || kind == DuplicateCharge) ||
			c.kind == PaidWithoutPayment && kind == NotCaptured
		if c.kind != kind && !echo && c.applies(s.tally) {
			sentences = append(sentences, s.say(c.kind))
		}
	}
	return strings.Join(sentences, " ")
}

func (s story) money(a Amount) string { return Money{s.currency, a}.String() }

// kept is what was captured, less any surplus that went back.
func (s story) kept() Amount { return s.captured.Add(s.unverified).Sub(s.returnedSurplus()) }

func (s story) price() Amount {
	if s.paid && !s.unpaid {
		return s.collected
	}
	return s.worth
}

func (s story) order() string {
	if len(s.orders) > 1 {
		return "orders " + few(s.orderIDs())
	}
	return "order " + few(s.orderIDs())
}

// state is such as "order 7 is pending".
func (s story) state() string {
	var statuses []string
	for i := range s.orders {
		if status := cmp.Or(s.orders[i].RawStatus, s.orders[i].Status.String()); !slices.Contains(statuses, status) {
			statuses = append(statuses, status)
		}
	}
	if len(s.orders) > 1 {
		return s.order() + " are " + few(statuses)
	}
	return s.order() + " is " + few(statuses)
}

func (s story) payment() string { return few(paymentIDs(s.telling)) }

// holding is such as "EUR 10.00 is held in pi_1".
func (s story) holding() string {
	if s.unmeasured {
		return "Money of an unstated amount is held in " + s.payment()
	}
	return s.money(s.held()) + " is held in " + s.payment()
}

func (s story) say(kind Kind) string {
	switch kind {
	case InvalidRecord:
		return s.sayInvalid()
	case MissingOrder:
		return s.holding() + ", but " + s.sayNoOrder()
	case CurrencyMismatch:
		return s.sayCurrencies()
	case DisputeKind:
		return s.sayDisputes()
	case DuplicateCharge:
		return s.holding() + ", for " + s.order() + " of " + s.money(s.worth) + "."
	case PaidAfterCancel:
		return s.holding() + ", but " + s.state() + "."
	case RefundNotSent, RefundNotRecorded:
		return s.sayRefunds()
	case NotCaptured:
		return s.sayNotCaptured()
	case StuckPending:
		if s.stuck.IsZero() {
			return "A refund of " + s.money(s.stuckRefunds) + " on " + s.payment() + " has been pending for longer than its method takes."
		}
		return s.money(s.stuck) + " in " + s.payment() + " has been processing for longer than its method takes."
	case PaidWithoutPayment:
		if len(s.payments) == 0 {
			return "No payment exists, but " + s.state() + " (" + s.money(s.wanted) + ")."
		}
		return "Nothing was collected by " + s.payment() + ", but " + s.state() + " (" + s.money(s.wanted) + ")."
	case AmountMismatch:
		return s.sayAmounts()
	case MissedCompletion:
		return s.money(s.wanted) + " was paid in " + s.payment() + ", but " + s.state() + "."
	}
	return s.sayReferences()
}

func (s story) sayInvalid() string {
	var sentences []string
	for i := range s.orders {
		if o := &s.orders[i]; o.Invalid != "" {
			sentences = append(sentences, "Order "+o.ID+": "+o.Invalid+".")
		}
	}
	for i := range s.telling {
		if p := &s.telling[i]; p.Invalid != "" {
			sentences = append(sentences, "Payment "+p.ID+": "+p.Invalid+".")
		}
	}
	sentences = sentences[:min(len(sentences), 3)]
	if s.held().Positive() {
		sentences = append(sentences, s.holding()+".")
	}
	return strings.Join(sentences, " ")
}

func (s story) sayNoOrder() string {
	switch {
	case len(s.setAside) > 0:
		return "order " + s.setAside[0].ID + " is only a cart or draft (" + s.setAside[0].RawStatus + ")."
	case len(s.looseRefs) > 0:
		return "the shop has no order " + s.looseRefs[0] + "."
	}
	return "it names no order and no order stores its id."
}

func (s story) sayCurrencies() string {
	var ordered, paid Sums
	for i := range s.orders {
		ordered.Add(s.orders[i].Currency, s.orders[i].Amount)
	}
	for i := range s.telling {
		paid.Add(s.telling[i].Currency, cmp.Or(s.telling[i].Captured, s.telling[i].Amount))
	}
	list := func(sums Sums) string {
		texts := make([]string, len(sums))
		for i, sum := range sums {
			texts[i] = sum.String()
		}
		return cmp.Or(few(texts), "nothing")
	}
	return "The shop expects " + list(ordered) + "; the provider has " + list(paid) + " in " + s.payment() + "."
}

func (s story) sayDisputes() string {
	var sentences []string
	for _, p := range s.telling {
		if p.Status == Disputed && len(p.Disputes) == 0 {
			sentences = append(sentences, "Payment "+p.ID+" is disputed.")
		}
		for _, d := range p.Disputes {
			sentence := "A dispute of " + Money{p.Currency, d.Amount}.String() + " on " + p.ID
			if d.Reason != "" {
				sentence += " (" + d.Reason + ")"
			}
			switch {
			case d.State != DisputeOpen && s.hasOrder:
				sentence += " was " + string(d.State) + ", but " + s.state()
			case d.State != DisputeOpen:
				sentence += " was " + string(d.State)
			case d.RespondBy.IsZero():
				sentence += " is open"
			default:
				sentence += " is open; respond by " + date(d.RespondBy)
			}
			sentences = append(sentences, sentence+".")
		}
	}
	if len(sentences) == 0 {
		return "The provider knows no dispute, but " + s.state() + "."
	}
	return strings.Join(sentences[:min(len(sentences), 3)], " ")
}

func (s story) sayRefunds() string {
	shown := s.money(s.paidBack)
	if s.refundUnstated {
		shown = "a part"
	}
	sentence := "The provider refunded " + s.money(s.refundedOfPrice())
	if s.hasOrder {
		sentence += "; the shop shows " + shown + " refunded on " + s.order()
	}
	for _, p := range s.telling {
		for _, refund := range p.Refunds {
			if refund.Status == Failed {
				return sentence + ". Refund " + refund.ID + " of " + Money{p.Currency, refund.Amount}.String() + " failed."
			}
		}
	}
	return sentence + "."
}

func (s story) sayNotCaptured() string {
	switch {
	case s.unverified.Positive():
		return s.money(s.unverified) + " was paid in " + s.payment() + " but never verified, so it is not collected."
	case s.lapsing.IsZero():
		return "The provider holds no authorization, but " + s.state() + "."
	}
	sentence := s.money(s.lapsing) + " is authorized in " + s.payment() + " and was never captured"
	if s.hasOrder {
		sentence += ", and " + s.state()
	}
	for i := range s.telling {
		if deadline := s.telling[i].CaptureBy; !deadline.IsZero() {
			return sentence + "; the hold ends " + date(deadline) + "."
		}
	}
	return sentence + "."
}

func (s story) sayAmounts() string {
	kept, price := s.kept(), s.price()
	switch {
	case s.unmeasured:
		return "Only a part of " + s.money(s.worth) + " arrived in " + s.payment() + "; the provider's figure cannot be compared with the price."
	case kept == price || !s.hasOrder:
		return s.holding() + "; the shop counts " + s.money(s.shopNet()) + "."
	}
	sentence := s.money(kept) + " was collected in " + s.payment() + " for " + s.order() + " of " + s.money(price) + ": " + s.money(kept.Sub(price).Abs())
	if kept.Exceeds(price) {
		sentence += " too much."
	} else {
		sentence += " short."
	}
	if hundredfold(kept, price) || hundredfold(price, kept) {
		sentence += " The amounts differ by a factor of 100: major and minor units may be mixed up."
	}
	return sentence
}

func hundredfold(large, small Amount) bool {
	return small.whole == large.whole/100 && small.Positive() && large.Decimal().Equal(small.Decimal().Shift(2))
}

func (s story) sayReferences() string {
	var sentences []string
	if s.strangeID != "" {
		sentences = append(sentences, "The shop stores the payment id "+s.strangeID+" for "+s.order()+", but the money is in "+s.payment()+".")
	}
	if s.otherCustomer != "" {
		sentences = append(sentences, "Payment "+s.otherCustomer+" has another customer than "+s.order()+".")
	}
	if s.paidTooEarly != "" {
		sentences = append(sentences, "Payment "+s.paidTooEarly+" was made more than a week before "+s.order()+" existed.")
	}
	return strings.Join(sentences, " ")
}

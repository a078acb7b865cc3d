package compare

import (
	"cmp"
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/words"
)

// Explain tells finance and support what is wrong with a sorted group. It leads with the finding's kind,
// names every other difference, and ends with any money that went back and was not yet mentioned.
func (c *Comparison) Explain(kind reconcile.Kind) string {
	if kind == reconcile.InvalidRecord {
		return c.sayInvalid()
	}
	said := []reconcile.Kind{kind}
	for _, r := range rules {
		if r.kind != kind && r.applies(&c.Tally) && !c.follows(r.kind, kind) {
			said = append(said, r.kind)
		}
	}
	var sentences []string
	for _, k := range said {
		// A refund can be both not sent and not recorded, and one sentence says both.
		if sentence := c.say(k); !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
	}
	return strings.Join(append(sentences, c.sayRest(said)...), " ")
}

// follows reports whether another kind applies only because of the finding, and so is no news.
func (c *Comparison) follows(other, finding reconcile.Kind) bool {
	t := &c.Tally
	switch {
	case t.references.earlierOrder != "":
		// The sums mix two buyers' money.
		return other != reconcile.DisputeKind && other != reconcile.CurrencyMismatch
	case other == reconcile.AmountMismatch && finding == reconcile.PaidAfterCancel && t.isPartlyCanceled() && c.kept() == t.Worth:
		return true
	case other == reconcile.AmountMismatch:
		rightAmount := c.kept() == c.price() && (c.kept() == t.Collected || !t.Paid)
		return !t.HasOrder || t.Captured.IsZero() || rightAmount || finding == reconcile.DuplicateCharge
	}
	return other == reconcile.PaidWithoutPayment && finding == reconcile.NotCaptured
}

// sayRest names what happened to the money, and that no sentence about a difference has told.
func (c *Comparison) sayRest(said []reconcile.Kind) (sentences []string) {
	t := &c.Tally
	refundsSaid := slices.Contains(said, reconcile.RefundNotSent) || slices.Contains(said, reconcile.RefundNotRecorded)
	if !refundsSaid && t.Refunded.Add(t.PaidBack).Add(t.unreplaced).Positive() {
		sentences = append(sentences, c.sayRefunds())
	}
	for _, p := range c.Group.Relevant() {
		if p.Currency != t.Currency && p.Refunded.Positive() {
			sentences = append(sentences, "The provider refunded "+reconcile.Money{Currency: p.Currency, Amount: p.Refunded}.String()+" of "+p.ID+".")
		}
	}
	if !slices.Contains(said, reconcile.DisputeKind) {
		sentences = append(sentences, c.disputes(false)...)
	}
	sentences = append(sentences, c.sayUnderWay()...)
	if t.Unread.Positive() {
		sentences = append(sentences, "The payment itself is in none of the files.")
	}
	return sentences
}

func (c *Comparison) money(a reconcile.Amount) string {
	return reconcile.Money{Currency: c.Tally.Currency, Amount: a}.String()
}

// kept is what was captured, less any surplus that went back.
func (c *Comparison) kept() reconcile.Amount {
	t := &c.Tally
	return t.Captured.Add(t.Unverified).Sub(t.returnedSurplus())
}

// payable are the orders that the money is measured against. Beside a paid order, one that the
// buyer left unpaid is not owed, unless the money is enough for it too.
func (c *Comparison) payable() []reconcile.Order {
	t := &c.Tally
	orders := slices.DeleteFunc(slices.Clone(c.Group.Orders), func(o reconcile.Order) bool { return o.Currency != t.Currency })
	if t.Paid && t.Worth.Exceeds(c.kept()) {
		return slices.DeleteFunc(orders, func(o reconcile.Order) bool { return !o.Status.Paid() })
	}
	return orders
}

func (c *Comparison) price() (sum reconcile.Amount) {
	for _, o := range c.payable() {
		sum = sum.Add(o.Amount)
	}
	return sum
}

func nameOrders(orders []reconcile.Order) string {
	ids := make([]string, len(orders))
	for i := range orders {
		ids[i] = orders[i].ID
	}
	if len(ids) > 1 {
		return "orders " + words.Few(ids)
	}
	return "order " + words.Few(ids)
}

func (c *Comparison) order() string { return nameOrders(c.Group.Orders) }

// otherOrders names the orders that the money is for, without the one that has the id.
func (c *Comparison) otherOrders(id string) string {
	return nameOrders(slices.DeleteFunc(c.payable(), func(o reconcile.Order) bool { return o.ID == id }))
}

// state is such as "order 7 is pending".
func (c *Comparison) state() string {
	var statuses []string
	for _, o := range c.Group.Orders {
		if status := cmp.Or(o.RawStatus, o.Status.String()); !slices.Contains(statuses, status) {
			statuses = append(statuses, status)
		}
	}
	if len(c.Group.Orders) > 1 {
		return c.order() + " are " + words.Few(statuses)
	}
	return c.order() + " is " + words.Few(statuses)
}

func (c *Comparison) payment() string { return words.Few(paymentIDs(c.Group.Relevant())) }

// paymentsThat names the payments that a sum is made of. If there is none, it names all that the finding is about.
func (c *Comparison) paymentsThat(count func(*reconcile.Payment) bool) string {
	var ids []string
	for _, p := range c.Group.Relevant() {
		if p.Currency == c.Tally.Currency && count(&p) {
			ids = append(ids, p.ID)
		}
	}
	if len(ids) == 0 {
		return c.payment()
	}
	return words.Few(ids)
}

func collected(p *reconcile.Payment) bool    { return p.Captured.Positive() || p.Unverified }
func holdsMoney(p *reconcile.Payment) bool   { return p.Net().Positive() || p.Fragment }
func isUnmeasured(p *reconcile.Payment) bool { return p.Unmeasured }
func isUnverified(p *reconcile.Payment) bool { return p.Unverified }
func isAuthorized(p *reconcile.Payment) bool { return p.Status == reconcile.Authorized }
func isProcessing(p *reconcile.Payment) bool { return p.Status == reconcile.Pending }

// holding is such as "EUR 10.00 is held in pi_1".
func (c *Comparison) holding() string {
	if c.Tally.Unmeasured {
		return "Money of an unstated amount is held in " + c.paymentsThat(isUnmeasured)
	}
	return c.money(c.Tally.Held()) + " is held in " + c.paymentsThat(holdsMoney)
}
